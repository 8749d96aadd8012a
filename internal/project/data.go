package project

import (
	"encoding/base64"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice/internal/doc"
)

// position converts pos, and gives the zero Pos for one in a shared package.
func (m *module) position(pos token.Pos) doc.Pos {
	if !pos.IsValid() {
		return doc.Pos{}
	}
	name := m.fileName(pos.File().Name())
	if name == "" || m.isShared(name) {
		return doc.Pos{}
	}
	return doc.Pos{File: name, Line: pos.Line()}
}

// place returns where v was written.
func (m *module) place(v cue.Value, spelled *outline, parent doc.Pos) doc.Pos {
	if spelled != nil && v.Kind()&(cue.NullKind|cue.BoolKind|cue.NumberKind|cue.StringKind|cue.BytesKind) == 0 {
		if v.Kind() != cue.BottomKind || spelled.fields != nil {
			return m.position(spelled.pos).Or(parent)
		}
	}
	return m.position(v.Pos()).Or(parent)
}

// data copies v, which was written at pos, into nodes. It gives up at the first
// value that is an error or is not concrete: [cuePackage.whyNotData] says why.
func (pkg *cuePackage) data(v cue.Value, spelled *outline, pos doc.Pos) (*doc.Node, bool) {
	kind := v.Kind()
	if kind == cue.BottomKind {
		v, _ = v.Default()
		kind = v.Kind()
	}
	switch kind {
	case cue.StructKind:
		return pkg.constants.data(v, spelled, pos, func() (*doc.Node, bool) { return pkg.structData(v, spelled, pos) })
	case cue.ListKind:
		return pkg.constants.data(v, spelled, pos, func() (*doc.Node, bool) { return pkg.listData(v, pos) })
	default:
		node, err := scalar(v, kind)
		return node.At(pos), err == nil && node != nil
	}
}

func (pkg *cuePackage) structData(v cue.Value, spelled *outline, pos doc.Pos) (*doc.Node, bool) {
	iter, err := v.Fields()
	if err != nil {
		return nil, false
	}
	fields := make([]doc.Field, 0, 4)
	for iter.Next() {
		key, value := iter.Selector().Unquoted(), iter.Value()
		below := spelled.field(key)
		node, ok := pkg.data(value, below, pkg.place(value, below, pos))
		if !ok {
			return nil, false
		}
		fields = append(fields, doc.F(key, node))
	}
	return doc.Map(fields...).At(pos), true
}

func (pkg *cuePackage) listData(v cue.Value, pos doc.Pos) (*doc.Node, bool) {
	iter, err := v.List()
	if err != nil {
		return nil, false
	}
	var items []*doc.Node
	for iter.Next() {
		node, ok := pkg.data(iter.Value(), nil, pkg.place(iter.Value(), nil, pos))
		if !ok {
			return nil, false
		}
		items = append(items, node)
	}
	return doc.List(items...).At(pos), true
}

// scalar returns nil for a value that is not a concrete scalar.
func scalar(v cue.Value, kind cue.Kind) (*doc.Node, error) {
	switch kind {
	case cue.StringKind:
		s, err := v.String()
		return doc.String(s), err
	case cue.IntKind:
		i, err := v.Int64()
		return doc.Int(i), err
	case cue.BoolKind:
		b, err := v.Bool()
		return doc.Bool(b), err
	case cue.FloatKind, cue.NumberKind:
		f, err := v.Float64()
		if err != nil {
			return nil, err
		}
		return doc.Float(f), nil
	case cue.BytesKind:
		b, err := v.Bytes()
		return doc.String(base64.StdEncoding.EncodeToString(b)), err
	case cue.NullKind:
		return doc.Null(), nil
	default:
		return nil, v.Err()
	}
}

// syntax is the reverse of [cuePackage.data]. An input goes into a bundle as plain
// data, so the environment's own defaults and closedness stay behind.
func syntax(node *doc.Node, at func(doc.Pos) token.Pos) ast.Expr {
	pos := at(node.Pos())
	switch node.Kind() {
	case doc.MapKind, doc.Absent:
		lit := &ast.StructLit{Lbrace: pos}
		for _, field := range node.Fields() {
			label := ast.NewString(field.Key)
			label.ValuePos = at(field.Value.Pos())
			lit.Elts = append(lit.Elts, &ast.Field{Label: label, Value: syntax(field.Value, at)})
		}
		return lit
	case doc.ListKind:
		lit := &ast.ListLit{Lbrack: pos}
		for _, item := range node.Items() {
			lit.Elts = append(lit.Elts, syntax(item, at))
		}
		return lit
	default:
		lit := literal(node)
		lit.ValuePos = pos
		if digits, negative := strings.CutPrefix(lit.Value, "-"); negative {
			lit.Value = digits
			return &ast.UnaryExpr{OpPos: pos, Op: token.SUB, X: lit}
		}
		return lit
	}
}

func literal(node *doc.Node) *ast.BasicLit {
	switch node.Kind() {
	case doc.StringKind:
		return ast.NewString(node.Str())
	case doc.BoolKind:
		return ast.NewBool(node.IsTrue())
	case doc.IntKind:
		return ast.NewLit(token.INT, strconv.FormatInt(node.IntOr(0), 10))
	case doc.FloatKind:
		return ast.NewLit(token.FLOAT, node.String())
	default:
		return ast.NewNull()
	}
}

func nowhere(doc.Pos) token.Pos { return token.NoPos }

// tokenPos returns a CUE position that reads back as pos, so a value that a
// bundle passes through whole still points at the environment.
func (p *Project) tokenPos(pos doc.Pos) token.Pos {
	if pos.Line < 1 {
		return token.NoPos
	}
	table, ok := p.lineTables.Load(pos.File)
	if !ok || table.(*token.File).Size() < pos.Line {
		// A stand-in for the file, with one byte per line and room to spare.
		offsets := make([]int, 2*pos.Line)
		for i := range offsets {
			offsets[i] = i
		}
		file := token.NewFile(pos.File, -1, len(offsets))
		file.SetLines(offsets)
		p.lineTables.Store(pos.File, file)
		table = file
	}
	return table.(*token.File).Pos(pos.Line-1, token.NoRelPos)
}
