package render

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
)

// A renderedChart is what a `helm` source gave, before any edit.
type renderedChart struct {
	source project.Source
	roots  []*doc.Node
	found  findings.List
}

func rootsOf(all []*objects.Object) []*doc.Node {
	roots := make([]*doc.Node, len(all))
	for i, o := range all {
		roots[i] = o.Root
	}
	return roots
}

// unorderedAPIs warns of each chart that would render otherwise if it came after a bundle whose API it tests for.
func (r *Renderer) unorderedAPIs(l loaded) (warnings findings.List) {
	if !slices.ContainsFunc(l.instances, func(i *instance) bool { return len(i.charts) > 0 }) {
		return nil
	}
	brought := map[*instance][]string{}
	for _, i := range l.instances {
		if apis := i.broughtAPIs(); len(apis) > 0 {
			brought[i] = apis
		}
	}
	for _, i := range l.instances {
		for _, rendered := range i.charts {
			warnings = append(warnings, r.unorderedAPIsOf(l, i, rendered, brought)...)
		}
	}
	return warnings
}

func (r *Renderer) unorderedAPIsOf(l loaded, i *instance, rendered renderedChart, brought map[*instance][]string) (warnings findings.List) {
	chart, readable := r.sources.Chart(r.logged(rendered.source))
	if !readable {
		return nil
	}
	before := l.instancesBefore(i)
	isOrdered := map[*instance]bool{i: true}
	for _, earlier := range before {
		isOrdered[earlier] = true
	}
	for _, other := range l.instances {
		if isOrdered[other] {
			continue
		}
		api, pos := chart.APITest(brought[other])
		if api == "" || !r.rendersOtherwise(l, i, rendered, append(slices.Clip(before), other)) {
			continue
		}
		warning := findings.Configf(pos, "The chart tests for %s, which the bundle %s brings. This instance does not come after that one, so the chart renders as if the API were absent.", api, other.Name).
			WithFixf("add %q to the instance's `after`", other.Name).AsWarning()
		if slices.Contains(l.instancesBefore(other), i) {
			warning.Fix = "move those CRDs to a bundle that both come `after`, or turn that part of the chart off"
		}
		warning.Bundle = i.Name
		warnings = append(warnings, warning)
	}
	return warnings
}

// rendersOtherwise reports whether a chart would give other objects, or other errors, if it came after these instances.
func (r *Renderer) rendersOtherwise(l loaded, i *instance, now renderedChart, before []*instance) bool {
	target := r.target(l, i)
	target.APIs = func() []string { return l.servedAfter(before) }
	then, found := r.sources.Load(r.logged(now.source), target)
	if now.found.Err() != nil || found.Err() != nil {
		return !slices.Equal(now.found, found) // The objects may hold random values.
	}
	return !slices.EqualFunc(now.roots, rootsOf(then), (*doc.Node).Equal)
}

// broughtAPIs lists each "GROUP/VERSION" that the instance's CRDs define, or that its operator provides.
func (i *instance) broughtAPIs() []string {
	apis := slices.Clone(i.bundle.Provides)
	for _, o := range i.objects {
		apis = append(apis, o.ServedVersions()...)
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}
