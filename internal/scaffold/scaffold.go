// Package scaffold writes a new project.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice"
)

// The templates end in .tmpl so that git and CUE do not take them for this
// repository's own files.
//
//go:embed all:template
var templates embed.FS

const sharedDir = "cue.mod/pkg/sluice.dev/sluice/cue"

// Init writes a small working project in dir, and returns the files that it
// wrote as sorted slash paths.
//
// It never overwrites. A repository's own .gitignore and .gitattributes are
// kept; if any other file is in the way, nothing is written.
func Init(dir string) ([]string, error) {
	files := map[string][]byte{}
	if err := collect(files, templates, "template", "."); err != nil {
		return nil, err
	}
	if err := collect(files, sluice.Builtin(), "cue", sharedDir); err != nil {
		return nil, err
	}

	var names []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, filepath.FromSlash(name))
		switch _, err := os.Lstat(target); {
		case errors.Is(err, fs.ErrNotExist):
			names = append(names, name)
		case err != nil:
			return nil, err
		case !strings.HasPrefix(name, ".git"):
			return nil, fmt.Errorf("%s already exists, so nothing was written; start the project in another folder", target)
		}
	}
	for i, name := range names {
		if err := create(filepath.Join(dir, filepath.FromSlash(name)), files[name]); err != nil {
			return names[:i], err
		}
	}
	return names, nil
}

// collect adds the files under from, renamed to lie under to.
func collect(files map[string][]byte, fsys fs.FS, from, to string) error {
	return fs.WalkDir(fsys, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := path.Join(to, strings.TrimSuffix(strings.TrimPrefix(name, from), ".tmpl"))
		files[target], err = fs.ReadFile(fsys, name)
		return err
	})
}

func create(name string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
