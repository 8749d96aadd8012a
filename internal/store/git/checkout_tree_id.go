package git

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"sluice.dev/sluice/internal/tree"
)

// IsTreeOf reports whether an id is that of the tree object which holds exactly t's files, none of them executable.
func IsTreeOf(id string, t *tree.Tree) bool {
	hasher := sha1.New()
	if len(id) == 2*sha256.Size {
		hasher = sha256.New()
	}
	return hex.EncodeToString(appendFolderID(nil, hasher, "", t.Files)) == id
}

// appendFolderID takes the files below prefix. Sorted by path, they are in the order that git lists a folder's entries in.
func appendFolderID(out []byte, hasher hash.Hash, prefix string, files []tree.File) []byte {
	var entries []byte
	for len(files) > 0 {
		name, _, isFolder := strings.Cut(files[0].Path[len(prefix):], "/")
		count := 1
		if isFolder {
			inner := prefix + name + "/"
			for count < len(files) && strings.HasPrefix(files[count].Path, inner) {
				count++
			}
			entries = appendFolderID(append(entries, folderMode+" "+name+"\x00"...), hasher, inner, files[:count])
		} else {
			entries = appendObjectID(append(entries, fileMode+" "+name+"\x00"...), hasher, "blob", files[0].Data)
		}
		files = files[count:]
	}
	return appendObjectID(out, hasher, "tree", entries)
}

func appendObjectID(out []byte, hasher hash.Hash, kind string, content []byte) []byte {
	hasher.Reset()
	hasher.Write(fmt.Appendf(nil, "%s %d\x00", kind, len(content)))
	hasher.Write(content)
	return hasher.Sum(out)
}
