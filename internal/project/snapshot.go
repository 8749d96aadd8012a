package project

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"sluice.dev/sluice/internal/cache/memo"
)

// Snapshot answers as [Project.FS] does, and much faster, as it confines only the paths that go through a link.
// It looks for links once, so use it to compare files with a record, and never for content that reaches a user.
func (p *Project) Snapshot() fs.FS { return &snapshot{confined: p.FS(), direct: os.DirFS(p.Root)} }

type snapshot struct {
	confined, direct fs.FS
	linkless         memo.Value[string, bool]
}

// at returns the file system that is safe for a name.
func (s *snapshot) at(name string) fs.FS {
	if s.isLinkless(name) {
		return s.direct
	}
	return s.confined
}

func (s *snapshot) isLinkless(name string) bool {
	parent := path.Dir(name)
	return parent == name || s.linkless.Get(name, func() bool {
		if !s.isLinkless(parent) {
			return false
		}
		info, err := fs.Lstat(s.direct, name)
		return errors.Is(err, fs.ErrNotExist) || err == nil && (info.IsDir() || info.Mode().IsRegular())
	})
}

func (s *snapshot) Open(name string) (fs.File, error)     { return s.at(name).Open(name) }
func (s *snapshot) Stat(name string) (fs.FileInfo, error) { return fs.Stat(s.at(name), name) }

func (s *snapshot) Lstat(name string) (fs.FileInfo, error) {
	return fs.Lstat(s.at(path.Dir(name)), name)
}

func (s *snapshot) ReadLink(name string) (string, error) {
	return fs.ReadLink(s.at(path.Dir(name)), name)
}
