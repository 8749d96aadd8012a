package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// asApplied returns what the controller makes of the sources' objects.
func (r *rendering) asApplied(all []*objects.Object) []*objects.Object {
	all = r.scope.Place(slices.DeleteFunc(all, isNeverApplied), r.namespace)
	all = r.withoutRepeats(all)
	r.needNamespace(all)
	how := trackingOf(r.scope, r.application)
	for _, o := range all {
		if _, isCRD := o.DefinedKind(); !isCRD {
			r.track(o, how)
		}
	}
	return all
}

// isNeverApplied is true of what is marked Skip, and of Helm's hooks for tests and rollbacks.
func isNeverApplied(o *objects.Object) bool {
	if o.Get("metadata", "annotations", "argocd.argoproj.io/hook").IsSet() {
		return !hooks.IsArgoCDHook(o)
	}
	isOrdinary := !hooks.IsHelmHook(o) || o.Get("metadata", "annotations", "helm.sh/hook").Str() == "crd-install"
	return !isOrdinary && !hooks.AppliedAt(o, hooks.Lifecycle()...)
}

// withoutRepeats keeps the last object of each identity. Hooks with a generateName are each an object of their own.
func (r *rendering) withoutRepeats(all []*objects.Object) (kept []*objects.Object) {
	index := map[objects.ID]int{}
	for _, o := range all {
		name := o.Name()
		for n := 2; o.Get("metadata", "generateName").IsSet() && index[o.ID()] > 0; n++ {
			o.Root = o.Root.SetString(fmt.Sprintf("%s-%d", name, n), "metadata", "name")
		}
		if index[o.ID()] == 0 {
			kept = append(kept, o)
			index[o.ID()] = len(kept)
			continue
		}
		earlier := kept[index[o.ID()]-1]
		r.report(o, o.ErrorfAt(findings.DuplicateObject, nil, "The Application also has this object at %s. Argo CD applies only this one, and warns of the repeat.", earlier.Pos()).
			WithFix("remove one of them, unless this one is meant to override the other").AsWarning())
		kept[index[o.ID()]-1] = o
	}
	return kept
}

// report moves a finding about an object of a remote chart to the values of its release.
func (r *rendering) report(o *objects.Object, finding findings.Finding) {
	unit := units.Unit{Expansion: units.Expansion{Releases: r.releases}}
	if release := unit.ReleaseOf(o); release != nil && !release.IsEditable(finding.Pos()) {
		finding = units.FromTemplate(finding, release.Pos())
	}
	r.scope.Report(finding)
}

func (r *rendering) needNamespace(all []*objects.Object) {
	table := objects.WithCRDs(nil, all)
	for _, o := range all {
		if o.Namespace() == "" && r.scope.ScopeOf(o.GroupKind(), table) == kinds.Namespaced {
			r.scope.Report(mistake(r.application.Get("spec", "destination"), "set spec.destination.namespace",
				"Neither the destination nor the %s names a namespace, so Argo CD would call the Application invalid.", o.Blame()))
			return
		}
	}
}

func (r *rendering) track(o *objects.Object, how tracking) {
	set := func(value, field, key string) {
		o.Root = o.Root.Set(doc.String(value).At(o.Pos()), "metadata", field, key)
	}
	if how.label != "" {
		set(asLabelValue(r.instance), "labels", how.label)
	}
	if !how.byAnnotation {
		return
	}
	id := o.ID()
	set(fmt.Sprintf("%s:%s/%s:%s/%s", r.instance, id.Group, id.Kind, cmp.Or(id.Namespace, r.namespace), id.Name), "annotations", agent.TrackingID)
	if how.installation != "" {
		set(how.installation, "annotations", agent.InstallationID)
	}
}

func asLabelValue(name string) string {
	const longest = 63
	return strings.TrimRight(name[:min(len(name), longest)], "-_.")
}
