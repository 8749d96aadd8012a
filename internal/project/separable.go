package project

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

const objectsField = "objects"

// An objectName is an object's place below `objects`. An empty part stands for any.
type objectName struct{ kind, name string }

// keys lead from a bundle's output to the object, or to all of its kind.
func (o objectName) keys() []string {
	if o.name == "" {
		return []string{objectsField, o.kind}
	}
	return []string{objectsField, o.kind, o.name}
}

// A separable is an object, or all the objects of a kind, that depends on nothing but the bundle's files and some of its inputs.
type separable struct {
	objectName
	// inputs holds names such as "#values.host", or "#values" for a whole input.
	inputs []string
}

// separableObjects returns the objects that are written as `objects: KIND: NAME:`, and the kinds whose objects have
// computed names. They are sorted, and there are none if they may be intertwined.
// It also reports whether #values is written as plain fields, so that it allows the same keys whatever the inputs are.
func separableObjects(files []*ast.File) (all []separable, hasFixedKeys bool) {
	d := newDependencies(objectsField)
	if !d.read(files, d.kindField) {
		return nil, false
	}
	isSplit := map[string]bool{}
	for o, own := range d.objects {
		if o.kind != "" && o.name != "" && !d.addsToKinds {
			shared := slices.Concat(d.objects[objectName{kind: o.kind}], d.objects[objectName{name: o.name}], d.objects[objectName{}])
			all = append(all, separable{o, d.inputsBehind(append(shared, own...))})
			isSplit[o.kind] = true
		}
	}
	for kind, own := range d.kinds {
		if kind != "" && !isSplit[kind] {
			all = append(all, separable{objectName{kind: kind}, d.inputsBehind(slices.Concat(d.kinds[""], own))})
		}
	}
	slices.SortFunc(all, func(a, b separable) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	return all, !d.entangled[valuesInput]
}

func (d *dependencies) kindField(kind *ast.Field, around []string) {
	d.kinds[regularName(kind)] = append(d.kinds[regularName(kind)], around...)
	d.eachMember(kind, around, func(object *ast.Field, around []string) {
		d.addsToKinds = d.addsToKinds || isPattern(kind) && !isPattern(object)
		o := objectName{regularName(kind), regularName(object)}
		uses := slices.Concat(around, d.namesIn(object.Value))
		d.objects[o] = append(d.objects[o], uses...)
		d.kinds[o.kind] = append(d.kinds[o.kind], uses...)
	})
}

func isPattern(field *ast.Field) bool {
	_, isList := field.Label.(*ast.ListLit)
	return isList
}

// leaveOut takes some separable objects out of the declarations at keys, so that CUE does not evaluate them.
func leaveOut(decls []ast.Decl, keys []string, unwanted map[objectName]bool) []ast.Decl {
	return slices.DeleteFunc(decls, func(decl ast.Decl) bool {
		if comprehension, ok := decl.(*ast.Comprehension); ok {
			body := comprehension.Value.(*ast.StructLit)
			body.Elts = leaveOut(body.Elts, keys, unwanted)
		}
		field, isField := decl.(*ast.Field)
		if !isField {
			return false
		}
		name := regularName(field)
		switch {
		case name == "", len(keys) == 0 && name != objectsField:
			return false
		case len(keys) == 0, len(keys) == 1 && !unwanted[objectName{kind: name}]:
			members := field.Value.(*ast.StructLit)
			hadMembers := len(members.Elts) > 0
			members.Elts = leaveOut(members.Elts, append(keys, name), unwanted)
			return hadMembers && len(members.Elts) == 0
		case len(keys) == 2 && !unwanted[objectName{keys[1], name}]:
			return false
		case usesImportOrLet(field):
			// Those must stay in use, so the field becomes a pattern that matches nothing.
			field.Label = ast.NewList(ast.NewString("\x00"))
			field.Constraint = token.ILLEGAL
			return false
		}
		return true
	})
}

func usesImportOrLet(field *ast.Field) (uses bool) {
	ast.Walk(field.Value, nil, func(node ast.Node) {
		if ident, ok := node.(*ast.Ident); ok {
			switch ident.Node.(type) {
			case *ast.ImportSpec, *ast.LetClause:
				uses = true
			}
		}
	})
	return uses
}
