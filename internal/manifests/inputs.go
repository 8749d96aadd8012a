package manifests

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
		inputs = append(inputs, inputsOfFacts(r.Facts)...)
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// inputsOfFacts adds what the globs in `crds` and `objects` may match: the file's folder, and each path that leads out of that.
func inputsOfFacts(file string) []string {
	text, _ := yamlio.ReadFile(file) // What cannot be read names no other file.
	if !bytes.Contains(text, []byte("crds")) && !bytes.Contains(text, []byte("objects")) {
		return []string{file}
	}
	inputs := []string{file, filepath.Dir(file)}
	for _, glob := range regexp.MustCompile(`\.\./[^\s"',\]}]*`).FindAllString(string(text), -1) {
		inputs = append(inputs, inputsOf(filepath.Join(filepath.Dir(file), glob), false)...)
	}
	return inputs
}

// inputsOf adds its repository to a path that leads to other files, as all that is followed does.
func inputsOf(path string, isFollowed bool) []string {
	if _, err := os.Stat(path); err != nil {
		path = source.GlobFolder(path)
	}
	top, full, err := follow.Locate(path)
	if err != nil || !isFollowed && !mayReadOutside(full) {
		return []string{path}
	}
	return []string{path, top}
}

// mayReadOutside reports whether a kustomization or a chart is at or below a path.
func mayReadOutside(path string) (found bool) {
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // A round reports what it cannot read.
		case source.IsKustomization(entry.Name()) || entry.Name() == "Chart.yaml":
			found = true
			return fs.SkipAll
		case entry.IsDir() && name != path && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	})
	return found
}
