package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
)

// Sum identifies the whole tree, where its Digest leaves out the marker.
func (t *Tree) Sum() string {
	marker, _ := t.Read(MarkerName)
	return MarkerSum(marker)
}

// MarkerSum returns the [Tree.Sum] of the tree that has a marker file.
func MarkerSum(marker []byte) string {
	sum := sha256.Sum256(marker)
	return hex.EncodeToString(sum[:])
}

// Version is [Tree.Sum] for a tree that may have been edited since it was rendered. It differs from any Sum if it was.
func (t *Tree) Version() string {
	if actual := digest(t.Files); actual != t.Digest {
		return t.Sum() + " " + actual
	}
	return t.Sum()
}

// SumOf returns the [Tree.Sum] of the tree in dir, or "" unless dir has a whole tree and nothing else. It reads every file.
// A link is not a folder, as [Transaction.Stage] would refuse it.
func SumOf(dir string) string {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return ""
	}
	t, entries, err := readDir(dir)
	if err != nil || t.Verify() != nil {
		return ""
	}
	if folders, err := foldersOf(t); err != nil || entries != len(t.Files)+len(folders) {
		return ""
	}
	return t.Sum()
}
