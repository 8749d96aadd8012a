package render

import (
	"slices"

	"sluice.dev/sluice/internal/check/openapi"
	"sluice.dev/sluice/internal/source"
)

// target describes an instance and its cluster to the instance's sources.
func (r *run) target(i *instance) source.Target {
	return source.Target{
		Environment: r.env.Name, Instance: i.Name, Namespace: i.namespace,
		Cluster: r.env.Cluster, APIs: r.servedAPIs, Watchdog: r.project.Watchdog(),
	}
}

// servedAPIs lists the versions and kinds that the cluster serves before anything is applied.
func (r *run) servedAPIs() []string {
	var served []string
	for _, kind := range openapi.For(r.env.Cluster.Minor()).Kinds() {
		served = append(served, kind.APIVersion, kind.APIVersion+"/"+kind.Name)
	}
	for api := range r.env.Cluster.APIs {
		served = append(served, api)
	}
	for _, o := range r.clusterCRDs {
		kind, isCRD := o.DefinedKind()
		for _, version := range o.Get("spec", "versions").Items() {
			if isCRD && !version.Get("served").IsFalse() {
				api := kind.Group + "/" + version.Get("name").Str()
				served = append(served, api, api+"/"+kind.Kind)
			}
		}
	}
	slices.Sort(served)
	return slices.Compact(served)
}
