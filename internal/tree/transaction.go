package tree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

var errEnded = errors.New("the transaction has ended")

// A Transaction replaces trees in a folder of environments. Nothing shows there until Commit.
// Its methods are safe for concurrent use.
type Transaction struct {
	// open is shared by the calls that stage, and taken whole by the one that ends the transaction.
	open  sync.RWMutex
	work  *workspace
	ended bool

	mu              sync.Mutex
	staged          map[string]string // by name in lower case
	written, pruned []string
	failure         error
	// stamps has the trees whose every file was made anew.
	stamps    map[string]*stamper
	committed time.Time
}

// Begin starts a transaction on dir, making it if need be. It waits for any other one there to end.
func Begin(ctx context.Context, dir string) (*Transaction, error) {
	work, err := acquire(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Transaction{work: work, staged: map[string]string{}, stamps: map[string]*stamper{}}, nil
}

// Stage prepares the folder named after the tree's environment. It does not keep the tree.
// After an error, Commit changes nothing.
func (tx *Transaction) Stage(t *Tree) error {
	if err := checkFolderName("environment", t.Environment); err != nil {
		return tx.fail(err)
	}
	return tx.fail(tx.stage(t.Environment, t))
}

func (tx *Transaction) stage(name string, t *Tree) error {
	tx.open.RLock()
	defer tx.open.RUnlock()
	if tx.ended {
		return errEnded
	}
	if err := tx.claim(name); err != nil {
		return err
	}
	current, err := inspect(tx.work.live(name), t)
	if err != nil {
		return err
	}
	var stamp stamper
	staged, err := current.stage(tx.work.spare(name), t, &stamp)
	if !staged {
		return err
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.written = append(tx.written, name)
	// A file that is linked changes its status once more, when the old tree is removed.
	if len(current.same) == 0 {
		tx.stamps[name] = &stamp
	}
	return nil
}

func (tx *Transaction) claim(name string) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if other, taken := tx.staged[strings.ToLower(name)]; taken {
		return fmt.Errorf("the environments %q and %q would share a folder: rename one", min(name, other), max(name, other))
	}
	tx.staged[strings.ToLower(name)] = name
	return nil
}

func (tx *Transaction) fail(err error) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.failure = cmp.Or(tx.failure, err)
	return err
}

// Prune has Commit remove the trees of the environments that are neither kept nor staged.
// It takes only what [Environments] lists.
func (tx *Transaction) Prune(keep func(name string) bool) error {
	tx.open.RLock()
	defer tx.open.RUnlock()
	if tx.ended {
		return errEnded
	}
	gone, err := Environments(tx.work.dir, keep)
	if err != nil {
		return tx.fail(err)
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.pruned = gone
	return nil
}

// Changes returns, sorted, the environments whose folders Commit writes and removes.
func (tx *Transaction) Changes() (written, pruned []string) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	pruned = slices.DeleteFunc(slices.Clone(tx.pruned), func(name string) bool { return tx.staged[strings.ToLower(name)] != "" })
	return slices.Sorted(slices.Values(tx.written)), pruned
}

// Commit puts every staged tree in place, or none, and ends the transaction.
func (tx *Transaction) Commit() error {
	tx.open.Lock()
	defer tx.open.Unlock()
	if tx.ended {
		return errEnded
	}
	tx.ended = true
	tx.committed = time.Now()
	tx.mu.Lock()
	err := tx.failure
	tx.mu.Unlock()
	if err == nil {
		written, pruned := tx.Changes()
		err = tx.work.swapAll(append(written, pruned...))
	}
	return errors.Join(err, tx.work.release())
}

// Stamp returns the [Stamp] of a tree that Commit has written. Nobody could edit that before the commit.
func (tx *Transaction) Stamp(name string) string {
	if known := tx.stamps[name]; known != nil {
		return known.stamp(tx.committed)
	}
	return Stamp(tx.work.live(name), tx.committed)
}

// Abort ends the transaction and leaves the folder as it was. After Commit it does nothing, so it can be deferred.
func (tx *Transaction) Abort() {
	tx.open.Lock()
	defer tx.open.Unlock()
	if !tx.ended {
		tx.ended = true
		_ = tx.work.release() // The next run removes whatever could not be removed now.
	}
}
