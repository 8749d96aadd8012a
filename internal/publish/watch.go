package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// rereadAfter is how long a [Watch] trusts what it has read of its target.
const rereadAfter = time.Minute

// ErrReplaced says that a target no longer holds the tree that a [Watch] is about.
var ErrReplaced = errors.New("the target holds another tree now")

// A Watch tells which of the revisions that an agent reports hold one tree. Many may: a branch moves on for the
// other environments that share it, and a rollback brings a tree back in a new commit. Calls must not overlap.
type Watch struct {
	// Tree is what the target held at first.
	Tree *tree.Tree

	state *State
	// head is the branch as it was last read, and is nil for a tag.
	head   *git.Snapshot
	readAt time.Time
	known  map[string]bool
}

// Watch starts to watch the target's tree.
func (s *State) Watch(ctx context.Context) (*Watch, error) {
	t, err := s.Tree(ctx)
	switch {
	case err != nil:
		return nil, err
	case t == nil:
		return nil, &NotFoundError{s.Target}
	case t.Digest != s.Digest:
		return nil, fmt.Errorf("%s changed while it was being read: try again", s.Target)
	}
	return &Watch{Tree: t, state: s, head: s.head, readAt: time.Now(), known: map[string]bool{}}, nil
}

// IsAt reports whether a commit or an artifact's digest holds the tree, file for file. It may return [ErrReplaced].
func (w *Watch) IsAt(ctx context.Context, revision string) (bool, error) {
	holds, isKnown := w.known[revision]
	if isKnown && time.Since(w.readAt) < rereadAfter {
		return holds, nil
	}
	err := w.reread(ctx)
	if err == nil && !isKnown {
		holds, err = w.matches(w.filesAt(ctx, revision))
	}
	if err != nil {
		return false, fmt.Errorf("cannot read %s: %w", w.state.Target, err)
	}
	w.known[revision] = holds
	return holds, nil
}

func (w *Watch) reread(ctx context.Context) error {
	same, err := w.matches(w.currentFiles(ctx))
	switch {
	case err != nil:
		return err
	case !same:
		return ErrReplaced
	}
	w.readAt = time.Now()
	return nil
}

func (w *Watch) currentFiles(ctx context.Context) ([]tree.File, error) {
	if w.head == nil {
		files, _, err := w.state.tag.Read(ctx)
		return files, err
	}
	head, err := w.head.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	w.head = head
	return head.FilesLike(w.state.Target.Path(), w.Tree)
}

func (w *Watch) filesAt(ctx context.Context, revision string) ([]tree.File, error) {
	switch {
	case w.head != nil && location.IsCommit(revision):
		return w.head.FilesAt(ctx, revision, w.state.Target.Path())
	case w.head == nil && location.IsDigest(revision):
		return w.state.tag.FilesAt(ctx, revision)
	}
	return nil, guard.ErrNotFound
}

// matches takes the outcome of a read. What is not there, or is no tree, is no error.
func (w *Watch) matches(files []tree.File, err error) (bool, error) {
	_, isNoTree := errors.AsType[*guard.Refusal](err)
	if isNoTree || errors.Is(err, guard.ErrNotFound) || errors.Is(err, git.ErrNoCommit) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	other, invalid := tree.Open(files)
	return invalid == nil && len(tree.Compare(w.Tree, other)) == 0, nil
}
