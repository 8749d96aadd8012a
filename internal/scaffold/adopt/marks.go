package adopt

import (
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// withoutMarks returns a copy of an object without what an agent adds to track it. It also lacks what the API server would
// drop, so two objects that are equal in this form are equal on a cluster.
func (p *plan) withoutMarks(o *objects.Object, appliedBy *units.Unit) *objects.Object {
	untracked := agent.WithoutTracking(o.Root).Get("metadata")
	labels := untracked.Get("labels").Without("helm.toolkit.fluxcd.io/name").Without("helm.toolkit.fluxcd.io/namespace")
	if labels.Get("app.kubernetes.io/managed-by").Str() == "Helm" {
		labels = labels.Without("app.kubernetes.io/managed-by")
	}
	if appliedBy != nil && appliedBy.TrackingLabel != "" {
		labels = labels.Without(appliedBy.TrackingLabel)
	}
	annotations := untracked.Get("annotations").Without("meta.helm.sh/release-name").Without("meta.helm.sh/release-namespace")
	metadata := o.Get("metadata").Without("labels").Without("annotations").Without("generateName")
	if labels.Len() > 0 {
		metadata = metadata.Set(labels, "labels")
	}
	if annotations.Len() > 0 {
		metadata = metadata.Set(annotations, "annotations")
	}
	if p.table.Of(o.GroupKind()).Scope == kinds.ClusterScoped {
		metadata = metadata.Without("namespace")
	}
	return &objects.Object{Root: o.Root.Set(metadata, "metadata"), File: o.File, Kinds: p.table}
}
