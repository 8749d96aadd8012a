package manifests

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sluice.dev/sluice/internal/follow"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/yamlio"
)

// Inputs returns files and folders that hold what the request reads from disk. It evaluates nothing, and so errs on the side of more.
func (r *Request) Inputs() []string {
	paths := slices.Clone(r.Paths)
	if r.Against != "" && !r.isAgainstRevision() {
		paths = append(paths, r.Against)
	}
	var inputs []string
	for _, path := range paths {
		inputs = append(inputs, inputsOf(path, r.Follow)...)
	}
	for _, path := range r.Policies {
		inputs = append(inputs, inputsOf(path, false)...)
	}
	if r.Facts != "" {
		inputs = append(inputs, r.Facts)
		text, _ := yamlio.ReadFile(r.Facts) // What cannot be read names no other file.
		if bytes.Contains(text, []byte("crds")) || bytes.Contains(text, []byte("objects")) {
			inputs = append(inputs, filepath.Dir(r.Facts))
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// inputsOf adds its repository to a path that leads to other files, as a kustomization does and all that is followed.
func inputsOf(path string, isFollowed bool) []string {
	if _, err := os.Stat(path); err != nil {
		path = source.GlobFolder(path)
	}
	entries, _ := os.ReadDir(path) // It may be a file.
	isKustomization := source.IsKustomization(filepath.ToSlash(path)) ||
		slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return source.IsKustomization(entry.Name()) })
	if !isFollowed && !isKustomization {
		return []string{path}
	}
	top, _, err := follow.Locate(path)
	if err != nil {
		return []string{path}
	}
	return []string{path, top}
}
