package fleet

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/project"
)

// A listing is what evaluating a project's environments gave.
type listing struct {
	Reads []string
	// Environments has the zero fingerprint for one with a mistake.
	Environments map[string]project.Fingerprint
	// Labels and Texts have no entry for an environment with a mistake. Texts is from [project.Project.Texts].
	Labels map[string]map[string]string
	Texts  map[string]string
	// TargetsValid says that no delivery target is malformed or overlaps another.
	TargetsValid bool
}

// list returns the sorted names of p's environments. It loads p unless c, which may be nil, has a current listing.
func (c *renderCache) list(p *project.Project) ([]string, error) {
	if c != nil && c.get(c.key("listing", c.root), &c.listing) && c.hold(c.listing.Reads) {
		return slices.Sorted(maps.Keys(c.listing.Environments)), nil
	}
	if err := p.Load(); err != nil || c == nil {
		return p.Names(), err
	}
	c.listing = c.listing.updated(p)
	c.listing.Reads = c.keep(p.Listed)
	c.put(c.key("listing", c.root), c.listing)
	return p.Names(), nil
}

// updated lists a loaded project. It reads only the environments whose CUE is not as it was in l.
func (l listing) updated(p *project.Project) listing {
	now := listing{Environments: map[string]project.Fingerprint{}, Labels: map[string]map[string]string{}, Texts: p.Texts()}
	names := p.Names()
	for _, name := range names {
		if text := now.Texts[name]; text != "" && text == l.Texts[name] {
			now.Environments[name] = l.Environments[name]
			now.Labels[name] = l.Labels[name]
			continue
		}
		env, err := p.Environment(name)
		if err != nil {
			now.Environments[name] = project.Fingerprint{}
			delete(now.Texts, name)
			continue
		}
		now.Environments[name] = env.Fingerprint()
		now.Labels[name] = env.Labels
	}
	sameTargets := maps.EqualFunc(l.Environments, now.Environments, func(a, b project.Fingerprint) bool { return a.Delivery == b.Delivery })
	now.TargetsValid = l.TargetsValid && sameTargets || len(targets.Check(p, names)) == 0
	return now
}
