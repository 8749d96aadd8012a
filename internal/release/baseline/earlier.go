package baseline

import (
	"context"
	"sync"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/tree"
)

// gitTreeNote gives the [tree.Tree.Version] of the files in a tree object, by its id.
const gitTreeNote = "git tree"

// An Earlier is what a base has of one environment, under its name or else its former one. It is a [fleet.Baseline].
type Earlier struct {
	fleet   *fleet.Fleet
	version string
	// isGitID says that version is the id of a tree object, and no [tree.Tree.Version].
	isGitID bool
	read    func() (*tree.Tree, error)
}

// Of finds an environment's earlier tree. It reads that at once only if the cache needs a version, and the base can tell none without.
func (b Base) Of(ctx context.Context, name string) *Earlier {
	e := &Earlier{fleet: b.fleet}
	e.read = sync.OnceValues(func() (*tree.Tree, error) {
		if recalled := e.recall(name); recalled != nil {
			return recalled, nil
		}
		earlier, err := b.before(ctx, name)
		if e.version != "" && !e.wasPromised(earlier, name) {
			e.version = ""
		}
		return earlier, err
	})
	if !b.fleet.HasCache() {
		return e
	}
	if b.version != nil {
		e.version = b.version(ctx, name)
	}
	if e.version != "" {
		e.isGitID = b.hasGitIDs
		return e
	}
	switch earlier, err := e.read(); {
	case err != nil: // Tree returns it, if the environment gets that far.
	case earlier == nil:
		e.version = fleet.NoBaseline
	default:
		e.version = earlier.Version()
	}
	return e
}

// recall returns the earlier tree if it is a render that the cache still has, which is one file to read. Otherwise it returns nil.
func (e *Earlier) recall(name string) *tree.Tree {
	sum := e.version
	if sum == "" || e.isGitID && !e.fleet.Recall(&sum, gitTreeNote, e.version) {
		return nil
	}
	recalled := e.fleet.RecallTree(sum)
	if recalled == nil || recalled.Environment != name || recalled.Version() != sum {
		return nil
	}
	return recalled
}

// wasPromised reports whether the tree that was read is the one of e's version. A folder may be edited in between.
func (e *Earlier) wasPromised(earlier *tree.Tree, name string) bool {
	if earlier == nil {
		return false
	}
	if e.isGitID {
		return earlier.Environment == name
	}
	return earlier.Version() == e.version
}

// Version implements [fleet.Baseline].
func (e *Earlier) Version() string { return e.version }

// Tree implements [fleet.Baseline].
func (e *Earlier) Tree() (*tree.Tree, error) { return e.read() }

// Equals reports whether the earlier tree is known to be r's, byte for byte. It never renders.
func (e *Earlier) Equals(r *fleet.Rendered) bool {
	id := e.version
	if id == "" || !e.isGitID {
		return id != "" && id == r.Sum()
	}
	var version string
	if e.fleet.Recall(&version, gitTreeNote, id) {
		return version == r.Sum()
	}
	// Hashing the cached files takes a fraction of the time that git needs to read its own.
	if stored := e.fleet.RecallTree(r.Sum()); stored != nil && git.IsTreeOf(id, stored) {
		version = r.Sum()
	} else if earlier, err := e.read(); err == nil && e.version != "" {
		version = earlier.Version()
	} else {
		return false
	}
	e.fleet.Keep(version, gitTreeNote, id)
	return version == r.Sum()
}
