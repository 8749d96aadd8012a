package gitops

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/graph"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
)

// fluxHealth picks what each Kustomization waits for, such that none waits on one that waits on it.
type fluxHealth struct {
	needs  *needs
	stepOf map[*objects.Object]*step
	// waits holds the steps that must be ready before each can be: by dependsOn, and by the health checks picked so far.
	waits *graph.Acyclic[*step]
}

func newFluxHealth(p *plan) *fluxHealth {
	h := &fluxHealth{needs: p.needs, stepOf: stepsByObject(p.steps), waits: graph.NewAcyclic(p.steps)}
	for _, s := range p.steps {
		for _, earlier := range s.after {
			h.waits.Add(s, earlier)
		}
	}
	return h
}

// fields makes a step wait for all its objects or, if some could block it for ever, for the others.
func (h *fluxHealth) fields(s *step) []doc.Field {
	var checks []*doc.Node
	whole := true
	for _, o := range s.objects {
		// `wait` leaves out an object that Flux has skipped.
		whole = whole && !hooks.RunsOnce(o)
		if IsHalted(o) || !h.canAwait(s, o) {
			whole = false
		} else if _, isCRD := o.DefinedKind(); isCRD || isClaim(o) || isCustom(o) || startsPods(o) {
			checks = append(checks, doc.Map(text("apiVersion", o.APIVersion()), text("kind", o.Kind()), text("namespace", o.Namespace()), text("name", o.Name())))
		}
	}
	// A new revision waits for this to pass. A slow rollout only needs more rounds.
	timeout := text("timeout", "2m")
	switch {
	case whole:
		return []doc.Field{doc.F("wait", doc.Bool(true)), timeout}
	case len(checks) > 0:
		return []doc.Field{doc.F("healthChecks", doc.List(checks...)), timeout}
	}
	return nil
}

// canAwait reports whether o can become healthy before s is ready. If so, it notes what s now waits for.
func (h *fluxHealth) canAwait(s *step, o *objects.Object) bool {
	if isClaim(o) {
		return slices.ContainsFunc(h.needs.consumers(o), func(consumer *objects.Object) bool {
			return h.stepOf[consumer] == s && h.await(s, slices.Concat(h.needs.of(o), h.needs.of(consumer)))
		})
	}
	return h.await(s, h.needs.of(o))
}

func (h *fluxHealth) await(s *step, needed []*objects.Object) bool {
	// An object is applied once the steps before its own are ready.
	var gates []*step
	for _, o := range needed {
		gates = append(gates, h.stepOf[o].after...)
	}
	if slices.ContainsFunc(gates, func(gate *step) bool { return h.waits.Reaches(gate, s) }) {
		return false
	}
	for _, gate := range gates {
		h.waits.Add(s, gate)
	}
	return true
}

// podHookHealth has Flux wait until the Pods of a hook's step have succeeded. By default it takes one that runs, or has failed, for healthy.
func podHookHealth(s *step) doc.Field {
	var expressions *doc.Node
	if slices.ContainsFunc(s.objects, func(o *objects.Object) bool {
		step, _ := hooks.StepOf(o)
		return step != hooks.With && o.Is("", "Pod")
	}) {
		expressions = doc.List(doc.Map(text("apiVersion", "v1"), text("kind", "Pod"),
			text("current", "status.phase == 'Succeeded'"), text("failed", "status.phase == 'Failed'")))
	}
	return doc.F("healthCheckExprs", expressions)
}
