package tree

import "bytes"

// largeFile is the size from which a file is likely to be a CRD or the like, whose bytes environments share.
const largeFile = 16 << 10

// A Lazy is a tree that is known by its marker. Load gives its files, and may be called at any time and from any goroutine.
type Lazy struct {
	Marker
	Load func() *Tree
}

// Lazy returns the tree as it is.
func (t *Tree) Lazy() Lazy { return Lazy{t.Marker, func() *Tree { return t }} }

// Compressed is [Tree.Lazy] in a fraction of the memory, for which each Load takes a little work.
func (t *Tree) Compressed() Lazy {
	var small, large []File
	for _, file := range t.Files {
		if len(file.Data) < largeFile {
			small = append(small, file)
		} else {
			large = append(large, file)
		}
	}
	marker := t.Marker
	packed := bytes.Clone((&Tree{Files: small}).Pack()) // The encoder leaves room for the worst case.
	return Lazy{marker, func() *Tree {
		files, _ := unpackFiles(packed) // The bytes have never left memory.
		return &Tree{Marker: marker, Files: sorted(append(files, large...))}
	}}
}
