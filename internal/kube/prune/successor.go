package prune

import (
	"cmp"
	"path"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/objects"
)

// newSets holds the added objects that have claim templates.
type newSets struct {
	// byClaims holds them by each of their [claimPrefixes], and byTrait the first with each trait.
	byClaims map[objects.ID][]*objects.Object
	byTrait  map[trait]*objects.Object
}

// A trait is something that a StatefulSet may have in common with the one that it replaces.
type trait struct{ what, value string }

// traitsOf lists the most telling first.
func traitsOf(o *objects.Object) []trait {
	return []trait{{"name", o.Name()}, {"bundle", o.Bundle}, {"program", programOf(o)}}
}

// setsAmong reorders added.
func setsAmong(added []*objects.Object) newSets {
	all := slices.DeleteFunc(added, func(o *objects.Object) bool { return !hasClaimTemplates(o) })
	slices.SortFunc(all, func(a, b *objects.Object) int { return a.ID().Compare(b.ID()) })
	sets := newSets{byClaims: map[objects.ID][]*objects.Object{}, byTrait: map[trait]*objects.Object{}}
	for _, set := range all {
		for _, prefix := range claimPrefixes(set) {
			sets.byClaims[prefix] = append(sets.byClaims[prefix], set)
		}
		for _, t := range traitsOf(set) {
			sets.byTrait[t] = cmp.Or(sets.byTrait[t], set)
		}
	}
	return sets
}

// successor returns the new StatefulSet that stands in for a removed one: it has the same name or bundle, or runs the same program in the same namespace.
// There is none if a new one takes the claims over.
func (sets newSets) successor(o *objects.Object) *objects.Object {
	takesOver := func(set *objects.Object) bool { return Loss(o, set) == "" }
	prefixes := claimPrefixes(o)
	if len(prefixes) == 0 || slices.ContainsFunc(sets.byClaims[prefixes[0]], takesOver) {
		return nil
	}
	for _, t := range traitsOf(o) {
		if set := sets.byTrait[t]; set != nil {
			return set
		}
	}
	return nil
}

// programOf names a workload's namespace and the repository of its first image.
func programOf(o *objects.Object) string {
	for container := range o.PodSpec().All("containers", doc.Each) {
		repository, _ := images.Split(container.Get("image").Str())
		return o.Namespace() + "/" + path.Base(repository)
	}
	return o.Namespace()
}
