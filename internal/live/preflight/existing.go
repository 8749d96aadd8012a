package preflight

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/live"
)

// An expectation is an object that should be there already.
type expectation struct {
	// fact leads to its entry in `existing`.
	fact []string
	keys []string
	// requirement is that of the first bundle to require it, if any does.
	requirement *check.Requirement
}

// expectations gathers what the user declared, and what a bundle requires of the facts.
// The rest of what a bundle may require is rendered, or made from the render by a controller.
func (r *run) expectations() map[objects.ID]*expectation {
	all := map[objects.ID]*expectation{}
	existing := r.Environment.Cluster.Existing
	for _, kind := range slices.Sorted(maps.Keys(existing)) {
		for entry, object := range existing[kind] {
			id := refs.DeclaredID(kind, entry)
			wanted := &expectation{fact: []string{"existing", kind, entry}, keys: object.Keys}
			for i, requirement := range slices.Backward(r.Input.Requirements) {
				if required, found := requiredIn(requirement.Existing, id); found {
					wanted.keys = slices.Concat(wanted.keys, required.Keys)
					wanted.requirement = &r.Input.Requirements[i]
				}
			}
			if _, stated := r.Environment.FactPos(wanted.fact...); (stated || wanted.requirement != nil) && r.rendered.Find(id) == nil {
				all[id] = wanted
			}
		}
	}
	return all
}

// requiredIn lets either side leave the group out.
func requiredIn(required cluster.Existing, id objects.ID) (cluster.ExistingObject, bool) {
	entry := refs.DeclaredName(id)
	for _, kind := range slices.Sorted(maps.Keys(required)) {
		other := refs.DeclaredID(kind, entry)
		if object, found := required[kind][entry]; found && other.Kind == id.Kind && (other.Group == id.Group || other.Group == "" || id.Group == "") {
			return object, true
		}
	}
	return cluster.ExistingObject{}, false
}

func (r *run) findExisting(ctx context.Context) {
	all := r.expectations()
	for _, id := range slices.SortedFunc(maps.Keys(all), objects.ID.Compare) {
		if r.missing[id] {
			continue
		}
		wanted := all[id]
		name := id.Kind + " " + wanted.fact[2]
		var finding findings.Finding
		switch lacking, answer := r.lookFor(ctx, id, wanted.keys); {
		case answer == live.Missing:
			r.missing[id] = true
			finding = r.factError(MissingObject, wanted.fact, "The cluster has no %s.", name).WithFix("create it before this environment is applied")
		case len(lacking) > 0:
			finding = r.factError(MissingObject, wanted.fact, "The cluster's %s lacks the keys: %s.", name, strings.Join(lacking, ", ")).WithFix("add them to it")
		default:
			continue
		}
		if wanted.requirement != nil {
			finding.Bundle = wanted.requirement.Bundle
			finding.Message += " The bundle " + finding.Bundle + " requires it."
		}
		r.add(finding)
	}
}

// lookFor reads an object's content only if there are keys to look for, and returns those that it lacks.
func (r *run) lookFor(ctx context.Context, id objects.ID, keys []string) (lacking []string, answer live.Answer) {
	if len(keys) == 0 || !live.HasKeys(id) {
		return nil, r.cluster.Exists(ctx, id)
	}
	held, answer := r.cluster.Keys(ctx, id)
	if answer != live.Found {
		return nil, answer
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(keys))), func(key string) bool { return slices.Contains(held, key) }), answer
}
