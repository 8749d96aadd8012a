package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// A module holds declarations from k8s.io/api's source, by names like "apps.v1.Deployment".
// The source is read, not imported, as a program can link only one version of it.
type module struct {
	types map[string]goType
	// constants holds the string constants of each type.
	constants map[string][]string
}

type goType struct {
	name    string
	file    *goFile
	expr    ast.Expr
	markers markers
}

type goFile struct {
	// pkg reads like "apps.v1".
	pkg     string
	imports map[string]string
}

// markers holds the values of comment lines like +listMapKey=name.
type markers map[string][]string

func markersOf(comments ...*ast.CommentGroup) markers {
	found := markers{}
	for _, comment := range comments {
		for line := range strings.Lines(comment.Text()) {
			if marker, isMarker := strings.CutPrefix(strings.TrimSpace(line), "+"); isMarker {
				key, value, _ := strings.Cut(marker, "=")
				found[key] = append(found[key], value)
			}
		}
	}
	return found
}

func (m markers) has(key string) bool { return m[key] != nil }

// group returns the API group of a package.
func (m module) group(pkg string) string { return m.constants[pkg+".GroupName"][0] }

func (m module) parse(dir string) error {
	names, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return err
	}
	for _, name := range names {
		if base := filepath.Base(name); strings.Contains(base, "generated") || strings.HasSuffix(base, "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		m.addFile(filepath.Base(filepath.Dir(dir))+"."+filepath.Base(dir), syntax)
	}
	return nil
}

func (m module) addFile(pkg string, syntax *ast.File) {
	file := &goFile{pkg, map[string]string{}}
	for _, spec := range syntax.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		file.imports[name] = imported
	}
	// A type's markers may stand apart from its doc comment, so every comment since the last declaration counts.
	var previousEnd token.Pos
	for _, declaration := range syntax.Decls {
		var comments []*ast.CommentGroup
		for _, comment := range syntax.Comments {
			if comment.Pos() > previousEnd && comment.End() < declaration.Pos() {
				comments = append(comments, comment)
			}
		}
		previousEnd = declaration.End()
		general, isGeneral := declaration.(*ast.GenDecl)
		if !isGeneral {
			continue
		}
		for _, spec := range general.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				m.types[pkg+"."+spec.Name.Name] = goType{spec.Name.Name, file, spec.Type, markersOf(comments...)}
			case *ast.ValueSpec:
				m.addConstant(pkg, spec)
			}
		}
	}
}

// addConstant files a string constant under its type or, if it has none, under its own name.
func (m module) addConstant(pkg string, spec *ast.ValueSpec) {
	if len(spec.Values) != 1 {
		return
	}
	owner := spec.Names[0]
	value := spec.Values[0]
	if typ, isNamed := spec.Type.(*ast.Ident); isNamed {
		owner = typ
	}
	if conversion, isCall := value.(*ast.CallExpr); isCall && len(conversion.Args) == 1 {
		if typ, isNamed := conversion.Fun.(*ast.Ident); isNamed {
			owner = typ
			value = conversion.Args[0]
		}
	}
	if literal, isLiteral := value.(*ast.BasicLit); isLiteral {
		if text, err := strconv.Unquote(literal.Value); err == nil {
			m.constants[pkg+"."+owner.Name] = append(m.constants[pkg+"."+owner.Name], text)
		}
	}
}
