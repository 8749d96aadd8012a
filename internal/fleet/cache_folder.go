package fleet

import (
	"maps"
	"path/filepath"
	"sync"
	"time"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/tree"
)

// A Folder of environments, such as hydrated/, keeps in the cache which trees it was last seen to hold. It is safe for concurrent use.
type Folder struct {
	cache  *renderCache
	dir    string
	key    cache.Key
	opened time.Time
	stamps *tree.Stamps
	// known is by environment, and does not change.
	known map[string]stampedTree

	mu     sync.Mutex
	learnt map[string]stampedTree
}

// A stampedTree says that a folder had the tree of a Sum while it had a [tree.Stamp].
type stampedTree struct{ Sum, Stamp string }

// Folder returns the folder of environments in dir. Without a cache it knows nothing.
func (f *Fleet) Folder(dir string) *Folder {
	folder := &Folder{cache: f.cache, dir: dir, opened: time.Now(), stamps: tree.NewStamps(), learnt: map[string]stampedTree{}}
	if f.cache != nil {
		absolute, _ := filepath.Abs(dir) // At worst two folders share a key, and neither one's stamps match.
		folder.key = f.cache.key("folder", absolute)
		f.cache.get(folder.key, &folder.known)
	}
	return folder
}

// Holds reports whether the folder is known to have an environment's tree already, and nothing else in its place.
// For a fresh render it does not read the files, as the caller has the tree to compare them with.
func (f *Folder) Holds(r *Rendered) bool {
	if r.cache == nil || f.known[r.Name].Sum != r.sum && !r.Cached {
		return false
	}
	return f.Sum(r.Name) == r.sum
}

// Sum is [tree.SumOf] for an environment's folder. It reads the files only if they may have changed since they were last seen.
func (f *Folder) Sum(name string) string {
	dir := filepath.Join(f.dir, name)
	stamp := f.stamps.Of(dir, f.known[name].Stamp, f.opened)
	if known := f.known[name]; stamp != "" && stamp == known.Stamp {
		return known.Sum
	}
	sum := tree.SumOf(dir)
	if sum != "" {
		f.learn(name, stampedTree{sum, stamp})
	}
	return sum
}

func (f *Folder) learn(name string, seen stampedTree) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if seen.Stamp != "" {
		f.learnt[name] = seen
	}
}

// Remember saves what was learnt for the next run. Without a cache it does nothing.
func (f *Folder) Remember() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cache == nil || len(f.learnt) == 0 {
		return
	}
	// It is read again, as another shard may have added its own environments.
	all := map[string]stampedTree{}
	f.cache.get(f.key, &all)
	maps.Copy(all, f.learnt)
	maps.DeleteFunc(all, func(name string, _ stampedTree) bool {
		_, exists := f.cache.listing.Environments[name]
		return !exists
	})
	f.cache.put(f.key, all)
}
