package source

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing/fstest"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
)

// Kustomize sees remote content as a subfolder of the kustomization that names it. The subfolder's name alone says
// what it holds, so it can appear anywhere, and the same path works in every file.
const graftMark = ".sluice-remote-"

// grafted matches a name up to the last graft in it.
var grafted = regexp.MustCompile(`(?:[^\s"']*/)?(` + regexp.QuoteMeta(graftMark) + `[0-9a-f]{16})(/|\b)`)

// grafts is a file system with remote trees grafted into it. It is not safe for concurrent use.
type grafts struct {
	below fs.FS
	trees map[string]project.Tree
}

// withGrafts returns a view of the files that one build may add remote content to.
func (f *files) withGrafts() *files {
	g := &grafts{below: f.fsys, trees: map[string]project.Tree{}}
	view := *f
	view.fsys = g
	view.grafts = g
	return &view
}

// add returns the name of the subfolder that holds a tree. Equal identities must mean equal content.
func (g *grafts) add(identity string, tree project.Tree) string {
	sum := sha256.Sum256([]byte(identity))
	folder := fmt.Sprintf("%s%x", graftMark, sum[:8])
	g.trees[folder] = tree
	return folder
}

// graftOf returns the start of a name up to its last graft, or "" for a name of the project's own.
func graftOf(name string) string {
	start := strings.LastIndex("/"+name, "/"+graftMark)
	if start < 0 {
		return ""
	}
	folder, _, _ := strings.Cut(name[start:], "/")
	return name[:start] + folder
}

// find returns the remote tree that holds a name, and the name there.
func (g *grafts) find(name string) (tree project.Tree, inside string, found bool) {
	root := graftOf(name)
	if g == nil || root == "" {
		return project.Tree{}, "", false
	}
	tree, found = g.trees[path.Base(root)]
	return tree, cmp.Or(strings.TrimPrefix(name[len(root):], "/"), "."), found
}

func (g *grafts) holder(name string) (fs.FS, string) {
	if tree, inside, found := g.find(name); found {
		return tree.FS, inside
	}
	return g.below, name
}

func (g *grafts) Open(name string) (fs.File, error) {
	holder, inside := g.holder(name)
	return holder.Open(inside)
}

func (g *grafts) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(g.holder(name)) }
func (g *grafts) ReadLink(name string) (string, error)   { return fs.ReadLink(g.holder(name)) }

// reveal puts the locations that users know in place of the grafts that findings mention.
func (g *grafts) reveal(found findings.List) findings.List {
	locate := func(name string) string { return g.trees[grafted.FindStringSubmatch(name)[1]].Prefix }
	for i := range found {
		found[i].Message = grafted.ReplaceAllStringFunc(found[i].Message, locate)
		found[i].Fix = grafted.ReplaceAllStringFunc(found[i].Fix, locate)
	}
	return found
}

// oneFile returns a file system that holds nothing else.
func oneFile(name string, data []byte) fs.FS { return fstest.MapFS{name: {Data: data}} }
