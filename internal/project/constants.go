package project

import (
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"sluice.dev/sluice/internal/doc"
)

// constants remembers the data of a bundle's structs and lists that are written out with no reference in them.
// They are most of a bundle, and copying a struct out of CUE costs more than evaluating it, as CUE sorts its fields.
type constants struct {
	// written has each one's expression, and the field that it is the value of.
	written map[ast.Node]bool
	copied  sync.Map // constantKey to constant
}

// A constantKey holds all that decides the positions in a constant.
type constantKey struct {
	source  ast.Node
	spelled *outline
	pos     doc.Pos
}

type constant struct {
	value cue.Value
	data  *doc.Node
}

func constantsIn(files []*ast.File) *constants {
	c := &constants{written: map[ast.Node]bool{}}
	for _, file := range files {
		ast.Walk(file, nil, func(node ast.Node) {
			if c.isConstant(node) {
				c.written[node] = true
			}
		})
	}
	return c
}

// isConstant is asked of a node's children first.
func (c *constants) isConstant(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.BasicLit:
		return true
	case *ast.Field:
		_, _, err := ast.LabelName(node.Label)
		return err == nil && c.written[node.Value]
	case *ast.StructLit:
		return !slices.ContainsFunc(node.Elts, func(decl ast.Decl) bool { return !c.written[decl] })
	case *ast.ListLit:
		return !slices.ContainsFunc(node.Elts, func(item ast.Expr) bool { return !c.written[item] })
	}
	return false
}

// data returns what read does, from an earlier evaluation if v is a constant that nothing has added to.
func (c *constants) data(v cue.Value, spelled *outline, pos doc.Pos, read func() (*doc.Node, bool)) (*doc.Node, bool) {
	if c == nil {
		return read()
	}
	key := constantKey{v.Source(), spelled, pos} // A value with several parts has no source.
	if !c.written[key.source] {
		return read()
	}
	earlier, found := c.copied.Load(key)
	if found && v.Equals(earlier.(constant).value) {
		return earlier.(constant).data, true
	}
	data, ok := read()
	if ok && !found {
		c.copied.Store(key, constant{v, data})
	}
	return data, ok
}
