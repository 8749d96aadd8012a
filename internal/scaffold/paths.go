package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// resolve returns an absolute path without links. Its last folders need not exist.
func resolve(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if parent := filepath.Dir(name); errors.Is(err, fs.ErrNotExist) && parent != name {
		resolved, err = resolve(parent)
		return filepath.Join(resolved, filepath.Base(name)), err
	}
	return resolved, err
}

// within reports whether name is dir, or below it.
func within(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}

// ancestor returns the nearest path that is, or holds, each of the given ones.
func ancestor(first string, others ...string) string {
	for _, other := range others {
		for !within(first, other) && filepath.Dir(first) != first {
			first = filepath.Dir(first)
		}
	}
	return first
}

// shown returns an absolute path as the user would type it.
func shown(name string) string {
	here, _ := resolve(".") // Without it, the path stays absolute.
	if relative, err := filepath.Rel(here, name); err == nil && len(relative) < len(name) {
		return relative
	}
	return name
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
