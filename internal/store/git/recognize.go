package git

import (
	"context"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"sluice.dev/sluice/internal/tree"
)

// Holds reports whether a folder is known to hold exactly the tree of a [tree.Tree.Sum], so that an [Update] would pass and change nothing.
// It reads only the marker, so the notes vouch for no more than that the other files match it.
func (s *Snapshot) Holds(dir string, want tree.Marker, sum string) bool {
	id, err := s.descend(dir)
	if err != nil || !s.server.reader.Notes.Holds(id.String(), sum) {
		return false
	}
	entries, _ := s.entries(id)
	text, _ := s.markerText(entries)
	marker, err := tree.ParseMarker(text) // What could not be read does not parse.
	return err == nil && tree.MarkerSum(text) == sum && marker.Environment == want.Environment && marker.Digest == want.Digest
}

// IsTreeOf reports whether an id is that of the tree object which holds exactly t's files, none of them executable.
// It is false for any id of a SHA-256 repository.
func IsTreeOf(id string, t *tree.Tree) bool {
	folder, err := new(draft).addFolder(t.Files, nil)
	return err == nil && folder.String() == id
}

// FolderID returns the id of a folder's tree object, or "" if there is none that could hold a tree.
func (s *Snapshot) FolderID(dir string) string {
	id, err := s.descend(dir)
	if err != nil || id.IsZero() {
		return ""
	}
	return id.String()
}

// Learn tells [Snapshot.Holds] of a folder that an update would not change. [Publish] and [Propose] do so for their own updates.
func (s *Snapshot) Learn(update Update) {
	replaced, _, err := s.divide(update)
	if err != nil {
		return
	}
	if change, err := s.compare(replaced, update.Tree); err == nil && change.empty() {
		s.learnFolder(update.Path, update.Tree)
	}
}

func (s *Snapshot) learnFolder(dir string, t *tree.Tree) {
	if id, err := s.descend(dir); err == nil {
		s.learn(id, t)
	}
}

func (s *Snapshot) learn(id plumbing.Hash, t *tree.Tree) { s.server.reader.Notes.Learn(id.String(), t) }

// HoldsCandidate is [Snapshot.Holds] for the tree of the newest candidate beside a folder of the branch.
// An older one does not count: offering it again on the cache's word would have a promotion undo the later ones.
func (l *Ledgers) HoldsCandidate(ctx context.Context, dir string, want tree.Marker, sum string) bool {
	if !l.branch.hasLedgers() {
		return false
	}
	head, err := l.fetch(ctx)
	if err != nil {
		return false
	}
	stored, entries, err := head.readLedger(dir)
	return err == nil && stored.LastOffered() == want.Digest && head.hasCandidate(entries, want.Digest, sum)
}

func (s *Snapshot) hasCandidate(entries []object.TreeEntry, digest, sum string) bool {
	return slices.ContainsFunc(entries, func(e object.TreeEntry) bool {
		return e.Name == candidateFolder(digest) && e.Mode == filemode.Dir && s.server.reader.Notes.Holds(e.Hash.String(), sum)
	})
}
