package project

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// dependencies tells from a package's syntax what each object or environment can depend on. It errs on the side of more,
// and gives up on a package in which one of those might read another.
type dependencies struct {
	// root is the top-level field whose members are told apart.
	root string
	// uses leads from a helper, an input or an input's field to the names that its declarations refer to.
	uses map[string][]string
	// entangled has the inputs whose fields may depend on each other in ways that uses does not show.
	entangled map[string]bool
	// objects has what the declarations of each object, and the conditions around them, refer to.
	objects map[objectName][]string
	// kinds has all that the declarations of each kind refer to. Those of computed kinds and of patterns are under "".
	kinds map[string][]string
	// addsToKinds says that a pattern adds an object to each kind that exists, so that no kind can do without its own.
	addsToKinds bool
	// members has the values of the fields that eachMember has visited, and referred whatever an identifier resolves to.
	members, referred map[ast.Node]bool
	unsure            bool
}

func newDependencies(root string) *dependencies {
	return &dependencies{
		root: root, uses: map[string][]string{}, entangled: map[string]bool{},
		objects: map[objectName][]string{}, kinds: map[string][]string{},
		members: map[ast.Node]bool{}, referred: map[ast.Node]bool{},
	}
}

// read goes through a package, and visits the fields of the root. It reports whether none of those can read another.
func (d *dependencies) read(files []*ast.File, member visitor) (areApart bool) {
	for _, file := range files {
		d.eachField(file.Decls, nil, func(field *ast.Field, around []string) { d.topField(field, around, member) })
	}
	for member := range d.members {
		d.unsure = d.unsure || d.referred[member]
	}
	return !d.unsure
}

// A visitor is given a field, and what its label and the comprehensions around it refer to.
type visitor func(field *ast.Field, around []string)

// eachField visits the fields among some declarations, and those in their comprehensions.
func (d *dependencies) eachField(decls []ast.Decl, around []string, visit visitor) {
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
				// Whether `try` yields any field depends on the references in all of them.
				_, isTry := clause.(*ast.TryClause)
				d.unsure = d.unsure || isTry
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

func (d *dependencies) topField(field *ast.Field, around []string, member visitor) {
	name, _, err := ast.LabelName(field.Label)
	switch {
	case err != nil:
		d.unsure = true
	case name == d.root:
		d.eachMember(field, around, member)
	default:
		d.uses[name] = slices.Concat(d.uses[name], around, d.namesIn(field.Value))
		if isInput(name) {
			d.inputFields(name, field, around)
		}
	}
}

// eachMember visits the fields of the root, or the objects in a kind.
func (d *dependencies) eachMember(holder *ast.Field, around []string, visit visitor) {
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
			d.unsure = d.unsure || node.Name == d.root || node.Name == "self" || node.Name == "__self"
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

// regularName returns a field's name, or "" if that is computed, a pattern, aliased, hidden or a definition.
func regularName(field *ast.Field) string {
	name, isIdent, _ := ast.LabelName(field.Label) // The name is then empty.
	if _, isAliased := field.Label.(*ast.Alias); isAliased || isIdent && strings.ContainsAny(name[:1], "_#") {
		return ""
	}
	return name
}
