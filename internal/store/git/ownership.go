package git

import (
	"errors"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/tree"
)

// An Update puts a tree in a folder of a branch. An empty path is the root.
type Update struct {
	Path string
	Tree *tree.Tree
	// Load, if set, gives the files for each head, and Tree needs only its marker. It returns nil for a head that holds them already.
	Load func(*Snapshot) (*tree.Tree, error)
	// RenamedFrom names another environment whose tree may be replaced.
	RenamedFrom string
	// Gate, if set, sees each head that the update would go on top of. Its error stops the commit, unless it is [ErrSkip].
	Gate func(*Snapshot) error
}

// ErrSkip is a gate's way to leave its update out of a commit, and let the others go ahead.
var ErrSkip = errors.New("the update is left out")

// Check returns a [guard.Refusal] if the update would replace something that is not the same environment's tree.
func (s *Snapshot) Check(update Update) error {
	_, _, err := s.divide(update)
	return err
}

// divide checks an update, and parts its folder into the entries that it replaces and those that it keeps.
func (s *Snapshot) divide(update Update) (replaced, kept []object.TreeEntry, err error) {
	for _, file := range update.Tree.Files {
		if name, _, _ := strings.Cut(file.Path, "/"); !update.Tree.Owns(name) {
			return nil, nil, guard.Refuse("%q is in none of the bundles that %s lists, so it could not be told from other people's files", file.Path, tree.MarkerName)
		}
	}
	id, err := s.descend(update.Path)
	if err != nil {
		return nil, nil, err
	}
	entries, err := s.entries(id)
	if err != nil {
		return nil, nil, err
	}
	var old tree.Marker
	if text, err := s.markerText(entries); err == nil {
		old, err = guard.Replaceable(text, update.Tree.Environment, update.RenamedFrom)
		if err != nil {
			return nil, nil, err
		}
	} else if !errors.Is(err, guard.ErrNotFound) {
		return nil, nil, err
	}

	for _, entry := range entries {
		switch {
		case old.Owns(entry.Name):
			replaced = append(replaced, entry)
		case update.Tree.Owns(entry.Name):
			return nil, nil, guard.Refuse("the branch has %q, which Sluice did not write and would replace: move it, or choose another path",
				path.Join(update.Path, entry.Name))
		default:
			kept = append(kept, entry)
		}
	}
	err = s.walk(update.Path, kept, func(name string, entry object.TreeEntry) error {
		if entry.Name != tree.MarkerName || !entry.Mode.IsFile() {
			return nil
		}
		return guard.Refuse("it would surround the tree in %q: choose another path, or delete that tree first", path.Dir(name))
	})
	return replaced, kept, err
}

// descend returns a folder's id, or zero if there is none. It refuses a way there that leads through a file or another tree.
func (s *Snapshot) descend(folder string) (plumbing.Hash, error) {
	hash := s.root
	dir := "."
	for _, name := range segments(folder) {
		parent, err := s.parent(hash)
		if marker, found := parent[tree.MarkerName]; found && marker.Mode.IsFile() {
			return plumbing.ZeroHash, guard.Refuse("it is inside the tree in %q: choose another path, or delete that tree first", dir)
		}
		entry, found := parent[name]
		if !found {
			return plumbing.ZeroHash, err
		}
		hash = entry.Hash
		dir = path.Join(dir, name)
		if entry.Mode != filemode.Dir {
			return plumbing.ZeroHash, guard.Refuse("%q is not a folder in the branch: move it, or choose another path", dir)
		}
	}
	return hash, nil
}
