package project

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// This file tells from a bundle's syntax which inputs each object can depend on. It errs on the side of more, and gives up
// on a bundle in which one object might read another.

const objectsField = "objects"

// An objectName is an object's place below `objects`. In a contribution, an empty part stands for any.
type objectName struct{ kind, name string }

// A separable is an object that depends on nothing but the bundle's files and some of its inputs.
type separable struct {
	objectName
	// inputs holds names such as "#values.host", or "#values" for a whole input.
	inputs []string
}

// A contribution is a declaration of objects, and the names that it and the conditions around it refer to.
type contribution struct {
	objectName
	uses []string
}

type dependencies struct {
	// uses leads from a helper, an input or an input's field to the names that its declarations refer to.
	uses map[string][]string
	// entangled has the inputs whose fields may depend on each other in ways that uses does not show.
	entangled     map[string]bool
	contributions []contribution
	// members has the values of the kinds and objects, and referred whatever an identifier resolves to.
	members, referred map[ast.Node]bool
	unsure            bool
}

// separableObjects returns the objects that are written as `objects: KIND: NAME:`, sorted, or none if they may be intertwined.
func separableObjects(files []*ast.File) []separable {
	d := &dependencies{uses: map[string][]string{}, entangled: map[string]bool{}, members: map[ast.Node]bool{}, referred: map[ast.Node]bool{}}
	for _, file := range files {
		d.eachField(file.Decls, nil, d.topField)
	}
	for member := range d.members {
		d.unsure = d.unsure || d.referred[member]
	}
	if d.unsure {
		return nil
	}
	uses := map[objectName][]string{}
	for _, c := range d.contributions {
		uses[c.objectName] = append(uses[c.objectName], c.uses...)
	}
	var all []separable
	for o, own := range uses {
		if o.kind != "" && o.name != "" {
			shared := slices.Concat(uses[objectName{kind: o.kind}], uses[objectName{name: o.name}], uses[objectName{}])
			all = append(all, separable{o, d.inputsBehind(append(shared, own...))})
		}
	}
	slices.SortFunc(all, func(a, b separable) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) })
	return all
}

// eachField visits the fields among some declarations, with what the comprehensions around each refer to.
func (d *dependencies) eachField(decls []ast.Decl, around []string, visit func(field *ast.Field, around []string)) {
	for _, decl := range decls {
		switch decl := decl.(type) {
		case *ast.Package, *ast.ImportDecl, *ast.CommentGroup, *ast.Attribute:
		case *ast.LetClause:
			d.uses[decl.Ident.Name] = slices.Concat(d.uses[decl.Ident.Name], around, d.namesIn(decl.Expr))
		case *ast.Field:
			// An alias lets a value look at the objects in the field.
			_, isAliased := decl.Label.(*ast.Alias)
			d.unsure = d.unsure || isAliased || decl.Alias != nil
			visit(decl, slices.Concat(around, d.labelUses(decl)))
		case *ast.Comprehension:
			inner := slices.Clone(around)
			for _, clause := range decl.Clauses {
				inner = append(inner, d.namesIn(clause)...)
			}
			body, isStruct := decl.Value.(*ast.StructLit)
			if !isStruct || decl.Fallback != nil {
				d.unsure = true
				return
			}
			d.eachField(body.Elts, inner, visit)
		default:
			d.unsure = true // What is embedded may hold anything.
		}
	}
}

func (d *dependencies) topField(field *ast.Field, around []string) {
	name, _, err := ast.LabelName(field.Label)
	switch {
	case err != nil:
		d.unsure = true
	case name == objectsField:
		d.eachMember(field, around, d.kindField)
	default:
		d.uses[name] = slices.Concat(d.uses[name], around, d.namesIn(field.Value))
		if isInput(name) {
			d.inputFields(name, field, around)
		}
	}
}

// eachMember visits the kinds in `objects`, or the objects in a kind.
func (d *dependencies) eachMember(holder *ast.Field, around []string, visit func(*ast.Field, []string)) {
	members, isStruct := holder.Value.(*ast.StructLit)
	if !isStruct || holder.Constraint != token.ILLEGAL || len(holder.Attrs) > 0 {
		d.unsure = true
		return
	}
	d.eachField(members.Elts, around, func(field *ast.Field, around []string) {
		d.members[field.Value] = true
		if aliased, ok := field.Value.(*ast.Alias); ok {
			d.members[aliased.Expr] = true
		}
		visit(field, around)
	})
}

func (d *dependencies) kindField(kind *ast.Field, around []string) {
	d.eachMember(kind, around, func(object *ast.Field, around []string) {
		// This would add an object to each kind that exists, and so depend on the others.
		d.unsure = d.unsure || isPattern(kind) && !isPattern(object)
		name := objectName{regularName(kind), regularName(object)}
		d.contributions = append(d.contributions, contribution{name, slices.Concat(around, d.namesIn(object.Value))})
	})
}

// inputFields notes what each field in one declaration of an input refers to.
func (d *dependencies) inputFields(input string, declared *ast.Field, around []string) {
	fields, isStruct := declared.Value.(*ast.StructLit)
	if !isStruct || len(around) > 0 || len(declared.Attrs) > 0 {
		d.entangled[input] = true
		return
	}
	for _, decl := range fields.Elts {
		field, isField := decl.(*ast.Field)
		if !isField || regularName(field) == "" || field.Alias != nil {
			d.entangled[input] = true
			return
		}
		own := input + "." + regularName(field)
		for _, name := range d.namesIn(field.Value) {
			// It may be a field beside this one.
			sibling, _, _ := strings.Cut(name, ".")
			d.uses[own] = append(d.uses[own], name, input+"."+sibling)
		}
	}
}

func (d *dependencies) labelUses(field *ast.Field) []string {
	if _, _, err := ast.LabelName(field.Label); err == nil {
		return nil
	}
	return d.namesIn(field.Label)
}

// namesIn returns the identifiers that a node refers to, whatever their scope. Of an input it gives the field, if it can.
func (d *dependencies) namesIn(node ast.Node) (names []string) {
	ast.Walk(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			names = append(append(names, d.labelUses(node)...), d.namesIn(node.Value)...)
			return false
		case *ast.SelectorExpr:
			input, isIdent := node.X.(*ast.Ident)
			field, _, err := ast.LabelName(node.Sel)
			if isIdent && isInput(input.Name) && err == nil {
				names = append(names, input.Name+"."+field)
			} else {
				names = append(names, d.namesIn(node.X)...)
			}
			return false
		case *ast.Ident:
			d.unsure = d.unsure || node.Name == objectsField || node.Name == "self" || node.Name == "__self"
			d.referred[node.Node] = true
			names = append(names, node.Name)
		}
		return true
	}, nil)
	return names
}

// inputsBehind returns the inputs that some names lead to, sorted.
func (d *dependencies) inputsBehind(names []string) []string {
	reached := map[string]bool{}
	for len(names) > 0 {
		name := names[0]
		names = names[1:]
		if input, _, _ := strings.Cut(name, "."); d.entangled[input] {
			name = input
		}
		if !reached[name] {
			reached[name] = true
			names = append(names, d.uses[name]...)
		}
	}
	maps.DeleteFunc(reached, func(name string, _ bool) bool {
		input, _, _ := strings.Cut(name, ".")
		return !isInput(input)
	})
	return slices.Sorted(maps.Keys(reached))
}

func isPattern(field *ast.Field) bool {
	_, isList := field.Label.(*ast.ListLit)
	return isList
}

// regularName returns a field's name, or "" if that is computed, a pattern, aliased, hidden or a definition.
func regularName(field *ast.Field) string {
	name, isIdent, _ := ast.LabelName(field.Label) // The name is then empty.
	if _, isAliased := field.Label.(*ast.Alias); isAliased || isIdent && strings.ContainsAny(name[:1], "_#") {
		return ""
	}
	return name
}

// leaveOut edits the declarations of a bundle with separable objects so that CUE does not evaluate some of those.
// It reports whether that leaves nothing. Keys lead to the declarations.
func leaveOut(decls []ast.Decl, keys []string, unwanted map[objectName]bool) (isEmpty bool) {
	isEmpty = true
	for _, decl := range decls {
		if comprehension, ok := decl.(*ast.Comprehension); ok {
			leaveOut(comprehension.Value.(*ast.StructLit).Elts, keys, unwanted)
		}
		field, isField := decl.(*ast.Field)
		if !isField || !isUnwanted(field, keys, unwanted) {
			isEmpty = false
			continue
		}
		// It becomes a pattern that matches nothing. Deleting it could leave an import or a let unused, which is an error.
		field.Label = ast.NewList(ast.NewString("\x00"))
		field.Constraint = token.ILLEGAL
	}
	return isEmpty
}

func isUnwanted(field *ast.Field, keys []string, unwanted map[objectName]bool) bool {
	name := regularName(field)
	switch {
	case name == "", len(keys) == 0 && name != objectsField:
		return false
	case len(keys) == 2:
		return unwanted[objectName{keys[1], name}]
	}
	return leaveOut(field.Value.(*ast.StructLit).Elts, append(keys, name), unwanted)
}
