package project

import (
	"io/fs"
	"os"
)

// Lstat and ReadLink implement [fs.ReadLinkFS], so that a source can tell where a link leads.
func (dir confinedFS) Lstat(name string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fs.Lstat(root.FS(), name)
}

func (dir confinedFS) ReadLink(name string) (string, error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return "", err
	}
	defer root.Close()
	return fs.ReadLink(root.FS(), name)
}
