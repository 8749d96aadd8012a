package watch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A snapshot is what some roots held at one time.
type snapshot struct {
	// roots includes those that links led to.
	roots []Root
	files map[string]fs.FileInfo
	// folders are those whose events tell of every change to the roots.
	folders map[string]fs.FileInfo
}

func takeSnapshot(roots []Root) *snapshot {
	s := &snapshot{roots: slices.Clone(roots), files: map[string]fs.FileInfo{}, folders: map[string]fs.FileInfo{}}
	for i := 0; i < len(s.roots); i++ {
		root := s.roots[i]
		info, err := os.Lstat(root.Path)
		if err == nil {
			s.visit(root, root.Path, info, 0)
		}
		// An editor replaces a file, so only its folder outlasts a save.
		if err != nil || !info.IsDir() {
			s.addFolderAbove(root.Path)
		}
	}
	return s
}

func (s *snapshot) visit(root Root, path string, info fs.FileInfo, level int) {
	if !info.IsDir() {
		s.files[path] = info
		if info.Mode()&fs.ModeSymlink != 0 && (level == 0 || root.FollowLinks) {
			s.follow(root, path)
		}
		return
	}
	if root.Depth > 0 && level >= root.Depth {
		return
	}
	s.addFolder(path, info)
	entries, _ := os.ReadDir(path) // A round reports what it needs and cannot read.
	for _, entry := range entries {
		below := filepath.Join(path, entry.Name())
		if root.skips(below) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			s.visit(root, below, info, level+1)
		}
	}
}

func (s *snapshot) addFolder(path string, info fs.FileInfo) {
	// Windows reads a folder's identity at the first comparison, by when another may have its name.
	if os.SameFile(info, info) {
		s.folders[path] = info
	}
}

// follow makes a root of where a link leads, even if nothing is there yet.
func (s *snapshot) follow(from Root, link string) {
	target, err := os.Readlink(link)
	if err != nil {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	next := from
	next.Path = Resolve(target)
	isKnown := slices.ContainsFunc(s.roots, func(root Root) bool { return root.Path == next.Path })
	if !isKnown && !within(next.Path, from.Path) {
		s.roots = append(s.roots, next)
	}
}

// addFolderAbove adds the nearest folder above path that exists.
func (s *snapshot) addFolderAbove(path string) {
	for folder := filepath.Dir(path); folder != path; folder = filepath.Dir(path) {
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			s.addFolder(folder, info)
			return
		}
		path = folder
	}
}

func (s *snapshot) concerns(path string) bool {
	return slices.ContainsFunc(s.roots, func(root Root) bool { return root.concerns(path) })
}

// changedSince lists the files that differ from an earlier snapshot's, sorted. written holds those that events say were written.
func (s *snapshot) changedSince(earlier *snapshot, written map[string]bool) []string {
	var changed []string
	for path, after := range s.files {
		before, existed := earlier.files[path]
		if !existed || differs(before, after) || written[path] && mayHideAWrite(before, after) {
			changed = append(changed, path)
		}
	}
	for path := range earlier.files {
		if _, exists := s.files[path]; !exists {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}

func differs(before, after fs.FileInfo) bool {
	return before.Size() != after.Size() || before.Mode() != after.Mode() || !before.ModTime().Equal(after.ModTime())
}

// mayHideAWrite reports whether an equal status proves nothing: the file was replaced, or its time is in whole seconds.
func mayHideAWrite(before, after fs.FileInfo) bool {
	return after.ModTime().Nanosecond() == 0 || !os.SameFile(before, after)
}
