package check

import (
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
)

// SyncConflict names this rule.
const SyncConflict findings.Rule = "sync-conflict"

var syncConflictRule = Rule{
	ID: SyncConflict, run: syncConflict,
	Summary: "An object would keep a sync from settling, or be taken over by a controller.",
}

// liveMetadata lists the fields that the API server or a controller writes, and what each does in a manifest.
var liveMetadata = []struct{ key, outcome string }{
	{"ownerReferences", "the garbage collector would delete the object unless an owner has that very uid"},
	{"resourceVersion", "an update would be refused with \"the object has been modified\""},
	{"uid", "an update would be refused on any cluster but the one that it was copied from"},
	{"managedFields", "a server-side apply would be refused"},
}

func syncConflict(x *index) {
	for _, o := range x.objects {
		if x.unreadable[o] {
			continue
		}
		copiedMetadata(x, o)
		for _, field := range o.Meaning().Reserved {
			if at := field.At.Get(o.Root); at.Text() != "" && field.Holds(o.Root) {
				x.report(o.Errorf(SyncConflict, at, "A controller sets this field. With it in the manifest, %s.", field.Outcome).WithFix("remove it").AsWarning())
			}
		}
		strayNamespace(x, o)
		runOncePod(x, o)
		expiringJob(x, o)
	}
	driftingFields(x)
	unplacedUnderFlux(x)
}

func copiedMetadata(x *index, o *objects.Object) {
	metadata := o.Get("metadata")
	for _, field := range liveMetadata {
		if at := metadata.Get(field.key); at.IsSet() && (at.Len() > 0 || at.Text() != "") {
			x.report(o.Errorf(SyncConflict, at, "This field belongs to a live object. With it in the manifest, %s.", field.outcome).
				WithFix("remove ownerReferences, resourceVersion, uid and managedFields from metadata").AsWarning())
			return
		}
	}
}

// strayNamespace speaks only where Flux may apply the object: kubectl, Helm and Argo CD drop the namespace, and charts often have one.
func strayNamespace(x *index, o *objects.Object) {
	if x.identity(o).Namespace == o.Namespace() {
		return
	}
	if x.hasFlux() {
		x.report(o.Errorf(SyncConflict, o.Get("metadata", "namespace"), "The kind %s has no namespace. A Flux that tracks the object under this one would wait for it until its health check times out.", o.Kind()).
			WithFix("remove metadata.namespace").AsWarning())
	}
}

func runOncePod(x *index, o *objects.Object) {
	if !o.Is("", "Pod") {
		return
	}
	at := o.Get("spec", "restartPolicy")
	if !slices.Contains([]string{"Never", "OnFailure"}, at.Str()) {
		return
	}
	if step, _ := hooks.StepOf(o); step == hooks.With && !hooks.IsHook(o) {
		x.report(o.Errorf(SyncConflict, at, "A Pod that has finished is never Ready, so an installer that waits for that, as `helm --wait` does, would time out.").
			WithFix("make it a Job").AsWarning())
	}
}
