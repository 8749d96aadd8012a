package fleet

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

// WaitingForLock is the step of [Progress] before a folder is written.
const WaitingForLock = "Waiting for another run to finish writing"

// Written is the result of [Fleet.Write].
type Written struct {
	Outcome
	// Changed and Pruned name the environments whose folders were rewritten and removed.
	Changed, Pruned []string
}

// Write puts the environments' trees in dir: all of them or, after any error, none.
func (f *Fleet) Write(ctx context.Context, dir string) (Written, error) {
	_, end := f.options.Progress.Start(WaitingForLock, 0)
	tx, err := tree.Begin(ctx, dir)
	end()
	if err != nil {
		return Written{}, err
	}
	defer tx.Abort()
	folder := f.Folder(dir)
	// Each value is the sum of a staged tree, or is empty if there is nothing new to remember.
	sums, outcome, err := Each(ctx, f, render.Options{}, func(r *Rendered) (string, error) {
		if folder.Holds(r) {
			return "", nil
		}
		built, err := r.Tree(ctx)
		if err != nil {
			return "", err
		}
		return r.sum, tx.Stage(built)
	})
	written := Written{Outcome: outcome}
	if outcome.Trees == nil {
		return written, err
	}
	if err := tx.Prune(f.Keeps); err != nil {
		return written, err
	}
	written.Changed, written.Pruned = tx.Changes()
	if err := tx.Commit(); err != nil {
		return written, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range f.Names {
		if sums[i] == "" {
			continue
		}
		group.Go(func() error {
			seen := stampedTree{Sum: sums[i]}
			if _, rewritten := slices.BinarySearch(written.Changed, name); rewritten {
				seen.Stamp = tx.Stamp(name)
			} else {
				seen.Stamp = folder.stamps.Of(filepath.Join(dir, name), "", folder.opened) // It may have been edited since it was compared.
			}
			folder.learn(name, seen)
			return nil
		})
	}
	err = group.Wait()
	folder.Remember()
	return written, err
}
