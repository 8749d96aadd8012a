package fleet

import (
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/tree"
)

// Recall fills into with what [Fleet.Keep] stored under a kind and a key, in any run of this build.
// The cache is not signed, so what it says may spare work, but must never be what is published.
func (f *Fleet) Recall(into any, kind string, key ...string) (found bool) {
	return f.cache != nil && f.cache.get(f.cache.key(kind, key...), into)
}

// Keep stores the JSON of a value, which must hold no secret. Without a cache it does nothing.
func (f *Fleet) Keep(value any, kind string, key ...string) {
	if f.cache != nil {
		f.cache.put(f.cache.key(kind, key...), value)
	}
}

// RecallTree returns the files that the cache has under a [tree.Tree.Sum], or nil. It does not verify them.
func (f *Fleet) RecallTree(sum string) *tree.Tree {
	if f.cache == nil {
		return nil
	}
	return f.cache.recallTree(sum)
}

// HasCache reports whether the fleet recalls and keeps anything.
func (f *Fleet) HasCache() bool { return f.cache != nil }

// Recall is [Fleet.Recall] for what [Rendered.Keep] stored when the environment had the same inputs. It finds nothing for a fresh render.
func (r *Rendered) Recall(into any, kind string, key ...string) (found bool) {
	return r.Cached && r.cache.get(r.noteKey(kind, key), into)
}

// Keep is [Fleet.Keep] for what was worked out from this render. It does nothing if the render itself is not cached.
// A value that has positions must also hold [Rendered.Lines], and counts only while that is the same.
func (r *Rendered) Keep(value any, kind string, key ...string) {
	if r.record != nil {
		r.cache.put(r.noteKey(kind, key), value)
	}
}

// Lines changes when a value moves within the environment's own CUE.
func (r *Rendered) Lines() string { return r.fingerprint.Lines }

func (r *Rendered) noteKey(kind string, key []string) cache.Key {
	inputs := []string{r.Name, r.fingerprint.Data, strconv.FormatBool(r.publishing), r.baseline, r.record.Lines, strings.Join(r.record.Reads, " ")}
	return r.cache.key(kind, append(inputs, key...)...)
}
