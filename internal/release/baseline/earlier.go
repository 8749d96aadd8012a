package baseline

import (
	"context"
	"sync"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/tree"
)

// An Earlier is what a base has of one environment, under its name or else its former one. It is a [fleet.Baseline].
type Earlier struct {
	notes   known.Notes
	version string
	// isGitID says that version is the id of a tree object, and no [tree.Tree.Version].
	isGitID bool
	read    func() (*tree.Tree, error)
}

// Of finds an environment's earlier tree. It reads that at once only if the cache needs a version, and the base can tell none without.
func (b Base) Of(ctx context.Context, name string) *Earlier {
	e := &Earlier{notes: known.Notes{Cache: b.fleet}}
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
	case b.Sibling != "": // Any other base refuses this tree, so it must not find what was kept of this comparison.
		e.version = "sibling " + earlier.Version()
	default:
		e.version = earlier.Version()
	}
	return e
}

// recall returns the earlier tree if it is a render that the cache still has, which is one file to read. Otherwise it returns nil.
func (e *Earlier) recall(name string) *tree.Tree {
	sum := e.version
	if e.isGitID {
		sum = e.notes.Folder(e.version)
	}
	recalled := e.notes.Tree(sum)
	if recalled == nil || recalled.Environment != name {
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
	version := e.version
	if version != "" && e.isGitID {
		version = e.versionInGit(r.Sum())
	}
	return version != "" && version == r.Sum()
}

// versionInGit returns the [tree.Tree.Version] behind e's git id, or "". It tries the cached render of a likely sum first.
func (e *Earlier) versionInGit(likely string) string {
	id := e.version
	if version := e.notes.Folder(id); version != "" {
		return version
	}
	// Hashing the cached files takes a fraction of the time that git needs to read its own.
	if stored := e.notes.Tree(likely); stored != nil && git.IsTreeOf(id, stored) {
		e.notes.LearnFolder(id, likely)
		return likely
	}
	earlier, err := e.read()
	if err != nil || e.version == "" {
		return ""
	}
	version := earlier.Version()
	e.notes.LearnFolder(id, version)
	return version
}
