package project

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// A bundle's inputs.
const (
	valuesInput   = "#values"
	instanceInput = "#instance"
	clusterInput  = "#cluster"
)

func isInput(name string) bool {
	return name == valuesInput || name == instanceInput || name == clusterInput
}

func inputOf(bundle cue.Value, name string) cue.Value {
	return bundle.LookupPath(cue.MakePath(cue.Def(name)))
}

// inputs is all that a bundle sees of an instance and its cluster. What it does not declare is left out.
type inputs struct{ values, identity, facts *doc.Node }

// named returns the input of a name such as "#values".
func (given inputs) named(input string) *doc.Node {
	switch input {
	case valuesInput:
		return given.values
	case instanceInput:
		return given.identity
	}
	return given.facts
}

func (p *Project) inputsOf(b *compiledBundle, env *Environment, instance *Instance) inputs {
	given := inputs{values: instance.Values}
	if b.instance != nil {
		given.identity = b.instance.declared(doc.Map(
			doc.F("name", doc.String(instance.Name).At(instance.Pos)),
			doc.F("namespace", instance.stated.Get("namespace")),
			doc.F(besideField, p.beside(b, env, instance)),
		))
	}
	if b.cluster != nil {
		given.facts = b.cluster.declared(env.facts)
	}
	return given
}

// besideField is the field of #instance that lets a bundle make room for another.
const besideField = "beside"

// beside returns the catalog's bundles that the other instances use, or nil if b does not ask.
// A project's own bundle of the same name may be anything, so it is left out.
func (p *Project) beside(b *compiledBundle, env *Environment, instance *Instance) *doc.Node {
	if !slices.Contains(b.instance.parts().names(), besideField) {
		return nil
	}
	own := bundleNames(p.FS())
	var used []doc.Field
	for _, name := range Catalog() {
		uses := func(other *Instance) bool { return other.Name != instance.Name && other.Use == name }
		if slices.ContainsFunc(env.Instances, uses) && !slices.Contains(own, name) {
			used = append(used, doc.F(name, doc.Bool(true).At(instance.Pos)))
		}
	}
	return doc.Map(used...)
}

// fill returns the bundle with its inputs filled and checked.
func (b *compiledBundle) fill(given inputs, stated *Instance, at func(doc.Pos) token.Pos) (cue.Value, error) {
	instance := new(*stated)
	instance.Values = given.values
	identity, facts := given.identity, given.facts
	if b.values == nil && instance.Values.Len() > 0 {
		return cue.Value{}, findings.Configf(instance.Values.Pos(), "The bundle %s takes no values.", instance.Use).
			WithFix("remove them, or declare them in the bundle's `#values`")
	}
	inputs := &ast.StructLit{}
	add := func(name string, node *doc.Node) {
		inputs.Elts = append(inputs.Elts, &ast.Field{Label: ast.NewIdent(name), Value: syntax(node, at)})
	}
	if b.instance != nil {
		add(instanceInput, identity)
	}
	if b.cluster != nil {
		add(clusterInput, facts)
	}
	chooses := b.values.offersChoice(instance.Values)
	if instance.Values.Len() > 0 {
		if err := b.checkValues(instance, inputs, at); err != nil {
			return cue.Value{}, err
		}
		if !chooses {
			add(valuesInput, instance.Values)
		}
	}

	filled := b.value
	if len(inputs.Elts) > 0 {
		filled = filled.FillPath(cue.Path{}, inputs)
	}
	if chooses {
		var err error
		filled, err = b.fillChosen(filled, instance, at)
		if err != nil {
			return filled, err
		}
	}
	if b.instance != nil && inputOf(filled, instanceInput).Validate() != nil {
		if found := b.instance.check(identity, doc.Path{}.Key("bundles", instance.Name), instance.Pos); len(found) > 0 {
			return filled, found
		}
	}
	if b.cluster != nil {
		if found := b.checkFacts(inputOf(filled, clusterInput), facts, instance); len(found) > 0 {
			return filled, found
		}
	}
	return filled, b.missing(filled, instance, false).Err()
}

// fillChosen fills values that pick among alternative structs. Data filled into
// a definition would fit every alternative, so the choice is made by unifying,
// and its whole result is filled, closed.
func (b *compiledBundle) fillChosen(bundle cue.Value, instance *Instance, at func(doc.Pos) token.Pos) (cue.Value, error) {
	chosen := inputOf(bundle, valuesInput).Unify(b.context.BuildExpr(syntax(instance.Values, at)))
	values, ok := b.data(chosen, nil, instance.Values.Pos())
	if !ok {
		if found := unset(chosen, valuesInput, doc.Path{}.Key("values"), instance.Values.Pos(), instance, true); len(found) > 0 {
			return bundle, found
		}
		return bundle, b.whyNotData(chosen, b.scopeOf(bundle, instance))
	}
	return bundle.FillPath(cue.MakePath(cue.Def(valuesInput)), closeStructs(syntax(values, at))), nil
}

func closeStructs(expr ast.Expr) ast.Expr {
	switch expr := expr.(type) {
	case *ast.StructLit:
		for _, decl := range expr.Elts {
			if field, ok := decl.(*ast.Field); ok {
				field.Value = closeStructs(field.Value)
			}
		}
		return ast.NewCall(ast.NewIdent("__close"), expr)
	case *ast.ListLit:
		for i, item := range expr.Elts {
			expr.Elts[i] = closeStructs(item)
		}
	}
	return expr
}

// checkValues holds the instance's values to #values. Filling alone would not:
// it adds to the definition, so it accepts any key.
func (b *compiledBundle) checkValues(instance *Instance, others *ast.StructLit, at func(doc.Pos) token.Pos) error {
	if b.fillingChecks && b.values.declaresScalars(instance.Values) {
		return nil
	}
	values := b.context.BuildExpr(syntax(instance.Values, at))
	declared := b.values
	err := declared.value.Unify(values).Validate()
	if err != nil && len(others.Elts) > 0 {
		// #values may depend on the other inputs.
		declared = shapeOf(b.module, inputOf(b.value.FillPath(cue.Path{}, others), valuesInput))
		err = declared.value.Unify(values).Validate()
	}
	if err == nil {
		return nil
	}

	// The shape words mistakes best, but cannot see fields that depend on other
	// values, so it is believed only where CUE agrees.
	var refused []string
	for _, e := range errors.Errors(err) {
		if labels := e.Path(); len(labels) > 0 && labels[0] == valuesInput {
			refused = append(refused, append(doc.Path{}.Key("values"), pathOf(labels[1:])...).String())
		}
	}
	found := slices.DeleteFunc(declared.check(instance.Values, doc.Path{}.Key("values"), instance.Pos), func(f findings.Finding) bool {
		return !slices.ContainsFunc(refused, func(field string) bool { return strings.HasPrefix(f.Field, field) })
	})
	if len(found) > 0 {
		return found
	}
	return b.explain(err, b.scopeOf(b.value, instance))
}

func (b *compiledBundle) checkFacts(filled cue.Value, facts *doc.Node, instance *Instance) findings.List {
	if filled.Validate() != nil {
		found := b.cluster.check(facts, doc.Path{}.Key("cluster"), facts.Pos())
		for i := range found {
			found[i].Message = "The bundle " + instance.Use + " does not fit this cluster: " + found[i].Message
		}
		return found
	}
	var found findings.List
	for _, e := range errors.Errors(filled.Validate(cue.Concrete(true))) {
		if labels := e.Path(); len(labels) > 1 && labels[0] == clusterInput {
			fact := append(doc.Path{}.Key("cluster"), pathOf(labels[1:])...)
			found = append(found, about(fact, facts.Pos(), "is not set, and the bundle %s needs it.", instance.Use).
				WithFix("state it in the environment"))
		}
	}
	return found
}

// missing finds the values, and the namespace, that an instance must still set.
// Those that are not marked required count only if the output is incomplete.
func (b *compiledBundle) missing(filled cue.Value, instance *Instance, outputIncomplete bool) findings.List {
	return append(
		unset(inputOf(filled, valuesInput), valuesInput, doc.Path{}.Key("values"), instance.Values.Pos().Or(instance.Pos), instance, outputIncomplete),
		unset(inputOf(filled, instanceInput), instanceInput, doc.Path{}.Key("bundles", instance.Name), instance.Pos, instance, outputIncomplete)...)
}

// unset reports the required fields of an input that are not set, and with all
// also those that are merely not concrete. Users know the input by path.
func unset(input cue.Value, name string, path doc.Path, pos doc.Pos, instance *Instance, all bool) findings.List {
	if !input.Exists() {
		return nil
	}
	var found findings.List
	for _, e := range errors.Errors(input.Validate(cue.Concrete(true))) {
		format, _ := e.Msg()
		lacks := strings.Contains(format, "field is required") || all && strings.HasPrefix(format, "incomplete value")
		if labels := e.Path(); lacks && len(labels) > 1 && labels[0] == name {
			found = append(found, about(slices.Concat(path, pathOf(labels[1:])), pos,
				"is not set, and the bundle %s needs it.", instance.Use).WithFix("set it in the instance"))
		}
	}
	return found
}

// whyNoOutput blames a missing input before the outputs that it left incomplete.
func (b *compiledBundle) whyNoOutput(filled cue.Value, instance *Instance) findings.List {
	if filled.Validate() == nil {
		if found := b.missing(filled, instance, true); len(found) > 0 {
			return found
		}
	}
	return b.whyNotData(filled, b.scopeOf(filled, instance))
}

func (b *compiledBundle) scopeOf(root cue.Value, instance *Instance) scope {
	return scope{pos: b.pos, outline: b.outline, root: root, instance: instance.Values.Pos().Or(instance.Pos)}
}
