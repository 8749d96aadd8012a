package follow

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/kube/units"
)

// The limits stop units that each make a new one, with a new name.
const (
	maxDepth = 32
	maxUnits = 10000
)

// A survey is all that can be reached from the root between two rounds of expansion. It never changes.
type survey struct {
	units []*units.Unit
	// local is the cluster that the agents run on, and checked is the one that the user asked about. They are usually one.
	local, checked *units.Cluster
	byID           map[objects.ID]*objects.Object
	byKind         map[objects.GroupKind][]*objects.Object
	table          kinds.Table
	// crds holds those that the repository puts on the checked cluster.
	crds   []definition
	cycles findings.List
	// stated lists the APIs that the cluster serves without the repository.
	stated func() []string
	// makers holds the object for which an operator makes each other.
	makers func() map[objects.ID]*objects.Object
}

// A definition is what each chart asks of a CRD, in every round.
type definition struct {
	crd *objects.Object
	// served lists its apiVersions, and owners the units that apply it.
	served []string
	owners []*units.Unit
}

func (w *walk) survey(root *units.Unit) *survey {
	s := &survey{units: []*units.Unit{root}, byID: map[objects.ID]*objects.Object{}, byKind: map[objects.GroupKind][]*objects.Object{}}
	reached := map[objects.ID]*units.Unit{}
	for i := 0; i < len(s.units); i++ {
		parent := s.units[i]
		for _, o := range parent.Objects {
			agent := w.agentOf(o)
			switch {
			case agent == nil || parent.Remote:
			case reached[o.ID()] != nil:
				s.noteCycle(parent, reached[o.ID()], o)
			case len(s.units) > maxUnits || len(slices.Collect(parent.Lineage())) > maxDepth:
				s.cycles = append(s.cycles, o.ErrorfAt(findings.Config, nil, "This %s lies below more than %d others, or is one of more than %d. They seem to make each other without end.", o.Kind(), maxDepth, maxUnits).
					WithFix("keep a folder from applying a renamed copy of the object that applies it"))
			default:
				reached[o.ID()] = w.reach(agent, o, parent)
				s.units = append(s.units, reached[o.ID()])
			}
		}
	}
	s.index(w)
	for _, unit := range s.units[1:] {
		w.tasks[unit.Object.ID()].definition = s.byID[unit.Object.ID()]
	}
	return s
}

func (w *walk) agentOf(o *objects.Object) Agent {
	for _, agent := range w.Agents {
		if agent.Follows(o) {
			return agent
		}
	}
	return nil
}

// reach returns the unit of an object, as it was last expanded.
func (w *walk) reach(agent Agent, o *objects.Object, parent *units.Unit) *units.Unit {
	t := w.tasks[o.ID()]
	if t == nil {
		t = &task{agent: agent}
		w.tasks[o.ID()] = t
	}
	if t.expanded != nil {
		o = t.expanded
	}
	return &units.Unit{Object: o, Parent: parent, Expansion: t.expansion}
}

// noteCycle warns if a unit applies one that lies above it. One that applies itself is how an agent is bootstrapped.
func (s *survey) noteCycle(parent, unit *units.Unit, o *objects.Object) {
	if parent.Parent == unit && o.Kind() == "ApplicationSet" {
		return // A set applies nothing but through its Applications, so this is how it applies itself.
	}
	var names []string
	for above := range parent.Lineage() {
		if above.Bootstraps {
			return
		}
		names = append(names, above.Name())
		if above == unit && above != parent {
			slices.Reverse(names)
			finding := o.ErrorfAt(findings.Config, nil, "These apply each other in a cycle: %s, and the first again. Each puts back the other when it is deleted.", strings.Join(names, ", then "))
			finding.Bundle = parent.Name()
			s.cycles = append(s.cycles, finding.WithFix("let it apply itself, or take it out of this folder").AsWarning())
		}
	}
}

func (s *survey) index(w *walk) {
	// The root comes last, since a unit's copy of its objects has the agent's edits.
	all := slices.Concat(s.units[1:], s.units[:1])
	s.local = units.NewCluster(slices.DeleteFunc(slices.Clone(all), func(unit *units.Unit) bool { return unit.Remote }))
	s.checked = s.local
	visible := slices.Concat(s.local.Objects, w.Cluster.Objects)
	if w.Destination != "" {
		s.checked = units.NewCluster(slices.DeleteFunc(all, func(unit *units.Unit) bool { return !unit.Remote }))
		visible = s.local.Objects
	}
	for _, o := range visible {
		if s.byID[o.ID()] == nil {
			s.byID[o.ID()] = o
			s.byKind[o.GroupKind()] = append(s.byKind[o.GroupKind()], o)
		}
	}
	var crds []*objects.Object
	for _, o := range s.checked.Objects {
		if _, isCRD := o.DefinedKind(); isCRD {
			crds = append(crds, o)
			s.crds = append(s.crds, definition{o, o.ServedVersions(), s.checked.Owners(o.ID())})
		}
	}
	s.table = objects.WithCRDs(nil, slices.Concat(w.Cluster.CRDs, crds))
	s.stated = sync.OnceValue(func() []string {
		return check.ServedAPIs(w.Cluster.Facts.Minor(), nil, slices.Collect(maps.Keys(w.Cluster.Facts.APIs)), w.Cluster.CRDs, w.Cluster.Objects)
	})
	s.makers = sync.OnceValue(func() map[objects.ID]*objects.Object {
		makers := map[objects.ID]*objects.Object{}
		for _, o := range visible {
			for _, made := range refs.MadeBy(o, w.Cluster.Facts) {
				makers[made.ID] = o
			}
		}
		return makers
	})
}
