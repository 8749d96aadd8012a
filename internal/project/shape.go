package project

import (
	"maps"
	"slices"
	"sync"

	"cuelang.org/go/cue"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
)

// schemas holds the shapes of cue/schema's definitions.
var schemas = sync.OnceValue(func() (s struct{ environment, cluster, checks, bundle, name *shape }) {
	pkg := mustCompileBuiltin("cue/schema")
	definition := func(name string) *shape { return shapeOf(pkg.module, pkg.value.LookupPath(cue.ParsePath(name))) }
	s.environment = definition("#Environment")
	s.cluster = definition("#Cluster")
	s.checks = definition("#Checks")
	s.bundle = definition("#Bundle")
	s.name = definition("#Name")
	return s
})

// A shape is a CUE schema taken apart, so that data can be held to it one field
// at a time and each mistake told once. CUE itself judges every scalar.
type shape struct {
	module *module
	value  cue.Value
	kinds  cue.Kind
	// parts is lazy because a schema may be recursive.
	parts    func() *parts
	verdicts memo.Value[string, string] // a scalar's JSON to what is wrong with it
}

type parts struct {
	// branches holds the alternatives of a disjunction.
	branches []*shape
	fields   map[string]*shape
	required []string
	patterns []pattern
	// open says that a struct takes any field.
	open bool
	item *shape
}

type pattern struct{ key, value *shape }

func shapeOf(m *module, v cue.Value) *shape {
	s := &shape{module: m, value: v, kinds: v.IncompleteKind()}
	if s.kinds == cue.BottomKind {
		s.kinds = cue.TopKind // it depends on something that is not filled yet
	}
	s.parts = sync.OnceValue(s.takeApart)
	return s
}

func (s *shape) takeApart() *parts {
	p := &parts{fields: map[string]*shape{}}
	v := s.value
	switch op, args := v.Eval().Expr(); {
	case op == cue.OrOp:
		for _, arg := range args {
			p.branches = append(p.branches, shapeOf(s.module, arg))
		}
		return p
	case op == cue.NoOp && len(args) == 1:
		v = args[0] // without a default that the rest covers
	}
	if s.kinds == cue.ListKind {
		if item := v.LookupPath(cue.MakePath(cue.AnyIndex)); item.Exists() {
			p.item = shapeOf(s.module, item)
		}
		return p
	}
	fields, err := v.Fields(cue.Optional(true), cue.Patterns(true), cue.Definitions(true))
	if err != nil {
		p.open = true
		return p
	}
	for fields.Next() {
		switch selector := fields.Selector(); {
		case selector.ConstraintType() == cue.PatternConstraint:
			p.patterns = append(p.patterns, pattern{shapeOf(s.module, selector.Pattern()), shapeOf(s.module, fields.Value())})
		case selector.LabelType() == cue.StringLabel:
			p.fields[selector.Unquoted()] = shapeOf(s.module, fields.Value())
			if selector.ConstraintType() == cue.RequiredConstraint {
				p.required = append(p.required, selector.Unquoted())
			}
		}
	}
	p.open = len(p.patterns) == 0 && (s.kinds == cue.TopKind && len(p.fields) == 0 || v.Allows(cue.Str("any other field")))
	return p
}

// field returns the shape of a struct's field. An open struct allows a field
// that has none.
func (p *parts) field(key string) (s *shape, allowed bool) {
	if s := p.fields[key]; s != nil {
		return s, true
	}
	for _, pattern := range p.patterns {
		if pattern.key.refuses(doc.String(key)) == "" {
			return pattern.value, true
		}
	}
	return nil, p.open || len(p.branches) > 0
}

func (p *parts) names() []string { return slices.Sorted(maps.Keys(p.fields)) }

// declared returns the part of node that the shape has fields for.
func (s *shape) declared(node *doc.Node) *doc.Node {
	if s == nil || node.Kind() != doc.MapKind {
		return node
	}
	var fields []doc.Field
	for _, field := range node.Fields() {
		if below, allowed := s.parts().field(field.Key); allowed {
			fields = append(fields, doc.F(field.Key, below.declared(field.Value)))
		}
	}
	return doc.Map(fields...).At(node.Pos())
}

// offersChoice reports whether a struct in node may meet alternative shapes, or
// a field that depends on other values, whose shape is not known.
func (s *shape) offersChoice(node *doc.Node) bool {
	if s == nil || node.Kind() != doc.MapKind && node.Kind() != doc.ListKind {
		return false
	}
	p := s.parts()
	return len(p.branches) > 0 || slices.ContainsFunc(node.Items(), p.item.offersChoice) ||
		slices.ContainsFunc(node.Fields(), func(field doc.Field) bool {
			below, allowed := p.field(field.Key)
			return !allowed || below.offersChoice(field.Value)
		})
}

// declaresScalars reports whether node is a struct of scalars, each in a field that the shape names.
func (s *shape) declaresScalars(node *doc.Node) bool {
	return !slices.ContainsFunc(node.Fields(), func(field doc.Field) bool {
		return s.parts().fields[field.Key] == nil || field.Value.Kind() == doc.MapKind || field.Value.Kind() == doc.ListKind
	})
}

// choices returns the strings of an enumeration, and nil for any other shape.
func (s *shape) choices() []string {
	if s.kinds != cue.StringKind {
		return nil
	}
	if s.value.IsConcrete() {
		text, _ := s.value.String() // a concrete string cannot fail
		return []string{text}
	}
	var all []string
	for _, branch := range s.parts().branches {
		some := branch.choices()
		if some == nil {
			return nil
		}
		all = append(all, some...)
	}
	return all
}
