package fleet

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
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

// A record is what the cache knows of one environment's render. It holds no value from any object.
type record struct {
	Reads []string
	// Lines is the environment's [project.Fingerprint.Lines], if a finding depends on those.
	Lines       string
	Objects     int
	Withheld    int
	Digest, Sum string
	// Order is the digest of an [Order].
	Order     string
	Findings  StoredFindings
	Unchecked check.Unchecked
}

// recall fills r in, if the cache has the environment as it would render now.
func (c *renderCache) recall(r *Rendered) (found bool) {
	fingerprint := c.listing.Environments[r.Name]
	var saved record
	if !c.get(c.renderKey(r, fingerprint), &saved) || saved.Lines != "" && saved.Lines != fingerprint.Lines || !c.hold(saved.Reads) {
		return false
	}
	r.Summary = Summary{Name: r.Name, Objects: saved.Objects, Digest: saved.Digest, Cached: true}
	r.sum = saved.Sum
	r.record = &saved
	r.fingerprint = fingerprint
	r.outcome = render.Outcome{Objects: saved.Objects, Unchecked: saved.Unchecked, Withheld: saved.Withheld}
	r.outcome.Findings = saved.Findings.List()
	return true
}

// remember stores a fresh render, unless a program had a part in it, or it went on past an error.
func (c *renderCache) remember(r *Rendered) {
	if r.result.RanExec || r.outcome.Findings.Err() != nil {
		return
	}
	fingerprint := r.result.Environment.Fingerprint()
	saved := record{Reads: c.keep(r.result.Reads...), Objects: r.Objects, Digest: r.Digest, Sum: r.sum, Unchecked: r.outcome.Unchecked, Withheld: r.outcome.Withheld}
	saved.Findings = StoreFindings(r.outcome.Findings)
	for _, finding := range r.outcome.Findings {
		if slices.ContainsFunc(fingerprint.Files, func(file string) bool { return file != "" && strings.Contains(finding.Error(), file) }) {
			saved.Lines = fingerprint.Lines
		}
	}
	// The rule reads only the fields where a credential is likely, and a URL may be in any.
	if !r.result.MayHoldSecret && !slices.ContainsFunc(r.tree.Files, func(file tree.File) bool { return credential.HasLogin(file.Data) }) {
		c.store.Put(c.key("tree", r.sum), r.tree.Pack())
	}
	saved.Order = c.keepOrder(orderOf(r.result))
	r.record = &saved
	r.fingerprint = fingerprint
	c.put(c.renderKey(r, fingerprint), saved)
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

func (c *renderCache) renderKey(r *Rendered, fingerprint project.Fingerprint) cache.Key {
	return c.key("render", r.Name, fingerprint.Data, strconv.FormatBool(r.publishing), r.baseline)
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
