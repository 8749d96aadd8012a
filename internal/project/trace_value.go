package project

import (
	"iter"
	"slices"

	"cuelang.org/go/cue"

	"sluice.dev/sluice/internal/doc"
)

const dataKinds = cue.NullKind | cue.BoolKind | cue.NumberKind | cue.StringKind | cue.BytesKind | cue.StructKind | cue.ListKind

// A located value remembers the structs on the way to it, outermost first. CUE has no way back up.
type located struct {
	cue.Value
	scopes []cue.Value
}

// with returns other, which is found where v is.
func (v located) with(other cue.Value) located { return located{other, v.scopes} }

func (v located) inner(child cue.Value) located {
	return located{child, append(slices.Clip(v.scopes), v.Value)}
}

// Expr is [cue.Value.Expr], which evaluates each conjunct on its own and can
// panic on a struct with patterns. The trace then ends at that value.
func (v located) Expr() (op cue.Op, args []cue.Value) {
	defer func() {
		if recover() != nil {
			op = cue.NoOp
			args = nil
		}
	}()
	return v.Value.Expr()
}

// settled returns v with its default taken. Only a disjunction needs that.
func (v located) settled() cue.Value {
	if v.Kind() != cue.BottomKind {
		return v.Value
	}
	value, _ := v.Default()
	return value
}

func (v located) isComposite() bool {
	return v.Exists() && v.settled().Kind()&(cue.StructKind|cue.ListKind) != 0
}

func (v located) isData() bool {
	return v.Exists() && v.settled().Kind()&dataKinds != 0
}

// children yields the regular fields of a struct, or the items of a list.
func (v located) children() iter.Seq2[doc.Step, located] {
	return func(yield func(doc.Step, located) bool) {
		for selector, child := range v.members() {
			if !yield(stepOf(selector), child) {
				return
			}
		}
	}
}

func (v located) members(options ...cue.Option) iter.Seq2[cue.Selector, located] {
	return func(yield func(cue.Selector, located) bool) {
		if !v.isComposite() {
			return
		}
		members, err := v.settled().Fields(options...)
		if items, notList := v.settled().List(); notList == nil {
			members = &items
			err = nil
		}
		for err == nil && members.Next() {
			if !yield(members.Selector(), v.inner(members.Value())) {
				return
			}
		}
	}
}

// child returns any field or item by its selector, also a hidden field of another package.
func (v located) child(selector string) located {
	for found, child := range v.members(cue.Hidden(true), cue.Definitions(true)) {
		if found.String() == selector {
			return child
		}
	}
	return located{}
}

// pick returns the child that the evaluated operand of a selector or an index names.
func (v located) pick(operand cue.Value) located {
	if index, err := operand.Int64(); err == nil {
		return v.follow(doc.Path{}.Index(int(index)))
	}
	name, _ := operand.String() // Any other operand names no child.
	return v.field(name)
}

// field is [located.child] that also finds a name which a selector would quote.
func (v located) field(name string) located {
	if child := v.child(name); child.Exists() {
		return child
	}
	return v.follow(doc.Path{}.Key(name))
}

func (v located) follow(path doc.Path) located {
	for _, step := range path {
		var next located
		for found, child := range v.children() {
			if found == step || step.Kind == doc.ByMatch && child.has(step.Key, step.Value) {
				next = child
				break
			}
		}
		v = next
	}
	return v
}

func (v located) has(key, value string) bool {
	text, err := v.settled().LookupPath(cue.MakePath(cue.Str(key))).String()
	return err == nil && text == value
}

func stepOf(selector cue.Selector) doc.Step {
	switch selector.LabelType() {
	case cue.IndexLabel:
		return doc.Step{Kind: doc.ByIndex, Index: selector.Index()}
	case cue.StringLabel:
		return doc.Step{Key: selector.Unquoted()}
	default:
		return doc.Step{Key: selector.String()}
	}
}

// conjuncts returns the declarations, or the operands of &, that were unified to give v.
func conjuncts(v located) []located {
	op, args := v.Expr()
	if op != cue.AndOp {
		return []located{v}
	}
	parts := make([]located, len(args))
	for i, arg := range args {
		parts[i] = v.with(arg)
	}
	return parts
}

// deciding returns the conjunct that gave v its value: one that is concrete, or else one with that default.
func deciding(v located) located {
	parts := conjuncts(v)
	for _, decides := range []func(located) bool{
		func(part located) bool { return part.Kind() != cue.BottomKind && part.IsConcrete() },
		func(part located) bool { return part.isData() && part.settled().Equals(v.settled()) },
	} {
		if i := slices.IndexFunc(parts, decides); i >= 0 {
			return parts[i]
		}
	}
	return v
}
