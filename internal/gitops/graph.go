// Package gitops hands an environment to Flux or Argo CD: it orders the bundles, marks what
// must never be pruned, and makes the objects that tell the agent what to apply.
package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/graph"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
)

// A Reason says why one bundle needs another.
type Reason string

// The reasons.
const (
	// After is the instance's own statement.
	After Reason = "after"
	// Namespace means that the bundle has an object in a Namespace that the other defines.
	Namespace Reason = "namespace"
	// CRD means that the bundle has an object of a kind that the other defines.
	CRD Reason = "crd"
	// API means that the bundle has an object of an API that the other provides.
	API Reason = "api"
)

// An Edge says that Bundle is applied after Needs, which may be [objects.NamespacesBundle].
type Edge struct {
	Bundle, Needs string
	Reason        Reason
	// Subject is the namespace, the kind as KIND.GROUP, or the API. It is empty for [After].
	Subject string
	// Pos is the instance, or an object that gives the reason.
	Pos doc.Pos
}

func (e Edge) String() string {
	switch e.Reason {
	case Namespace:
		return fmt.Sprintf("%s has objects in the namespace %s, which %s defines", e.Bundle, e.Subject, e.Needs)
	case CRD:
		return fmt.Sprintf("%s has a %s, whose CRD is in %s", e.Bundle, e.Subject, e.Needs)
	case API:
		return fmt.Sprintf("%s has an object of %s, which %s provides", e.Bundle, e.Subject, e.Needs)
	default:
		return fmt.Sprintf("%s lists %s in `after`", e.Bundle, e.Needs)
	}
}

// A Graph is an environment's bundles and what each needs. It has no cycle.
type Graph struct {
	// Order names the instances so that each follows all that it needs, and otherwise by name.
	Order []string
	// Edges is sorted. Two bundles have one edge for each reason and subject.
	Edges []Edge

	provides Provides
}

// Provides holds, by bundle, the APIs whose CRDs an operator makes once it runs.
type Provides map[string][]string

// NewGraph orders env's instances by `after` and by their final objects. A cycle is a finding if an agent
// has to follow the order. Otherwise, the inferred edge that would close it is left out.
func NewGraph(env *project.Environment, all []*objects.Object, provides Provides) (Graph, error) {
	g := Graph{provides: provides}
	var names []string
	for _, instance := range env.Instances {
		names = append(names, instance.Name)
		for _, other := range instance.After {
			g.Edges = append(g.Edges, Edge{Bundle: instance.Name, Needs: other, Reason: After, Pos: instance.Pos})
		}
	}
	inferred := inferEdges(env, all, provides)
	// In this order only an edge that is part of a cycle costs a search.
	order, waiting := orderBy(slices.Concat(g.Edges, inferred), append([]string{objects.NamespacesBundle}, names...))
	needs := graph.NewAcyclic(append(order, waiting...))
	for _, edge := range g.Edges {
		needs.Add(edge.Bundle, edge.Needs) // The project has refused any cycle among these.
	}
	for _, edge := range inferred {
		added := needs.Add(edge.Bundle, edge.Needs)
		if added {
			g.Edges = append(g.Edges, edge)
		} else if env.Delivery.Sync != nil {
			return Graph{}, g.cycle(edge, needs.Path(edge.Needs, edge.Bundle))
		}
	}
	slices.SortFunc(g.Edges, compareEdges)
	slices.Sort(names)
	g.Order, _ = orderBy(g.Edges, names)
	return g, nil
}

// orderBy is [graph.Order] for bundles.
func orderBy(edges []Edge, bundles []string) (order, waiting []string) {
	needs := map[string][]string{}
	for _, edge := range edges {
		needs[edge.Bundle] = append(needs[edge.Bundle], edge.Needs)
	}
	return graph.Order(bundles, func(bundle string) []string { return needs[bundle] })
}

func inferEdges(env *project.Environment, all []*objects.Object, provides Provides) []Edge {
	namespaces, kinds := map[string]string{}, map[objects.GroupKind]string{}
	for _, o := range all {
		if kind, isCRD := o.DefinedKind(); isCRD {
			kinds[kind] = o.Bundle
		} else if o.Is("", "Namespace") {
			// Nothing need wait for a bundle that only adopts a namespace.
			if _, exists := env.Cluster.Existing.Find("", "Namespace", "", o.Name()); !exists {
				namespaces[o.Name()] = o.Bundle
			}
		}
	}
	providers := map[string][]string{}
	for bundle, apis := range provides {
		for _, api := range apis {
			providers[api] = append(providers[api], bundle)
		}
	}
	var edges []Edge
	for _, o := range all {
		if owner, found := namespaces[o.Namespace()]; found && owner != o.Bundle {
			edges = append(edges, Edge{o.Bundle, owner, Namespace, o.Namespace(), o.Pos()})
		}
		if owner, found := kinds[o.GroupKind()]; found && owner != o.Bundle {
			edges = append(edges, Edge{o.Bundle, owner, CRD, o.GroupKind().String(), o.Pos()})
		}
		for _, owner := range providers[o.APIVersion()] {
			if !slices.Contains(provides[o.Bundle], o.APIVersion()) {
				edges = append(edges, Edge{o.Bundle, owner, API, o.APIVersion(), o.Pos()})
			}
		}
	}
	slices.SortStableFunc(edges, compareEdges)
	return slices.CompactFunc(edges, func(a, b Edge) bool { return compareEdges(a, b) == 0 })
}

func compareEdges(a, b Edge) int {
	return cmp.Or(cmp.Compare(a.Bundle, b.Bundle), cmp.Compare(a.Needs, b.Needs), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Subject, b.Subject))
}

// cycle explains the cycle that closing makes with the path back from the bundle that it needs.
func (g Graph) cycle(closing Edge, back []string) findings.Finding {
	reasons := []string{closing.String()}
	for i, bundle := range back[:len(back)-1] {
		at := slices.IndexFunc(g.Edges, func(e Edge) bool { return e.Bundle == bundle && e.Needs == back[i+1] })
		reasons = append(reasons, g.Edges[at].String())
	}
	finding := findings.Configf(closing.Pos, "The bundles wait for each other, so the agent would apply none of them: %s after %s. %s.",
		closing.Bundle, strings.Join(back, " after "), "That is because "+strings.Join(reasons, "; and ")).
		WithFix("move the Namespace or CRD to a bundle of its own, or remove an `after`")
	finding.Bundle = closing.Bundle
	return finding
}
