package publish

import (
	"context"
	"errors"
	"fmt"
	"path"

	"sluice.dev/sluice/internal/publish/git"
	"sluice.dev/sluice/internal/publish/guard"
	"sluice.dev/sluice/internal/publish/location"
	"sluice.dev/sluice/internal/publish/oci"
	"sluice.dev/sluice/internal/tree"
)

// A NotFoundError says that a location's branch, folder or tag holds no tree.
type NotFoundError struct{ Location Location }

func (e *NotFoundError) Error() string { return "nothing is published at " + e.Location.String() }

// Pull fetches a tree and verifies it against its digest. It reads at most [guard.MaxBytes] and [guard.MaxFiles].
func Pull(ctx context.Context, from Location, options Options) (*tree.Tree, error) {
	files, err := fetch(ctx, from, options)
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
	return t, nil
}

func fetch(ctx context.Context, from Location, options Options) ([]tree.File, error) {
	if from.Kind() != location.KindGit {
		return oci.Files(ctx, from, options.OCI)
	}
	if options.OCI.VerifyWith != nil {
		return nil, errors.New("a cosign key verifies only OCI artifacts: check a commit with `git verify-commit`, and pull without --key")
	}
	snapshot, err := git.Fetch(ctx, from)
	if err != nil {
		return nil, err
	}
	if from.Commit() != "" {
		return snapshot.FilesAt(from.Commit(), from.Path())
	}
	return snapshot.Files(from.Path())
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
