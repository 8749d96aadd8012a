package diff

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// Only narrows r to some bundles, and the Namespaces that Sluice made for them. It keeps the findings that belong to
// no bundle, and those of an environment that could not be compared. With no names it returns r.
// Its error is a name that neither side has.
func (r *Report) Only(bundles []string) (*Report, error) {
	if len(bundles) == 0 {
		return r, nil
	}
	failed := setOf(r.Named(Failed))
	known := r.bundles()
	for _, name := range bundles {
		if len(failed) == 0 && !slices.Contains(known, name) {
			return nil, findings.Configf(doc.Pos{}, "There is no bundle %q in what is compared.", name).WithFix(text.Fix(name, known))
		}
	}
	narrowed := *r
	narrowed.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f findings.Finding) bool {
		return f.Bundle != "" && !slices.Contains(bundles, f.Bundle) && !failed[f.Environment]
	})
	narrowed.Environments = make([]Environment, len(r.Environments))
	for i, env := range r.Environments {
		narrowed.Environments[i] = env.only(bundles)
	}
	return &narrowed, nil
}

// bundles names those that either side has, sorted.
func (r *Report) bundles() []string {
	var names []string
	for _, env := range r.Environments {
		names = append(names, env.Bundles...)
		for _, change := range env.Changes {
			names = append(names, change.Bundle)
			if change.MovedFrom != "" {
				names = append(names, change.MovedFrom)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (e Environment) only(bundles []string) Environment {
	isNamed := func(c Change) bool {
		return slices.Contains(bundles, c.Bundle) || slices.Contains(bundles, c.MovedFrom)
	}
	namespaces := map[string]bool{}
	for _, change := range e.Changes {
		if isNamed(change) {
			namespaces[change.Object.Namespace] = true
		}
	}
	e.Changes = slices.DeleteFunc(slices.Clone(e.Changes), func(c Change) bool {
		return !isNamed(c) && (c.Bundle != objects.NamespacesBundle || !namespaces[c.Object.Name])
	})
	if len(e.Changes) == 0 && e.Status != Failed {
		e.Status = Unchanged
	}
	return e
}
