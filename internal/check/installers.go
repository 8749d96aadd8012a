package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// installers says which tools are in sight that may apply the objects. There may be several, or none.
type installers struct {
	helm, argoCD, flux bool
	// certain says that the one that is set applies the object, and no other.
	certain bool
	// loose says that the objects are no project's. In a project Sluice runs the hooks and sets the order itself.
	loose bool
	// hooks holds the loose objects that are Helm's or Argo CD's hooks.
	hooks []*objects.Object
	// released holds the objects of the baseline.
	released map[objects.ID]*objects.Object
}

func installersOf(x *index, stated agent.Agent) installers {
	if slices.ContainsFunc(x.objects, func(o *objects.Object) bool { return o.Bundle != "" }) {
		return installers{argoCD: stated == agent.ArgoCD, flux: stated == agent.Flux}
	}
	in := installers{loose: true, flux: x.hasFlux(), released: x.baselineByID()}
	in.argoCD = x.facts.APIs[argoGroup+"/v1alpha1"] || len(x.ofKind(argoGroup, "Application"))+len(x.ofKind(argoGroup, "ApplicationSet")) > 0
	for _, o := range x.objects {
		in.helm = in.helm || hooks.IsHelmHook(o) || hasHelmLabels(o)
		in.argoCD = in.argoCD || hasAnnotationUnder(o, "argocd.argoproj.io/")
		if unit := x.unitOf(o); hooks.IsHook(o) && !x.unreadable[o] && (unit == nil || unit.Installer != units.Flux) {
			in.hooks = append(in.hooks, o)
		}
	}
	return in
}

// installersFor is [index.installers] for one object. In a followed repository its unit says which one applies it.
func (x *index) installersFor(o *objects.Object) installers {
	in := x.installers()
	if unit := x.unitOf(o); unit != nil && unit.Object != nil {
		in.helm = unit.Installer == units.Helm
		in.argoCD = unit.Installer == units.ArgoCD
		in.flux = unit.Installer == units.Flux
		in.certain = true
	}
	return in
}

// agentTitle names the agent in sight, or is "".
func (in installers) agentTitle() string {
	switch {
	case in.argoCD:
		return agent.ArgoCD.Traits().Title
	case in.flux:
		return agent.Flux.Traits().Title
	}
	return ""
}

func (x *index) hasFlux() bool {
	return x.facts.APIs[fluxKustomizeGroup+"/v1"] || len(x.ofKind(fluxKustomizeGroup, "Kustomization")) > 0
}

func hasHelmLabels(o *objects.Object) bool {
	labels := o.Get("metadata", "labels")
	return labels.Get("helm.sh/chart").IsSet() || strings.EqualFold(labels.Get("app.kubernetes.io/managed-by").Str(), "Helm") || labels.Get("heritage").Str() == "Helm"
}

// isReleased reports whether the baseline has an object.
func (x *index) isReleased(o *objects.Object) bool {
	return x.installers().released[x.identity(o)] != nil
}

// isDeclared reports whether the facts say that the cluster already has a rendered object.
func (x *index) isDeclared(o *objects.Object) bool {
	id := x.identity(o)
	_, exists := x.facts.Existing.Find(id.Group, id.Kind, id.Namespace, id.Name)
	return exists
}
