package project

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice/internal/doc"
)

// Helpers can refer to each other in more ways than anybody would read.
const (
	maxTraceDepth   = 12
	maxTracedInputs = 500
)

// A walk follows the references in one evaluated package.
type walk struct {
	*cuePackage
	root cue.Value
	// filledBy maps syntax to the bundle's inputs that it gave their value. A value keeps
	// its syntax wherever it is passed, also through lists and comprehensions.
	filledBy map[ast.Node][]filledInput
	// supplied describes an input that the environment supplies. It is nil outside a bundle.
	supplied func(doc.Path) (Input, bool)

	// open holds the declarations that are being followed, outermost first.
	open   []ast.Node
	traced int
}

type filledInput struct {
	path  doc.Path
	value located
}

// index fills filledBy.
func (w *walk) index(path doc.Path, v located) {
	parts := conjuncts(v)
	if !v.isComposite() {
		parts = []located{deciding(v)}
	}
	for _, part := range parts {
		if source := part.Source(); source != nil {
			w.filledBy[source] = append(w.filledBy[source], filledInput{path, v})
		}
	}
	for step, child := range v.children() {
		w.index(append(slices.Clip(path), step), child)
	}
}

func (w *walk) top() located { return located{Value: w.root} }

func (w *walk) trace(path doc.Path) Trace {
	v := w.top().follow(path)
	if !v.Exists() {
		return Trace{}
	}
	trace := Trace{Inputs: w.behind(v)}
	if v.isComposite() {
		return trace // Its node has the line that spells it out.
	}
	if source := w.writer(v, path); source != nil {
		trace.Pos = w.at(source)
		trace.Inputs = distinct(append(trace.Inputs, w.conditions(source, v)...))
	}
	return trace
}

// writer returns the declaration that put the scalar v at path. For an
// input that was passed through whole, that is the nearest one around it.
func (w *walk) writer(v located, path doc.Path) ast.Node {
	isOwn := func(source ast.Node) bool { return w.filledBy[source] == nil && w.at(source).Known() }
	if source := deciding(v).Source(); isOwn(source) {
		return source
	}
	for i, outer := range slices.Backward(v.scopes) {
		for _, part := range conjuncts(located{Value: outer}) {
			if isOwn(part.Source()) && part.follow(path[i:]).isData() {
				return part.Source()
			}
		}
	}
	return nil
}

// traceLabel traces the key of the field at path, if that is computed.
func (w *walk) traceLabel(path doc.Path) Trace {
	v := w.top().follow(path)
	for _, part := range append(conjuncts(v), v) {
		if field, ok := part.Source().(*ast.Field); ok {
			switch field.Label.(type) {
			case *ast.ParenExpr, *ast.Interpolation:
				return Trace{Pos: w.at(field), Inputs: w.spelled(field.Label, v)}
			}
		}
	}
	return Trace{}
}

// at is [module.position] for any file, as the line that decides may well be in a shared package.
func (w *walk) at(node ast.Node) doc.Pos {
	if node == nil || !node.Pos().IsValid() || node.Pos().Filename() == "" {
		return doc.Pos{}
	}
	return doc.Pos{File: w.fileName(node.Pos().Filename()), Line: node.Pos().Line()}
}

// behind returns what v was made from. For a struct or a list, that is the bundle's inputs alone.
func (w *walk) behind(v located) []Input {
	if v.isComposite() {
		var inputs []Input
		for _, child := range v.children() {
			inputs = append(inputs, withoutHelpers(w.behind(child))...)
		}
		return distinct(inputs)
	}
	part := deciding(v)
	for _, filled := range w.filledBy[part.Source()] {
		if w.dataOf(filled.value).Equal(w.dataOf(v)) {
			return []Input{w.input(filled.path, filled.value)}
		}
	}
	return w.operands(part)
}

// operands returns the named values in the expression v.
func (w *walk) operands(v located) []Input {
	switch expr := expression(v.Source()).(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		return distinct(append(w.referenced(expr, v), w.subscripts(v)...))
	case *ast.BinaryExpr:
		if expr.Op == token.OR { // Expr leaves out a default that another alternative covers.
			return w.spelled(defaultOf(expr), v)
		}
	case *ast.ListLit, *ast.StructLit:
		if v.isComposite() {
			return w.behind(v)
		}
	}
	var inputs []Input
	if op, args := v.Expr(); op != cue.NoOp {
		for _, arg := range args {
			inputs = append(inputs, w.operands(v.with(arg))...)
		}
	}
	return distinct(inputs)
}

// referenced returns what the reference v, which is spelled expr, leads to.
func (w *walk) referenced(expr ast.Node, v located) []Input {
	if !v.isData() {
		return nil // a type, or a builtin function
	}
	head, _ := chain(expr)
	if root, path := v.ReferencePath(); len(path.Selectors()) > 0 && !isLocal(head) {
		target := v.with(root)
		for _, selector := range path.Selectors() {
			target = target.child(selector.String())
		}
		if input := inputPath(path); input != nil && w.supplied != nil && target.Exists() {
			return []Input{w.input(input, target)}
		} else if target.Exists() {
			return w.helper(spelling(expr), target)
		}
	}
	// CUE gives no path for a let, for a comprehension's variable, or for a part of an expression.
	if op, args := v.Expr(); op == cue.SelectorOp || op == cue.IndexOp {
		if picked := v.with(args[0]).pick(args[1]); picked.Exists() {
			if inputs := w.behind(picked); len(inputs) > 0 {
				return inputs
			}
		}
	}
	inputs := w.spelled(expr, v)
	if len(inputs) == 1 && inputs[0].Kind != Helper {
		return []Input{w.narrowed(inputs[0], v)}
	}
	if _, whole := expr.(*ast.Ident); whole && len(inputs) == 1 && inputs[0].Value == nil {
		inputs[0].Value = w.dataOf(v)
	}
	return inputs
}

// narrowed returns the entry of an input that a comprehension's variable v stands for, if only one can be it.
func (w *walk) narrowed(whole Input, v located) Input {
	value := w.dataOf(v)
	var paths []doc.Path
	path, _ := doc.ParsePath(whole.Name) // It was printed from a path.
	for _, field := range whole.Value.Fields() {
		if field.Value.Equal(value) || field.Key == value.Str() {
			paths = append(paths, path.Key(field.Key))
		}
	}
	for i, item := range whole.Value.Items() {
		if item.Equal(value) {
			paths = append(paths, path.Index(i))
		}
	}
	if len(paths) != 1 {
		return whole
	}
	return w.input(paths[0], w.top().child(path[0].Key).follow(paths[0][1:]))
}

// subscripts returns what picks an entry on the way to v, as #values.size does in _sizes[#values.size].cpu.
func (w *walk) subscripts(v located) []Input {
	switch op, args := v.Expr(); op {
	case cue.IndexOp:
		return append(w.subscripts(v.with(args[0])), w.operands(v.with(args[1]))...)
	case cue.SelectorOp:
		if _, selects := expression(v.Source()).(*ast.SelectorExpr); selects {
			return w.subscripts(v.with(args[0]))
		}
	}
	return nil
}

// input describes one of the bundle's inputs.
func (w *walk) input(path doc.Path, v located) Input {
	input, supplied := w.supplied(path)
	if !supplied {
		source := deciding(v).Source()
		input = Input{Kind: DefaultValue, Pos: w.at(source)}
		if !v.isComposite() {
			input.Inputs, _ = w.within(source, func() []Input { return w.operands(deciding(v)) })
		}
	}
	input.Name = path.String()
	input.Value = w.dataOf(v)
	return input
}

// helper describes a field that is not an input. One that only passes an input on is left out.
func (w *walk) helper(name string, v located) []Input {
	source := deciding(v).Source()
	if w.filledBy[source] != nil {
		return w.behind(v)
	}
	inputs, entered := w.within(source, func() []Input { return append(w.behind(v), w.conditions(source, v)...) })
	if !entered {
		return nil
	}
	return []Input{{Name: name, Kind: Helper, Value: w.dataOf(v), Pos: w.at(source), Inputs: distinct(inputs)}}
}

// within follows a declaration, unless that would go in a circle or too far.
func (w *walk) within(declaration ast.Node, follow func() []Input) (inputs []Input, entered bool) {
	w.traced++
	if w.traced > maxTracedInputs || len(w.open) >= maxTraceDepth || slices.Contains(w.open, declaration) {
		return nil, false
	}
	w.open = append(w.open, declaration)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	return follow(), true
}

func (w *walk) dataOf(v located) *doc.Node {
	node, _ := w.data(v.Value, nil, doc.Pos{}) // What is not data has no value to show.
	return node
}

// inputPath returns path if it lies in one of a bundle's inputs, and otherwise nil.
func inputPath(path cue.Path) doc.Path {
	selectors := path.Selectors()
	if !isInput(selectors[0].String()) {
		return nil
	}
	var steps doc.Path
	for _, selector := range selectors {
		steps = append(steps, stepOf(selector))
	}
	return steps
}

func withoutHelpers(inputs []Input) []Input {
	var kept []Input
	for _, input := range inputs {
		if input.Kind == Helper {
			kept = append(kept, withoutHelpers(input.Inputs)...)
		} else {
			kept = append(kept, input)
		}
	}
	return kept
}

func distinct(inputs []Input) []Input {
	var kept []Input
	for _, input := range inputs {
		if !slices.ContainsFunc(kept, func(other Input) bool { return other.Name == input.Name && other.Pos == input.Pos }) {
			kept = append(kept, input)
		}
	}
	return kept
}
