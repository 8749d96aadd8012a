package fleet

import (
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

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

func (c *renderCache) renderKey(r *Rendered, fingerprint project.Fingerprint) cache.Key {
	return c.key("render", r.Name, fingerprint.Data, strconv.FormatBool(r.publishing), r.baseline)
}

// recallTree returns the files that remember stored, or nil.
func (c *renderCache) recallTree(sum string) *tree.Tree {
	packed, found := c.store.Get(c.key("tree", sum))
	if !found {
		return nil
	}
	stored, _ := tree.Unpack(packed) // What is damaged is not found.
	return stored
}
