package render

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/source"
)

// target describes an instance and its cluster to the instance's sources.
func (r *Renderer) target(l loaded, i *instance) source.Target {
	return source.Target{
		Environment: l.env.Name, Instance: i.Name, Namespace: i.namespace,
		Cluster: l.facts, APIs: func() []string { return l.servedAfter(l.instancesBefore(i)) }, Watchdog: r.project.Watchdog(),
		FreshSecrets: r.options.FreshSecrets,
	}
}

// servedAfter lists the versions and kinds that the cluster serves once some instances are applied.
func (l loaded) servedAfter(applied []*instance) []string {
	stated, _ := tableOf(l.env, nil, nil) // The load reports its mistakes.
	apis := slices.Collect(maps.Keys(l.facts.APIs))
	var defined []string
	for _, earlier := range applied {
		apis = append(apis, earlier.bundle.Provides...)
		defined = append(defined, earlier.definedAPIs()...)
	}
	served := append(check.ServedAPIs(l.env.Cluster.Minor(), stated, apis, l.onCluster.crds, l.onCluster.objects), defined...)
	slices.Sort(served)
	return slices.Compact(served)
}

// instancesBefore returns every instance that i comes after, directly or not. Those are loaded first.
func (l loaded) instancesBefore(i *instance) (all []*instance) {
	after := map[string]bool{}
	note := func(later *instance) {
		for _, name := range later.After {
			after[name] = true
		}
	}
	note(i)
	for _, earlier := range slices.Backward(l.instances) {
		if after[earlier.Name] {
			all = append(all, earlier)
			note(earlier)
		}
	}
	return all
}
