package gitops

import (
	"path"
	"slices"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/tree"
)

// A step is one folder of the tree, which the agent applies as a whole.
type step struct {
	bundle string
	// name is its subfolder, or empty for the bundle's main step.
	name    string
	objects []*objects.Object
	after   []*step
	// depth is the length of the longest chain of steps before this one.
	depth int
	// usesOperator says that it is the bundle's own custom resources, or follows them. The operator works without it.
	usesOperator bool
	// hasDependents says that another step follows it.
	hasDependents bool
}

func (s *step) folder() string { return path.Join(s.bundle, s.name) }

// planSteps returns the steps in the order to apply them.
func (p *plan) planSteps(graph Graph) (steps []*step) {
	members := map[string][]*objects.Object{}
	for _, o := range tree.Order(graph.Order, p.needs.all) {
		members[o.Bundle] = append(members[o.Bundle], o)
	}
	bundles := graph.Order
	if len(members[objects.NamespacesBundle]) > 0 {
		bundles = append([]string{objects.NamespacesBundle}, bundles...)
	}
	edges := map[string][]Edge{}
	for _, edge := range graph.Edges {
		edges[edge.Bundle] = append(edges[edge.Bundle], edge)
	}
	stepsOf := map[string][]*step{}
	for _, bundle := range bundles {
		var earlier []*step
		for _, edge := range edges[bundle] {
			for _, other := range stepsOf[edge.Needs] {
				if !other.usesOperator || edge.Reason == After || edge.Reason == Namespace {
					earlier = append(earlier, other)
				}
			}
		}
		split := p.split(members[bundle], graph.provides[bundle])
		p.sharedWithHooks = append(p.sharedWithHooks, split.shared...)
		stepsOf[bundle] = split.steps(bundle, earlier)
		steps = append(steps, stepsOf[bundle]...)
	}
	return steps
}

func (s *step) follow(others ...*step) {
	for _, other := range others {
		if !slices.Contains(s.after, other) {
			s.after = append(s.after, other)
			other.hasDependents = true
			s.depth = max(s.depth, other.depth+1)
			s.usesOperator = s.usesOperator || other.usesOperator && other.bundle == s.bundle
		}
	}
}

func stepsByObject(steps []*step) map[*objects.Object]*step {
	of := map[*objects.Object]*step{}
	for _, s := range steps {
		for _, o := range s.objects {
			of[o] = s
		}
	}
	return of
}
