package publish

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/store/oci"
	"sluice.dev/sluice/internal/tree"
)

// A NotFoundError says that a location's branch, folder or tag holds no tree.
type NotFoundError struct{ Location Location }

func (e *NotFoundError) Error() string { return "nothing is published at " + e.Location.String() }

// Pull fetches a tree and verifies it against its digest. It reads at most [guard.MaxBytes] and [guard.MaxFiles].
func Pull(ctx context.Context, from Location, options Options) (*tree.Tree, error) {
	return (&Puller{Options: options}).Pull(ctx, from)
}

// A Puller pulls many trees, and reads a branch or a layout that holds several only once. Calls may overlap.
type Puller struct {
	Options Options

	reader git.Reader
	// branches holds a function that fetches once for each [location.BranchKey], and layouts an *oci.Batch for each folder.
	branches, layouts sync.Map
	peeks             memo.Value[location.BranchKey, *git.Snapshot]
	mutexes           memo.Value[*git.Snapshot, *sync.Mutex]
	began             time.Time
	beganOnce         sync.Once
}

// NewPuller returns a Puller that notes what it pulls in options.Notes, for [Puller.KnownSum].
func NewPuller(options Options) *Puller {
	return &Puller{Options: options, reader: git.Reader{Notes: options.Notes}}
}

// begin returns the time of its first call, which must come before any target is read.
func (p *Puller) begin() time.Time {
	p.beganOnce.Do(func() { p.began = now() })
	return p.began
}

// Pull is like the function [Pull].
func (p *Puller) Pull(ctx context.Context, from Location) (*tree.Tree, error) {
	id, files, err := p.fetch(ctx, from)
	if errors.Is(err, guard.ErrNotFound) {
		return nil, &NotFoundError{from}
	}
	var t *tree.Tree
	if err == nil {
		t, err = verified(files)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot pull %s: %w", from, err)
	}
	p.Options.Notes.LearnPulled(id, t)
	return t, nil
}

// KnownSum returns the [tree.Tree.Sum] of what [Puller.Pull] would give, if an earlier run has pulled or published the same
// folder or artifact. Otherwise it returns "". It reads none of the tree's files.
func (p *Puller) KnownSum(ctx context.Context, from Location) string {
	if from.Kind() != location.KindGit {
		return p.Options.Notes.Pulled(oci.Peek(ctx, from, p.ociOptions(from)))
	}
	if p.Options.OCI.VerifyWith != nil || from.Commit() != "" {
		return ""
	}
	if head := p.peek(ctx, from); head != nil {
		return p.Options.Notes.Pulled(head.FolderID(from.Path()))
	}
	return ""
}

// peek downloads only a branch that trees share, which a pull then need not. It leaves any failure for the pull to report.
func (p *Puller) peek(ctx context.Context, from Location) *git.Snapshot {
	if from.Path() == "" {
		head, _ := p.reader.Peek(ctx, from)
		return head
	}
	return p.peeks.Get(from.BranchKey(), func() *git.Snapshot {
		head, err := p.reader.Peek(ctx, from)
		if err != nil {
			head, _ = p.snapshot(ctx, from)
		}
		return head
	})
}

// fetch also returns the id of the git tree or the artifact that holds the files, or "".
func (p *Puller) fetch(ctx context.Context, from Location) (id string, files []tree.File, err error) {
	if from.Kind() != location.KindGit {
		return oci.Pull(ctx, from, p.ociOptions(from))
	}
	if p.Options.OCI.VerifyWith != nil {
		return "", nil, errors.New("a cosign key verifies only OCI artifacts: check a commit with `git verify-commit`, and pull without --key")
	}
	snapshot, err := p.snapshot(ctx, from)
	if err != nil {
		return "", nil, err
	}
	if from.Commit() != "" {
		files, err = snapshot.FilesAt(ctx, from.Commit(), from.Path())
		return "", files, err
	}
	files, err = snapshot.Files(from.Path())
	return snapshot.FolderID(from.Path()), files, err
}

func (p *Puller) ociOptions(from Location) oci.Options {
	options := p.Options.OCI
	if from.Kind() == location.KindLayout {
		batch, _ := p.layouts.LoadOrStore(from.Address(), oci.NewBatch(from.Address()))
		options.Batch = batch.(*oci.Batch)
	}
	return options
}

func (p *Puller) snapshot(ctx context.Context, from Location) (*git.Snapshot, error) {
	p.begin()
	fetch := sync.OnceValues(func() (*git.Snapshot, error) {
		head, err := p.reader.Fetch(ctx, from)
		if err == nil {
			head.KeepOutline()
		}
		return head, err
	})
	// A tree at the root has the branch to itself.
	if from.Path() == "" {
		return fetch()
	}
	shared, _ := p.branches.LoadOrStore(from.BranchKey(), fetch)
	return shared.(func() (*git.Snapshot, error))()
}

// remember spares a later pull from the same branch its fetch.
func (p *Puller) remember(at Location, head *git.Snapshot) {
	p.branches.Store(at.BranchKey(), func() (*git.Snapshot, error) { return head, nil })
}

// verified accepts only a whole tree that is safe to write to any disk.
func verified(files []tree.File) (*tree.Tree, error) {
	t, err := tree.Open(files)
	if err != nil {
		return nil, err
	}
	var budget guard.Budget
	for _, file := range t.Files {
		if err := budget.Spend(int64(len(file.Data))); err != nil {
			return nil, err
		}
		for name := file.Path; name != "."; name = path.Dir(name) {
			if !location.SafeName(path.Base(name)) {
				return nil, fmt.Errorf("%q is not a safe path inside a tree", file.Path)
			}
			if _, isFile := t.Read(path.Dir(name)); isFile {
				return nil, fmt.Errorf("%q is both a file and a folder", path.Dir(name))
			}
		}
	}
	return t, t.Verify()
}
