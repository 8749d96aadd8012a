package project

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"sluice.dev/sluice/internal/doc"
)

// A Trace is the line of CUE that gave a value, and what that line drew on. The zero Trace knows neither.
type Trace struct {
	Pos    doc.Pos
	Inputs []Input
}

// An Input is a named value that another was made from.
type Input struct {
	// Name is as CUE spells it: #values.tag, _image.
	Name string
	Kind InputKind
	// Value is nil if it is not data.
	Value *doc.Node
	Pos   doc.Pos
	// Condition says that an `if` around the line uses it, and not the line itself.
	Condition bool
	Inputs    []Input
}

// An InputKind says who chose an input's value.
type InputKind string

// The kinds of input.
const (
	// StatedValue is one of #values or #instance that the environment sets.
	StatedValue InputKind = "value"
	// DefaultValue is one that it leaves to the bundle.
	DefaultValue InputKind = "default"
	// StatedFact is a fact that the environment states, and ProfileFact one from its platform's profile.
	StatedFact  InputKind = "fact"
	ProfileFact InputKind = "profile"
	// Helper is any other field, or a let.
	Helper InputKind = "helper"
)

// A Tracer finds what is behind the values of one environment. It evaluates CUE again, so that a render
// need keep nothing for it. Unlike the rest of this package, it is not safe for concurrent use.
type Tracer struct {
	project *Project
	env     *Environment
	// environments is compiled on first use.
	environments *cuePackage
}

// Tracer returns a Tracer for env.
func (p *Project) Tracer(env *Environment) *Tracer { return &Tracer{project: p, env: env} }

// Object traces a field of the instance's [Bundle.Objects] at index.
func (t *Tracer) Object(instance *Instance, index int, field doc.Path) Trace {
	w := t.bundleWalk(instance)
	if w == nil {
		return Trace{}
	}
	defer w.watchFor(t.env.Name, instance.Name, instance.Pos)()
	all, _ := w.data(w.root.LookupPath(cue.MakePath(cue.Str(objectsField))), nil, doc.Pos{}) // It has rendered once.
	for _, kind := range all.Fields() {
		if index >= kind.Value.Len() {
			index -= kind.Value.Len()
			continue
		}
		object := doc.Path{}.Key(objectsField, kind.Key, kind.Value.Fields()[index].Key)
		if trace := w.trace(slices.Concat(object, field)); trace.Pos.Known() || field.String() != "metadata.name" {
			return trace
		}
		return w.traceLabel(object)
	}
	return Trace{}
}

// ChartValue traces one of the values that the instance's [Bundle.Sources] at index gives its chart.
func (t *Tracer) ChartValue(instance *Instance, index int, value doc.Path) Trace {
	path := slices.Concat(doc.Path{}.Key("sources").Index(index).Key("helm", "values"), value)
	if instance.Use == "" {
		return t.stated(slices.Concat(doc.Path{}.Key("bundles", instance.Name), path))
	}
	w := t.bundleWalk(instance)
	if w == nil {
		return Trace{}
	}
	defer w.watchFor(t.env.Name, instance.Name, instance.Pos)()
	return w.trace(path)
}

// Fact says who chose the fact at path, below `cluster`.
func (t *Tracer) Fact(path doc.Path) Input {
	name := slices.Concat(doc.Path{}.Key("cluster"), path)
	value, _ := t.env.facts.Lookup(path)
	if stated, pos := t.env.statedFacts.Lookup(path); stated != nil {
		return t.setAt(Input{Name: name.String(), Kind: StatedFact, Value: value, Pos: pos}, name)
	}
	return Input{Name: name.String(), Kind: ProfileFact, Value: value, Pos: t.env.statedFacts.Get("platform").Pos()}
}

// Namespace says who chose the instance's namespace. Its Value is nil if nobody did.
func (t *Tracer) Namespace(instance *Instance) Input {
	path := doc.Path{}.Key("bundles", instance.Name, "namespace")
	if stated := instance.stated.Get("namespace"); stated != nil {
		return t.setAt(Input{Name: path.String(), Kind: StatedValue, Value: stated, Pos: stated.Pos()}, path)
	}
	if w := t.bundleWalk(instance); w != nil {
		defer w.watchFor(t.env.Name, instance.Name, instance.Pos)()
		if namespace := w.top().child(instanceInput).child("namespace"); namespace.Exists() {
			return w.input(doc.Path{}.Key(instanceInput, "namespace"), namespace)
		}
	}
	return Input{}
}

// setAt follows an input on into the environments' package, which sets it at path.
func (t *Tracer) setAt(input Input, path doc.Path) Input {
	trace := t.stated(path)
	input.Pos = trace.Pos.Or(input.Pos)
	input.Inputs = trace.Inputs
	return input
}

// stated traces a field of the environment.
func (t *Tracer) stated(path doc.Path) Trace {
	if t.environments == nil {
		var err error
		t.environments, err = t.project.module.compile(environmentsDir)
		if err != nil {
			return Trace{} // It has changed on disk since it was loaded.
		}
	}
	defer t.environments.watchFor(t.env.Name, "", t.env.Pos)()
	w := &walk{cuePackage: t.environments, root: t.environments.value}
	return w.trace(slices.Concat(doc.Path{}.Key(environmentsField, t.env.Name), path))
}

// bundleWalk fills the instance's bundle again. It returns nil unless [Project.Evaluate] has done so without error.
func (t *Tracer) bundleWalk(instance *Instance) *walk {
	b, err := t.project.bundles.Peek(instance.Use)
	if err != nil || b == nil {
		return nil
	}
	defer b.watchFor(t.env.Name, instance.Name, instance.Pos)()
	filled, err := b.fill(t.project.inputsOf(b, t.env, instance), instance, t.project.tokenPos)
	if err != nil {
		return nil
	}
	w := &walk{cuePackage: b.cuePackage, root: filled, filledBy: map[ast.Node][]filledInput{}}
	w.supplied = func(path doc.Path) (Input, bool) { return t.supplied(instance, path) }
	for _, name := range []string{valuesInput, instanceInput, clusterInput} {
		w.index(doc.Path{}.Key(name), w.top().child(name))
	}
	return w
}

// supplied describes the input at path, such as #values.tag, unless that is left to the bundle.
func (t *Tracer) supplied(instance *Instance, path doc.Path) (Input, bool) {
	var below doc.Path
	switch path[0].Key {
	case clusterInput:
		fact := t.Fact(path[1:])
		return fact, fact.Value != nil
	case valuesInput:
		below = slices.Concat(doc.Path{}.Key("values"), path[1:])
	case instanceInput:
		below = path[1:]
		if below.String() != "namespace" {
			return Input{Kind: StatedValue, Pos: instance.Pos}, true
		}
	}
	stated, pos := instance.stated.Lookup(below)
	if stated == nil {
		return Input{}, false
	}
	return t.setAt(Input{Kind: StatedValue, Pos: pos}, slices.Concat(doc.Path{}.Key("bundles", instance.Name), below)), true
}
