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

// layers lists the packages from the bottom up. A package may import only earlier layers, and the folders below
// it that are not listed: those are part of it.
var layers = [][]string{
	{"internal/atomicfile", "internal/graph", "internal/kube/images", "internal/watch"},
	{".", "internal/cache", "internal/credential", "internal/text"},
	{"internal/doc"},
	{"internal/findings"},
	{"internal/kube/kinds", "internal/watchdog", "internal/yamlio"},
	{"internal/kube/cluster", "internal/kube/objects", "internal/source/lockfile"},
	{"internal/kube/agent", "internal/kube/hooks", "internal/kube/kubelet", "internal/kube/rbac", "internal/kube/units", "internal/redact"},
	{"internal/kube/admission", "internal/kube/prune", "internal/kube/refs"},
	{"internal/project", "internal/transform", "internal/tree"},
	{"functions", "internal/check", "internal/store"},
	{"internal/gitops", "internal/publish", "internal/source"},
	{"internal/diff", "internal/fleet/targets", "internal/follow", "internal/render"},
	{"internal/follow/argocd", "internal/follow/flux", "internal/follow/k3s"},
	{"internal/scaffold"},
	{"internal/explain", "internal/fleet", "internal/live", "internal/manifests", "internal/release/gate"},
	{"internal/krm", "internal/release", "internal/scaffold/adopt"},
	{"internal/rollout"},
	{"internal/report"},
	{"internal/cli"},
	{"cmd", "e2e"},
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
		own, ownLayer := placeOf(file.pkg)
		if !assert.NotEmpty(t, own, "%s is in no layer: add it to layers", file.pkg) {
			continue
		}
		for _, imported := range file.imports {
			if entry, layer := placeOf(imported); entry != own {
				assert.Less(t, layer, ownLayer, "%s imports %s, which is not in an earlier layer", file.name, imported)
			}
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
	positions *token.FileSet
}

// line returns where a node is, as FILE:LINE.
func (f sourceFile) line(node ast.Node) string {
	position := f.positions.Position(node.Pos())
	return position.Filename + ":" + strconv.Itoa(position.Line)
}

// sourceFiles parses rather than asking `go list`, to see the files of every platform and build tag.
func sourceFiles(t *testing.T) []sourceFile {
	t.Helper()
	root := os.DirFS("..")
	positions := token.NewFileSet()
	var files []sourceFile
	for _, name := range fileNames(t, root) {
		if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") {
			files = append(files, parse(t, positions, root, name))
		}
	}
	require.NotEmpty(t, files)
	return files
}

// fileNames lists the files outside hidden folders.
func fileNames(t *testing.T, root fs.FS) []string {
	t.Helper()
	var names []string
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	}))
	require.NotEmpty(t, names)
	return names
}

func parse(t *testing.T, positions *token.FileSet, root fs.FS, name string) sourceFile {
	t.Helper()
	text, err := fs.ReadFile(root, name)
	require.NoError(t, err)
	syntax, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	require.NoError(t, err)

	file := sourceFile{name: name, pkg: path.Dir(name), syntax: syntax, positions: positions}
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

// placeOf returns the longest entry of layers that holds a package, and its layer. Another module's package is in layer -1.
func placeOf(pkg string) (entry string, layer int) {
	layer = -1
	for i, entries := range layers {
		for _, candidate := range entries {
			if within(pkg, candidate) && len(candidate) > len(entry) {
				entry = candidate
				layer = i
			}
		}
	}
	return entry, layer
}

// within reports whether pkg is one of roots, or below one.
func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}
