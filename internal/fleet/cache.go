package fleet

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/watchdog"
)

const (
	cacheLimitVariable = "SLUICE_CACHE_LIMIT"
	defaultCacheLimit  = 1 << 30
)

// UserCache returns the user's store of renders, or nil if there is nowhere to keep one.
func UserCache() (*cache.Store, error) {
	limit := int64(defaultCacheLimit)
	if text := os.Getenv(cacheLimitVariable); text != "" {
		size, ok := watchdog.ParseSize(text)
		if !ok || size == 0 {
			return nil, fmt.Errorf("%s is %q: write a size such as 200Mi or 5Gi", cacheLimitVariable, text)
		}
		limit = size
	}
	if dir := cache.Dir("renders"); dir != "" {
		return cache.New(dir, limit), nil
	}
	return nil, nil
}

// A renderCache is one project's view of a store.
type renderCache struct {
	store *cache.Store
	root  string
	files fs.FS
	// toolchain is what every result depends on outside the project.
	toolchain string
	listing   listing
	// Both are by the digest of a set of reads. A value of tested is a func() bool that says whether the set holds.
	kept, tested sync.Map
	orders       orderCache
}

// newCache returns nil if there is no store, or nothing to tell this build's results from another's.
func newCache(p *project.Project, store *cache.Store) *renderCache {
	if store == nil {
		return nil
	}
	build, err := cache.Build()
	if err != nil {
		return nil
	}
	toolchain := []string{build, os.Getenv("CUE_REGISTRY"), os.Getenv("CUE_EXPERIMENT"), os.Getenv("CUE_DEBUG")}
	return &renderCache{store: store, root: p.Root, files: p.Snapshot(), toolchain: strings.Join(toolchain, "\x00")}
}

// trim evicts the listing and the sets of reads last: they are written first, and nothing is recalled without them.
func (c *renderCache) trim() {
	needed := []cache.Key{c.key("listing", c.root)}
	add := func(digest, _ any) bool {
		needed = append(needed, c.key("reads", digest.(string)))
		return true
	}
	c.kept.Range(add)
	c.tested.Range(add)
	c.store.Trim(needed...)
}

func (c *renderCache) key(kind string, parts ...string) cache.Key {
	return cache.KeyOf(append([]string{c.toolchain, kind}, parts...)...)
}

func (c *renderCache) get(key cache.Key, into any) (found bool) {
	data, found := c.store.Get(key)
	return found && json.Unmarshal(data, into) == nil
}

func (c *renderCache) put(key cache.Key, value any) {
	if data, err := json.Marshal(value); err == nil {
		c.store.Put(key, data)
	}
}
