package git

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"sluice.dev/sluice/internal/tree"
)

// Branches lists the branches of the repository.
func (s *Snapshot) Branches(ctx context.Context) ([]string, error) { return s.branches(ctx) }

// Folders lists the folders in a folder of the branch.
func (s *Snapshot) Folders(dir string) ([]string, error) {
	entries, err := s.folder(dir)
	var names []string
	for _, entry := range entries {
		if entry.Mode == filemode.Dir {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

// EnvironmentIn returns the environment whose tree a folder holds, or "".
func (s *Snapshot) EnvironmentIn(dir string) string { return s.markerIn(dir).Environment }

// DigestIn returns the digest in the marker of a folder's tree, or "".
func (s *Snapshot) DigestIn(dir string) string { return s.markerIn(dir).Digest }

func (s *Snapshot) markerIn(dir string) tree.Marker {
	entries, _ := s.folder(dir)
	text, _ := s.markerText(entries)
	marker, _ := tree.ParseMarker(text) // What cannot be read is not known to be a tree.
	return marker
}

func (r *remote) branches(ctx context.Context) (names []string, err error) {
	a, err := r.server.advertisement(ctx)
	if err != nil {
		return nil, err
	}
	for name := range a.refs.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() {
			names = append(names, ref.Short())
		}
	}
	return names, nil
}

func (l *local) branches(context.Context) (names []string, err error) {
	if l.absent {
		return nil, nil
	}
	refs, err := newStorage(l.dir).IterReferences()
	if err != nil {
		return nil, err
	}
	err = refs.ForEach(func(ref *plumbing.Reference) error {
		if ref.Name().IsBranch() {
			names = append(names, ref.Name().Short())
		}
		return nil
	})
	return names, err
}
