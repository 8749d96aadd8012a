// Package watch notices edits to files, and runs a command again after each.
//
// Each round is a process of its own. CUE and templates cannot be cancelled, so only the end of a
// process stops a runaway and gives all of its memory back.
package watch

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Root is a file, or a folder with what is below it. It need not exist.
type Root struct {
	// Path is absolute, and only its last element may be a link: see [Resolve].
	Path string
	// Depth, unless it is zero, is how many levels are watched. At 1 those are the folder's own files.
	Depth int
	// FollowLinks also watches what the links below Path lead to.
	FollowLinks bool
	// Skip, if set, picks the files and folders below Path that are not watched.
	Skip func(path string) bool
}

// Resolve makes a path absolute, and follows the links in as many of its folders as exist.
func Resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	resolved, err := filepath.EvalSymlinks(parent)
	if err != nil {
		resolved = Resolve(parent)
	}
	return filepath.Join(resolved, filepath.Base(path))
}

// within reports whether path is folder, or is below it. Both are clean and absolute.
func within(path, folder string) bool {
	const separator = string(filepath.Separator)
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

// concerns reports whether an event at path may change what r holds.
func (r Root) concerns(path string) bool {
	return within(r.Path, path) || within(path, r.Path) && !r.skips(path)
}

func (r Root) skips(path string) bool {
	return isNoise(filepath.Base(path)) || r.Skip != nil && r.Skip(path)
}

// isNoise reports whether a name is one that editors, file managers and other tools keep beside people's files.
func isNoise(name string) bool {
	switch name {
	case ".git", ".hg", ".jj", ".svn", ".idea", ".vscode", ".direnv", ".venv", ".terraform", "node_modules", "__pycache__",
		".DS_Store", ".directory", "Thumbs.db", "desktop.ini", "nohup.out",
		"4913": // Vim makes this to test a folder's permissions.
		return true
	}
	prefixes := []string{".#", "#", "._", ".goutputstream-"}
	suffixes := []string{"~", ".swp", ".swo", ".swx", ".kate-swp", ".bak", ".tmp", ".log", "___jb_tmp___", "___jb_old___"}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}
