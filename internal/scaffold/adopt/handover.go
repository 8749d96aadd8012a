package adopt

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// The commands in docs/migrating.md read these lists of the objects to delete. They are not YAML, so no agent applies them.
const (
	replacedFile = "replaced.txt"
	unusedFile   = "unused.txt"
)

// replacedObjects returns the agent's objects that the project replaces. Each comes before those that it would put back.
func (p *plan) replacedObjects() (all []*objects.Object) {
	pending := where(p.Units[1:], func(unit *units.Unit) bool { return p.replaces(unit) && !isFluxInstance(unit.Object) })
	var add func(unit *units.Unit)
	add = func(unit *units.Unit) {
		i := slices.Index(pending, unit)
		if i < 0 {
			return
		}
		pending = slices.Delete(pending, i, i+1)
		for _, owner := range p.Cluster.Owners(unit.Object.ID()) {
			add(owner)
		}
		all = append(all, unit.Object)
	}
	for len(pending) > 0 {
		add(pending[0])
	}
	return all
}

// handoverNotes names what the handover would run or delete, which no comparison of objects shows.
func (p *plan) handoverNotes() (all noteList) {
	var jobs, unowned, unpruned, manual, namesakes []string
	for _, o := range p.wanted() {
		if hooks.IsHook(o) && hooks.RunsToCompletion(o) {
			jobs = append(jobs, o.Blame().String())
		}
	}
	for _, unit := range where(p.Units[1:], p.replaces) {
		isApplication := unit.Object.Is("argoproj.io", "Application")
		if p.Cluster.Owner(unit.Object.ID()) == p.Units[0] && !isFluxInstance(unit.Object) && !unit.Object.Is("helm.cattle.io", "HelmChart") {
			unowned = append(unowned, unit.Name())
		}
		automated := unit.Object.Get("spec", "syncPolicy", "automated")
		if isApplication && (!automated.IsSet() || automated.Get("enabled").IsFalse()) {
			manual = append(manual, unit.Name())
		} else if !unit.Prunes && !isFluxInstance(unit.Object) && len(p.objectsOf(unit)) > 0 {
			unpruned = append(unpruned, unit.Name())
		}
		if isApplication && unit.Object.Name() == p.environment && slices.ContainsFunc(p.charts[unit], func(c chart) bool { return len(c.withheld) > 0 }) {
			namesakes = append(namesakes, unit.Name())
		}
	}
	all.about(jobs, "These hooks run again at the handover, as at an install, unless a Remove function takes them out: %s.")
	all.about(unowned, "Nothing in the repository applies these: %s. If a Kustomization or an Application on the cluster does, add it at the top of "+
		p.ownPath(replacedFile)+", or it would put them back and later prune their objects.")
	all.about(manual, "These are synced by hand, and `delivery.sync` syncs and prunes by itself: %s.")
	all.about(unpruned, "These prune nothing, and `delivery.sync` prunes what later leaves the render: %s.")
	all.about(namesakes, "The project's Application would have the name of the %s, and would prune the Secrets that its chart made. Rename the environment before the handover.")
	return all
}

// listForKubectl returns a line of NAMESPACE KIND[.GROUP]/NAME for each object.
func listForKubectl(all []*objects.Object) []byte {
	var lines strings.Builder
	for _, o := range all {
		home := map[string]string{"argoproj.io": "argocd", "helm.cattle.io": "kube-system"}[o.GroupKind().Group]
		line := cmp.Or(o.Namespace(), home, "flux-system") + " " + o.GroupKind().String() + "/" + o.Name()
		// No cluster has a name with a space, and it would be read as another object's.
		if len(strings.Fields(line)) == 2 {
			lines.WriteString(line + "\n")
		}
	}
	return []byte(lines.String())
}
