package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxMarker is far more than a marker with a thousand bundles takes.
const maxMarker = 128 << 10

// A survey is what a folder holds, measured against the tree that is to replace it.
type survey struct {
	dir string

	// same holds the files that are right already.
	same map[string]bool
	// entries counts files and folders.
	entries int
}

// inspect surveys a folder, and refuses one that the tree may not replace.
func inspect(dir string, t *Tree) (survey, error) {
	s := survey{dir: dir}
	info, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return s, err
	case !info.IsDir():
		return s, fmt.Errorf("%s is a file or a link, not a folder: move it, or choose another folder", dir)
	}
	if err := checkOwner(dir, t); err != nil {
		return s, err
	}
	s.same = make(map[string]bool, len(t.Files))
	var buffer []byte
	err = walk(dir, "", func(name string, mode fs.FileMode) error {
		s.entries++
		if strings.HasSuffix(name, "/"+MarkerName) {
			return fmt.Errorf("%s holds another tree in %s: move that one, or choose another folder", dir, path.Dir(name))
		}
		if want, found := t.Read(name); found && mode.IsRegular() {
			buffer = slices.Grow(buffer[:0], len(want)+1)[:len(want)+1]
			if got, err := readStart(filepath.Join(dir, name), buffer); err == nil && bytes.Equal(got, want) {
				s.same[name] = true
			}
		}
		return nil
	})
	return s, err
}

// markerField finds a marker's fields even between the lines that a merge conflict adds.
var markerField = regexp.MustCompile(`"(environment|format)"\s*:\s*"?([^",\s}]*)`)

// checkOwner refuses a folder unless it is empty or holds the tree's environment.
// A damaged marker still counts as ours, unless what is left of it says otherwise.
func checkOwner(dir string, t *Tree) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == MarkerName && e.Type().IsRegular() }) {
		if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return !isIgnored(e.Name()) }); i >= 0 {
			return fmt.Errorf("%s holds %s but no %s file, so Sluice will not replace it: empty it, or choose another folder",
				dir, entries[i].Name(), MarkerName)
		}
		return nil
	}
	text, err := os.ReadFile(filepath.Join(dir, MarkerName))
	if err != nil {
		return err
	}
	for _, match := range markerField.FindAllStringSubmatch(string(text), -1) {
		field, value := match[1], match[2]
		if format, _ := strconv.Atoi(value); field == "format" && format > Format {
			return fmt.Errorf("%s holds a tree of format %d, and this Sluice writes %d: upgrade Sluice", dir, format, Format)
		}
		if field == "environment" && value != t.Environment {
			return fmt.Errorf("%s holds the environment %q, not %q: delete it, or choose another folder", dir, value, t.Environment)
		}
	}
	return nil
}

// foldersOf returns a tree's folders, parents first, and refuses a path that has no place on disk.
func foldersOf(t *Tree) ([]string, error) {
	var folders []string
	listed := map[string]bool{".": true}
	for _, file := range t.Files {
		safe := fs.ValidPath(file.Path) && !strings.ContainsAny(file.Path, `\:`)
		for name := range strings.SplitSeq(file.Path, "/") {
			// Windows also knows .git by its short name.
			safe = safe && !isIgnored(name) && !strings.EqualFold(name, "git~1")
		}
		if !safe {
			return nil, fmt.Errorf("%q is not a safe path inside a tree", file.Path)
		}
		for folder := path.Dir(file.Path); !listed[folder]; folder = path.Dir(folder) {
			listed[folder] = true
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders, nil
}

// stage writes a tree to a new folder, unless the surveyed one holds exactly that tree.
// Files that are right already are linked, and so keep their inode and time. The stamp gets all the others.
func (s survey) stage(to string, t *Tree, stamp *stamper) (staged bool, err error) {
	folders, err := foldersOf(t)
	if err != nil || len(s.same) == len(t.Files) && s.entries == len(t.Files)+len(folders) {
		return false, err
	}
	if err := os.MkdirAll(to, folderMode); err != nil {
		return false, err
	}
	for _, folder := range folders {
		if err := os.Mkdir(filepath.Join(to, folder), folderMode); err != nil {
			return false, err
		}
	}
	unlinked := slices.DeleteFunc(slices.Clone(t.Files), func(file File) bool {
		return s.same[file.Path] && os.Link(filepath.Join(s.dir, file.Path), filepath.Join(to, file.Path)) == nil
	})
	if err := createAll(to, unlinked, stamp); err != nil {
		return false, err
	}
	for _, folder := range folders {
		stamp.addFolder(to, folder)
	}
	if info, err := os.Lstat(s.dir); err == nil {
		_ = os.Chmod(to, info.Mode()) // A private folder stays private, where the disk has modes at all.
	}
	return true, nil
}
