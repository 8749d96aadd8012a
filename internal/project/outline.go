package project

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// outline records where each field is first spelled out. CUE places a struct
// at its last conjunct, which is often a pattern that many structs share.
type outline struct {
	pos    token.Pos
	fields map[string]*outline
}

func outlineOf(files []*ast.File) *outline {
	o := &outline{}
	for _, file := range files {
		for _, decl := range file.Decls {
			o.add(decl)
		}
	}
	return o
}

func (o *outline) add(node ast.Node) {
	switch node := node.(type) {
	case *ast.Field:
		name, _, err := ast.LabelName(node.Label)
		if err != nil {
			return // a pattern, or a computed name
		}
		if o.fields == nil {
			o.fields = map[string]*outline{}
		}
		if o.fields[name] == nil {
			o.fields[name] = &outline{pos: node.Pos()}
		}
		o.fields[name].add(node.Value)
	case *ast.StructLit:
		for _, decl := range node.Elts {
			o.add(decl)
		}
	case *ast.EmbedDecl:
		o.add(node.Expr)
	case *ast.BinaryExpr:
		if node.Op == token.AND {
			o.add(node.X)
			o.add(node.Y)
		}
	}
}

// field returns nil for a field that is not spelled out.
func (o *outline) field(name string) *outline {
	if o == nil {
		return nil
	}
	return o.fields[name]
}
