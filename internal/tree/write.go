package tree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// WriteDir makes dir hold one tree, under the same rules as a [Transaction].
func WriteDir(ctx context.Context, dir string, t *Tree) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	// The caller named this folder, so a link to it is meant.
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	if isWorkingDir(dir) || dir == filepath.Dir(dir) {
		return writeInside(ctx, dir, t, nil)
	}
	err = writeBeside(ctx, dir, t)
	// A mount point cannot be swapped, nor can a folder whose parent is not ours.
	stuck := slices.ContainsFunc([]error{fs.ErrPermission, syscall.EROFS, syscall.EBUSY, syscall.EXDEV}, func(cause error) bool { return errors.Is(err, cause) })
	if stuck && exists(dir) {
		return writeInside(ctx, dir, t, nil)
	}
	return err
}

// isWorkingDir reports whether swapping dir would leave the user's shell in a deleted folder.
func isWorkingDir(dir string) bool {
	here, errHere := os.Stat(".")
	there, errThere := os.Stat(dir)
	return errHere == nil && errThere == nil && os.SameFile(here, there)
}

func writeBeside(ctx context.Context, dir string, t *Tree) error {
	tx, err := Begin(ctx, filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer tx.Abort()
	if err := tx.stage(filepath.Base(dir), t); err != nil {
		return err
	}
	return tx.Commit()
}

// writeInside swaps the entries of dir one by one, but for those to keep. The marker goes first, so that the next run can finish a killed one.
func writeInside(ctx context.Context, dir string, t *Tree, keep []string) (err error) {
	work, err := acquire(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, work.release()) }()
	current, err := inspect(dir, t)
	if err != nil {
		return err
	}
	if staged, err := current.stage(work.spare(""), t, new(stamper)); !staged {
		return err
	}
	names := []string{MarkerName}
	for _, folder := range []string{work.spare(""), dir} {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if !isIgnored(entry.Name()) && !slices.Contains(names, entry.Name()) && !slices.Contains(keep, entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	return work.swapAll(names)
}
