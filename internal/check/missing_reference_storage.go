package check

import (
	"fmt"

	"sluice.dev/sluice/internal/doc"
)

// storageClass looks for the class, or a volume, that a claim or claim template would be bound through.
func (r *referenceCheck) storageClass(ref reference, claim *doc.Node) {
	class := ref.at
	if !class.IsSet() && defaultStorageClass(r.index) != "" || class.IsSet() && class.Kind() != doc.StringKind || claim.Get("spec").Kind() != doc.MapKind {
		return
	}
	if _, found := r.provide(ref.to); found {
		return
	}
	// A class that only pairs claims with volumes made by hand needs no object.
	if r.hasVolumeOfClass(class.Str()) {
		return
	}
	ref.doubtful = ref.doubtful || len(r.facts.Existing["PersistentVolume"]) > 0
	if class.Str() != "" {
		ref.doubtful = ref.doubtful || r.mayBeUnlisted(ref.to)
		r.follow(ref)
		return
	}
	if !r.isFirst(ref, "") {
		return
	}
	if class.IsSet() {
		r.fail(ref, "An empty storageClassName switches the default class off, and no volume without a class is rendered, so "+ref.outcome+".",
			"leave storageClassName out to get the default class, name a class, or render a PersistentVolume for the claim")
		return
	}
	fix := "state the cluster's default: `cluster: storageClasses: NAME: default: true`"
	if classes := r.all(ref.to.GroupKind); len(classes) > 0 {
		fix = fmt.Sprintf("set storageClassName to a class such as %s, or %s", classes[0].Name, fix)
	}
	ref.at = claim.Get("spec")
	ref.doubtful = ref.doubtful || len(r.unfollowed) > 0
	r.fail(ref, "The claim names no storage class and the cluster has no default one, so "+ref.outcome+".", fix)
}
