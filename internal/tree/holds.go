package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
)

// Sum identifies the whole tree, where its Digest leaves out the marker.
func (t *Tree) Sum() string {
	marker, _ := t.Read(MarkerName)
	sum := sha256.Sum256(marker)
	return hex.EncodeToString(sum[:])
}

// Holds reports whether dir has the tree of a [Tree.Sum], byte for byte, and nothing else. It reads every file.
// A link is not a folder, as [Transaction.Stage] would refuse it.
func Holds(dir, sum string) bool {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return false
	}
	t, entries, err := readDir(dir)
	if err != nil || t.Sum() != sum || t.Verify() != nil {
		return false
	}
	folders, err := foldersOf(t)
	return err == nil && entries == len(t.Files)+len(folders)
}
