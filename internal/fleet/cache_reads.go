package fleet

import (
	"slices"
	"sync"

	"sluice.dev/sluice/internal/cache/reads"
)

// Many environments read the same files. So a set of reads is stored once, under its digest, and tested once in a run.

// keep stores what logs have recorded, and returns the sets' digests.
func (c *renderCache) keep(logs ...*reads.Log) []string {
	digests := make([]string, len(logs))
	for i, log := range logs {
		set := log.Set()
		if _, stored := c.kept.LoadOrStore(set.Digest, true); !stored {
			c.store.Put(c.key("reads", set.Digest), set.Text)
		}
		digests[i] = set.Digest
	}
	return digests
}

// hold reports whether the project still gives every answer in some sets.
func (c *renderCache) hold(digests []string) bool {
	return !slices.ContainsFunc(digests, func(digest string) bool {
		holds, tested := c.tested.Load(digest)
		if !tested {
			holds, _ = c.tested.LoadOrStore(digest, sync.OnceValue(func() bool {
				text, found := c.store.Get(c.key("reads", digest))
				return found && reads.Hold(c.files, text)
			}))
		}
		return !holds.(func() bool)()
	})
}
