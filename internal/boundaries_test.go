// Package internal_test holds the rules about which package may use what.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "sluice.dev/sluice"

// layers lists the packages from the ground floor up. A package may import
// its own layer and those before it. A subpackage is in its parent's layer.
var layers = [][]string{
	{".", "internal/cache", "internal/cluster", "internal/doc", "internal/findings", "internal/memo", "internal/objects", "internal/reads", "internal/suggest", "internal/yamlio"},
	{"internal/admission", "internal/credential", "internal/lockfile", "internal/rbac", "internal/results", "internal/watchdog"},
	{"internal/project"},
	{"internal/source"},
	{"internal/transform"},
	{"functions", "internal/check"},
	{"internal/tree"},
	{"internal/diff", "internal/explain", "internal/gitops", "internal/publish", "internal/render", "internal/scaffold"},
	{"internal/baseline", "internal/delivery", "internal/gate", "internal/incremental", "internal/krm", "internal/live", "internal/preflight", "internal/remote", "internal/report"},
	{"internal/cli"},
	{"cmd", "internal/bench"},
	{"e2e", "internal/testbed"},
}

// terminal lists, by package, what prints, reads the terminal or exits.
var terminal = map[string][]string{
	"fmt": {"Print", "Printf", "Println"},
	"log": {"Fatal", "Fatalf", "Fatalln", "Print", "Printf", "Println"},
	"os":  {"Exit", "Stderr", "Stdin", "Stdout"},
}

// silencer swaps os.Stderr out, to keep the kustomize library from printing.
const silencer = "internal/source/process.go uses os.Stderr"

func TestImportsRunOneWay(t *testing.T) {
	for _, file := range sourceFiles(t) {
		own := layerOf(file.pkg)
		if !assert.NotEqual(t, -1, own, "%s is in no layer: add it to layers", file.pkg) {
			continue
		}
		for _, imported := range file.imports {
			assert.LessOrEqual(t, layerOf(imported), own, "%s imports %s, a later stage", file.name, imported)
		}
	}
}

func TestOnlyTheCommandLinePrintsOrExits(t *testing.T) {
	for _, file := range sourceFiles(t) {
		if within(file.pkg, "internal/cli") || file.syntax.Name.Name == "main" {
			continue
		}
		for _, imported := range file.imports {
			assert.False(t, within(imported, "github.com/spf13/cobra", "github.com/spf13/pflag"), "%s imports %s", file.name, imported)
		}
		for node := range ast.Preorder(file.syntax) {
			if selector, ok := node.(*ast.SelectorExpr); ok {
				if pkg, ok := selector.X.(*ast.Ident); ok && slices.Contains(terminal[pkg.Name], selector.Sel.Name) {
					if use := file.name + " uses " + pkg.Name + "." + selector.Sel.Name; use != silencer {
						t.Error(use)
					}
				}
			}
		}
	}
}

// Whoever imports the public package compiles all that it imports.
func TestFunctionsDoNotPullInTheEngine(t *testing.T) {
	imports := map[string][]string{}
	for _, file := range sourceFiles(t) {
		imports[file.pkg] = append(imports[file.pkg], file.imports...)
	}
	require.NotEmpty(t, imports["functions"], "there is no package functions")

	reached := []string{"functions"}
	for i := 0; i < len(reached); i++ {
		for _, imported := range imports[reached[i]] {
			assert.False(t, within(imported, "cuelang.org", "github.com/go-git", "internal/render"),
				"functions reaches %s through %s", imported, reached[i])
			if !slices.Contains(reached, imported) {
				reached = append(reached, imported)
			}
		}
	}
}

// A sourceFile is a Go file that is not a test. This module's packages are named relative to its root.
type sourceFile struct {
	name, pkg string
	imports   []string
	syntax    *ast.File
}

// sourceFiles parses rather than asking `go list`, to see the files of every platform and build tag.
func sourceFiles(t *testing.T) []sourceFile {
	t.Helper()
	root := os.DirFS("..")
	var files []sourceFile
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go"):
			files = append(files, parse(t, root, name))
		}
		return nil
	}))
	require.NotEmpty(t, files)
	return files
}

func parse(t *testing.T, root fs.FS, name string) sourceFile {
	t.Helper()
	text, err := fs.ReadFile(root, name)
	require.NoError(t, err)
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	require.NoError(t, err)

	file := sourceFile{name: name, pkg: path.Dir(name), syntax: syntax}
	for _, spec := range syntax.Imports {
		imported, err := strconv.Unquote(spec.Path.Value)
		require.NoError(t, err)
		if within(imported, module) {
			imported = path.Join(".", strings.TrimPrefix(imported, module))
		}
		file.imports = append(file.imports, imported)
	}
	return file
}

// layerOf returns the index of a package's layer, or -1.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool { return within(pkg, layer...) })
}

// within reports whether pkg is one of roots, or below one.
func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}
