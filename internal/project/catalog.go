package project

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"sluice.dev/sluice"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/watchdog"
	"sluice.dev/sluice/internal/yamlio"
)

// A BundleInfo describes a bundle to someone who might use it. Its JSON form is public.
type BundleInfo struct {
	Name    string `json:"name"`
	Builtin bool   `json:"builtin"`
	// Description is the first sentence of the package's comment.
	Description string      `json:"description,omitempty"`
	Values      []ValueInfo `json:"values,omitzero"`
}

// A ValueInfo is one field of a bundle's #values.
type ValueInfo struct {
	// Path has * for any key of a struct, and [] for any item of a list.
	Path string `json:"path"`
	// Type is CUE, or "struct" or "list" if the values that follow describe it.
	Type    string          `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
	// Required says that it must be stated wherever its parent is there.
	Required bool `json:"required"`
	// Optional says that it is absent, with all below it, unless it is stated.
	Optional bool   `json:"optional"`
	Comment  string `json:"comment,omitempty"`
}

// ListBundles returns what `use` can name, sorted and without values. Root is a project's folder, or empty.
// It evaluates nothing, so it works in a project that is broken.
func ListBundles(root string) []BundleInfo {
	var all []BundleInfo
	add := func(fsys fs.FS, builtin bool) {
		for _, name := range bundleNames(fsys) {
			if !slices.ContainsFunc(all, func(b BundleInfo) bool { return b.Name == name }) {
				all = append(all, BundleInfo{Name: name, Builtin: builtin, Description: bundleDescription(fsys, name)})
			}
		}
	}
	if root != "" {
		add(confinedFS(root), false)
	}
	add(sluice.Builtin(), true)
	slices.SortFunc(all, func(a, b BundleInfo) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// DescribeBundle returns one of [ListBundles], with its values.
func DescribeBundle(root, name string, dog *watchdog.Dog) (info BundleInfo, err error) {
	var names []string
	for _, bundle := range ListBundles(root) {
		names = append(names, bundle.Name)
		if bundle.Name == name {
			info = bundle
		}
	}
	if info.Name == "" {
		return info, findings.Configf(doc.Pos{}, "There is no bundle %q in bundles/ or in the catalog.", name).WithFix(text.Fix(name, names))
	}
	m := builtinModule()
	if !info.Builtin {
		m, err = projectModule(root)
		if err != nil {
			return info, err
		}
	}
	m.dog = dog
	b, err := m.compileBundle(path.Join("bundles", name))
	if err != nil {
		return info, err
	}
	defer b.watch()()
	info.Values = []ValueInfo{}
	if b.values != nil {
		if err := b.values.value.Validate(); err != nil {
			return info, b.explain(err, scope{pos: b.pos})
		}
		info.Values = append(info.Values, b.values.valuesBelow("", nil)...)
	}
	return info, nil
}

func bundleDescription(fsys fs.FS, name string) string {
	dir := path.Join("bundles", name)
	entries, _ := fs.ReadDir(fsys, dir) // A render says what is wrong with a bundle.
	for _, entry := range entries {
		if !entry.Type().IsRegular() || path.Ext(entry.Name()) != ".cue" {
			continue
		}
		text, _ := fs.ReadFile(fsys, path.Join(dir, entry.Name()))
		file, _ := parser.ParseFile(entry.Name(), yamlio.ToUTF8(text), parser.PackageClauseOnly, parser.ParseComments)
		if file == nil {
			continue
		}
		for _, decl := range file.Decls {
			if clause, ok := decl.(*ast.Package); ok {
				if comment := commentText(append(ast.Comments(file), ast.Comments(clause)...)); comment != "" {
					return firstSentence(strings.TrimPrefix(comment, "Package "+clause.Name.Name+" "))
				}
			}
		}
	}
	return ""
}

func commentText(groups []*ast.CommentGroup) string {
	var words []string
	for _, group := range groups {
		if group.Doc || group.Line {
			words = append(words, strings.Fields(group.Text())...)
		}
	}
	return strings.Join(words, " ")
}

func firstSentence(text string) string {
	if first, _, more := strings.Cut(text, ". "); more {
		text = first + "."
	}
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// valuesBelow lists a shape's fields in the order written. Above holds the declarations
// on the way here, as a schema may be recursive.
func (s *shape) valuesBelow(prefix string, above []ast.Node) []ValueInfo {
	const maxDepth = 12
	source := s.value.Source()
	if len(above) > maxDepth || source != nil && slices.Contains(above, source) {
		return nil
	}
	above = append(slices.Clip(above), source)
	p := s.parts()
	if p.item != nil {
		return p.item.valuesBelow(prefix+"[]", above)
	}
	var all []ValueInfo
	add := func(key string, field *shape, constraint cue.SelectorType) {
		info := field.valueInfo(strings.TrimPrefix(prefix+"."+key, "."))
		info.Optional = constraint == cue.OptionalConstraint
		info.Required = constraint == cue.RequiredConstraint
		if info.Default == nil && field.kinds != cue.StructKind && field.kinds != cue.ListKind {
			if expression := fromInputs(field.value); expression != "" {
				info.Type = expression
			} else if constraint == 0 {
				info.Required = true
			}
		}
		all = append(append(all, info), field.valuesBelow(info.Path, above)...)
	}
	fields, _ := s.value.Fields(cue.Optional(true)) // yields nothing unless it is a struct
	for fields.Next() {
		if selector := fields.Selector(); p.fields[selector.Unquoted()] != nil {
			add(cue.Str(selector.Unquoted()).String(), p.fields[selector.Unquoted()], selector.ConstraintType())
		}
	}
	for _, pattern := range p.patterns {
		add("*", pattern.value, cue.PatternConstraint)
	}
	return all
}

// fromInputs returns a field's expression if it depends on what an instance fills, and otherwise "".
func fromInputs(v cue.Value) string {
	field, isField := v.Source().(*ast.Field)
	if !isField {
		return ""
	}
	depends := false
	ast.Walk(field.Value, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			depends = depends || isInput(node.Name)
		case *ast.UnaryExpr:
			depends = depends || node.Op == token.MUL // a default, which would be concrete otherwise
		}
		return !depends
	}, nil)
	if !depends {
		return ""
	}
	text, _ := format.Node(field.Value) // It was parsed, so it can be written.
	return strings.Join(strings.Fields(string(text)), " ")
}

func (s *shape) valueInfo(path string) ValueInfo {
	comments := s.value.Doc()
	if source := s.value.Source(); source != nil {
		comments = append(comments, slices.DeleteFunc(slices.Clone(ast.Comments(source)), func(group *ast.CommentGroup) bool { return !group.Line })...)
	}
	info := ValueInfo{Path: path, Type: s.typeText(), Comment: commentText(comments)}
	if value, hasDefault := s.value.Default(); hasDefault || s.kinds != cue.StructKind {
		info.Default, _ = value.MarshalJSON()         // nil unless it is concrete
		stated, _ := yamlio.ReadOne("", info.Default) // JSON is YAML, and no default is nil.
		if !new(redact.Redactor).Node(path[strings.LastIndex(path, ".")+1:], stated).Equal(stated) {
			info.Type = s.kinds.String()
			info.Default = json.RawMessage(strconv.Quote(redact.Placeholder))
		}
	}
	return info
}

func (s *shape) typeText() string {
	switch p := s.parts(); {
	case len(p.branches) > 0:
		var choices []string
		for _, branch := range p.branches {
			if text := branch.typeText(); !slices.Contains(choices, text) {
				choices = append(choices, text)
			}
		}
		return strings.Join(choices, " | ")
	case s.kinds == cue.StructKind:
		return "struct"
	case s.kinds == cue.ListKind && p.item != nil && p.item.kinds&(cue.StructKind|cue.ListKind) == 0:
		return "[..." + p.item.typeText() + "]"
	case s.kinds == cue.ListKind:
		return "list"
	}
	v := s.value.Eval()
	if op, args := v.Expr(); op == cue.NoOp && len(args) == 1 {
		v = args[0] // without a default that the rest covers
	}
	text := strings.Join(strings.Fields(fmt.Sprint(v)), " ")
	if strings.IndexAny(text, "=!<>") == 0 {
		return s.kinds.String() + " & " + text // CUE leaves out a type that a bound implies.
	}
	return text
}
