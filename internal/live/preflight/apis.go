package preflight

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/live"
)

// findAPIs reports each API that is needed and not served once, however many objects are of it.
func (r *run) findAPIs(ctx context.Context) {
	lacks := func(api string) bool { return !r.cluster.Serves(api) && !r.rendered.Serves(api) }
	said := map[string]bool{}
	report := func(api, bundle string, finding findings.Finding) {
		if pos, stated := r.Environment.FactPos("apis", api); stated {
			finding = r.factError(MissingAPI, []string{"apis", api}, "%s", finding.Message).At(pos)
		}
		finding.Bundle = bundle
		said[api] = true
		r.add(finding.WithFix(installFix(api)))
	}
	for _, requirement := range r.Input.Requirements {
		for _, api := range requirement.APIs {
			if lacks(api) && !said[api] {
				report(api, requirement.Bundle, errorAt(MissingAPI, requirement.Pos, "The cluster does not serve %s, which the bundle %s requires.", api, requirement.Bundle))
			}
		}
	}
	kinds := map[objects.GroupKind]bool{}
	for _, o := range r.Ordered() {
		api := o.APIVersion()
		if said[api] || kinds[o.GroupKind()] || r.bringsKind(o) {
			continue
		}
		if _, answer := r.cluster.Resource(ctx, api, o.Kind()); answer != live.Missing {
			continue
		}
		if lacks(api) {
			report(api, o.Bundle, o.Errorf(MissingAPI, o.Get("apiVersion"), "The cluster does not serve %s, so the %s could not be applied.", api, o.Blame()))
			continue
		}
		kinds[o.GroupKind()] = true
		r.add(o.Errorf(MissingAPI, o.Get("kind"), "The cluster serves no %s in %s, so no object of that kind could be applied.", o.Kind(), api).WithFix(installFix(api)))
	}

	var promised []string
	for _, api := range slices.Sorted(maps.Keys(r.Environment.Cluster.APIs)) {
		if !lacks(api) || said[api] {
			continue
		}
		if _, stated := r.Environment.FactPos("apis", api); stated {
			r.add(r.factError(FactMismatch, []string{"apis", api}, "The cluster does not serve %s. Nothing in the render needs it.", api).WithFix("remove it").AsWarning())
		} else {
			promised = append(promised, api)
		}
	}
	if len(promised) > 0 {
		r.add(r.factError(FactMismatch, []string{"platform"}, "The cluster lacks APIs of the profile %s that nothing in the render needs: %s.",
			r.Environment.Cluster.Platform, strings.Join(promised, ", ")).
			WithFix("check that this is the right cluster; if so, set each to false in `apis`").AsWarning())
	}
}

// bringsKind reports whether the render defines o's kind itself, by a CRD, an APIService or an operator.
func (r *run) bringsKind(o *objects.Object) bool {
	group, version, _ := strings.Cut(o.APIVersion(), "/")
	return slices.Contains(r.Input.Provided, o.APIVersion()) || r.rendered.CRD(o.GroupKind()) != nil ||
		r.rendered.Find(refs.DeclaredID("APIService.apiregistration.k8s.io", version+"."+group)) != nil
}

func installFix(api string) string {
	if group := objects.GroupOf(api); !kinds.IsKubernetesGroup(group) {
		return "install " + kinds.Operator(group) + ", or check that this is the right cluster"
	}
	return "use a version that the cluster serves, or enable this one on its API server"
}
