package adopt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/follow"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/manifests"
)

// A plan says which units the project replaces, and how.
type plan struct {
	*follow.Result
	*reader
	environment string
	// table knows the kinds of the whole cluster.
	table kinds.Table
	// unitOf holds the unit of each agent's object. Unlike the cluster, it knows those that go to another one.
	unitOf map[objects.ID]*units.Unit
	// parents holds the unit that applies each other one.
	parents map[*units.Unit]*units.Unit
	// kept says why a unit stays with the agent. So do all below it.
	kept map[*units.Unit]string
	// charts holds the releases of each unit that has been tried.
	charts map[*units.Unit][]chart

	instances []*instance
	// inputs are the objects that only the replaced units read.
	inputs []*objects.Object
	// tangled describes each pair of instances that need each other.
	tangled []string
}

// An instance stands for a unit's objects or, if the unit is kept, holds the agent's object.
type instance struct {
	name   string
	unit   *units.Unit
	isKept bool
	// want holds its objects, without the agent's marks.
	want  []*objects.Object
	after []*instance
	form
}

func newPlan(followed manifests.Followed, r *reader) (*plan, error) {
	p := &plan{
		Result: followed.Result, reader: r, environment: environmentName(followed), table: objects.WithCRDs(nil, followed.Cluster.Objects),
		unitOf: map[objects.ID]*units.Unit{}, kept: map[*units.Unit]string{}, charts: map[*units.Unit][]chart{},
	}
	p.findParents()
	for _, unit := range p.Units[1:] {
		p.unitOf[unit.Object.ID()] = unit
		if reason := p.reasonToKeep(unit); reason != "" {
			p.kept[unit] = reason
		}
	}
	// Keeping one unit changes what others must hold, so this goes on until a round keeps no more.
	for before := -1; before != len(p.kept); {
		p.keepDependencies()
		before = len(p.kept)
		if err := p.fitAll(); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(p.Units[1:], p.replaces) {
		var reasons []string
		for _, kept := range p.listKept() {
			reasons = append(reasons, kept.Object.String()+": "+kept.Reason)
		}
		return nil, errors.New("all of it would stay with the agent, so nothing was written\n" + strings.Join(reasons, "\n"))
	}
	if len(p.instances) == 0 {
		return nil, errors.New("the agent applies nothing but its own objects, so nothing was written")
	}
	p.nameInstances()
	p.order()
	return p, nil
}

// findParents prefers the unit that applies an object to the root, in whose files it was first seen.
func (p *plan) findParents() {
	p.parents = map[*units.Unit]*units.Unit{}
	for _, unit := range p.Units {
		p.parents[unit] = unit.Parent
	}
	for _, unit := range p.Units[1:] {
		if owner := p.Cluster.Owner(unit.Object.ID()); owner != nil && !slices.Contains(p.lineage(owner), unit) {
			p.parents[unit] = owner
		}
	}
}

// lineage returns a unit, and then those above it.
func (p *plan) lineage(unit *units.Unit) (all []*units.Unit) {
	for ; unit != nil; unit = p.parents[unit] {
		all = append(all, unit)
	}
	return all
}

// replaces reports whether the project takes a unit's place.
func (p *plan) replaces(unit *units.Unit) bool {
	return unit != nil && !slices.ContainsFunc(p.lineage(unit), func(above *units.Unit) bool { return p.kept[above] != "" })
}

// holds reports whether the agent's object of a unit goes into the project.
func (p *plan) holds(unit *units.Unit) bool { return p.kept[unit] != "" && p.replaces(p.parents[unit]) }

// reasonToKeep says why no project could do what a unit does, as far as that shows before any is tried.
func (p *plan) reasonToKeep(unit *units.Unit) string {
	spec := unit.Object.Get("spec")
	switch mistakes := errorsIn(p.Findings, unit.Name()); {
	case len(mistakes) > 0:
		return "It has an error. " + mistakes[0].Message
	case unit.Unfollowed != "":
		return unit.Unfollowed
	case unit.Doubt != "":
		return fmt.Sprintf("It depends on %s, which only the cluster has.", unit.Doubt)
	case spec.Get("suspend").IsTrue():
		return "It is suspended, and the project would apply it."
	case spec.Get("serviceAccountName").Str() != "":
		return "It is applied with the rights of its own service account, and the project would have the agent's."
	case spec.Get("valuesFrom").Find("kind", "Secret") != nil || spec.Get("valuesSecrets").Len() > 0:
		return "It takes values from a Secret, which must not be written into the project."
	}
	if name := p.secretVariableIn(unit); name != "" {
		return fmt.Sprintf("It takes ${%s} from a Secret, which must not be written into the project.", name)
	}
	return ""
}

// keepDependencies keeps the units that would be missed by one which the project does not hold, and so cannot edit.
func (p *plan) keepDependencies() {
	for again := true; again; {
		again = false
		for _, unit := range p.Units[1:] {
			for _, dependency := range unit.After {
				if needed := p.Cluster.Unit(dependency.ID); p.replaces(needed) && !p.replaces(p.parents[unit]) {
					p.kept[needed] = fmt.Sprintf("The %s stays with the agent, and depends on it.", unit.Name())
					again = true
				}
			}
		}
	}
}

// fitAll makes the instances. Where one has no form, it keeps the unit that is to blame.
func (p *plan) fitAll() error {
	p.inputs = p.findInputs()
	p.instances = nil
	for _, unit := range p.Units {
		i := &instance{unit: unit, isKept: p.holds(unit)}
		if i.isKept {
			i.want = []*objects.Object{p.withoutMarks(p.withoutReplacedDependencies(unit), p.parents[unit])}
		} else if p.replaces(unit) {
			i.want = p.objectsOf(unit)
		}
		if len(i.want) > 0 {
			p.instances = append(p.instances, i)
		}
	}
	for _, i := range p.instances {
		var err error
		i.form, err = p.fit(i)
		switch blamed := p.applierOf(i); {
		case err == nil:
		case blamed.Object == nil:
			return fmt.Errorf("no project can hold the objects at this path, so nothing was written. %w", err)
		case p.kept[blamed] == "":
			p.kept[blamed] = err.Error()
		}
	}
	return nil
}

// applierOf returns the unit that applies an instance's objects today.
func (p *plan) applierOf(i *instance) *units.Unit {
	if i.isKept {
		return p.parents[i.unit]
	}
	return i.unit
}

// objectsOf returns what the instance of a replaced unit must give.
func (p *plan) objectsOf(unit *units.Unit) (want []*objects.Object) {
	all := unit.Objects
	if created := unit.CreatedNamespace; created != nil && unit.OnlyCreates(created.ID()) {
		all = append(slices.Clip(all), created)
	}
	for _, o := range all {
		isInput := slices.ContainsFunc(p.inputs, func(input *objects.Object) bool { return input.ID() == o.ID() })
		switch own := p.unitOf[o.ID()]; {
		case p.Cluster.Owner(o.ID()) != unit || isInput:
		case own == nil:
			want = append(want, p.withoutMarks(o, unit))
		case isFluxInstance(o) && p.replaces(own):
			// It also installs Flux, so only its pointer to the repository goes.
			want = append(want, p.withoutMarks(&objects.Object{Root: o.Root.Without("spec", "sync")}, unit))
		}
	}
	return want
}

func isFluxInstance(o *objects.Object) bool { return o.Is("fluxcd.controlplane.io", "FluxInstance") }

// withoutReplacedDependencies returns a kept unit's object. It would wait for ever for a unit that is gone, so `after` stands for those.
func (p *plan) withoutReplacedDependencies(unit *units.Unit) *objects.Object {
	o := unit.Object.Clone()
	for _, dependency := range unit.After {
		if !p.replaces(p.Cluster.Unit(dependency.ID)) {
			continue
		}
		o.Root = o.Root.Update(func(list *doc.Node) *doc.Node {
			if others := slices.DeleteFunc(slices.Clone(list.Items()), dependency.At.Equal); len(others) > 0 {
				return doc.List(others...)
			}
			return nil
		}, "spec", "dependsOn")
	}
	return o
}

func (p *plan) listKept() []Kept {
	all := []Kept{}
	for _, unit := range where(p.Units, p.holds) {
		below := where(p.Units, func(other *units.Unit) bool { return slices.Contains(p.lineage(other)[1:], unit) })
		all = append(all, Kept{unit.Object.Blame(), p.kept[unit], len(below)})
	}
	return all
}
