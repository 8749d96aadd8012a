package source

import (
	"io/fs"
	"testing/fstest"
)

// A layer is a file system with some files replaced, or added, in memory. Folder listings do not show what was added.
type layer struct {
	below fs.FS
	above fstest.MapFS
}

func newLayer(below fs.FS) *layer { return &layer{below: below, above: fstest.MapFS{}} }

func (l *layer) put(name string, text []byte) { l.above[name] = &fstest.MapFile{Data: text} }

func (l *layer) holder(name string) fs.FS {
	if l.above[name] != nil {
		return l.above
	}
	return l.below
}

func (l *layer) Open(name string) (fs.File, error)      { return l.holder(name).Open(name) }
func (l *layer) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(l.holder(name), name) }
func (l *layer) ReadLink(name string) (string, error)   { return fs.ReadLink(l.holder(name), name) }
