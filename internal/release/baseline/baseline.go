// Package baseline finds the earlier release that a render is compared with.
package baseline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

// A Base holds the earlier trees of some environments.
type Base struct {
	// Tree returns an environment's earlier tree, or nil if the environment is new. Calls may overlap.
	Tree treeFunc
	// Only names the environment of a base that is a single tree.
	Only string
	// Sibling names the environment of a base that is env:NAME. Its tree stands in for every other's.
	Sibling string
	// Environments lists the base's environments, but for those that except picks. It is nil where they cannot be listed.
	Environments func(ctx context.Context, except func(name string) bool) ([]string, error)

	fleet *fleet.Fleet
	// version, if set, tells the version of an environment's tree without reading it, or "" if it cannot.
	version func(ctx context.Context, name string) string
	// hasGitIDs says that those are ids of tree objects. Otherwise each is a [tree.Tree.Version].
	hasGitIDs bool
	close     func()
}

// Close frees what reading the base took, and saves what was learnt of it.
func (b Base) Close() {
	if b.close != nil {
		b.close()
	}
}

// before is Tree, or else the tree under the environment's earlier name.
func (b Base) before(ctx context.Context, name string) (*tree.Tree, error) {
	env, err := environmentOf(b.fleet, name)
	if err != nil {
		return nil, err
	}
	earlier, err := b.Tree(ctx, env)
	if err != nil || earlier != nil && len(earlier.Files) > 0 || env.Delivery.RenamedFrom == "" || b.Environments == nil {
		return earlier, err
	}
	return b.Tree(ctx, &project.Environment{Name: env.Delivery.RenamedFrom})
}

// environmentOf loads the project, which a fleet that the cache has listed may not have done.
func environmentOf(f *fleet.Fleet, name string) (*project.Environment, error) {
	if err := f.Project.Load(); err != nil {
		return nil, err
	}
	return f.Project.Environment(name)
}

type treeFunc = func(context.Context, *project.Environment) (*tree.Tree, error)

// Open reads a BASE: a folder of environments, git:REV, "published", a location or, unless render is nil, env:NAME.
// The caller closes the result.
func Open(ctx context.Context, f *fleet.Fleet, base string, options publish.Options, render func(name string) (*tree.Tree, error)) (Base, error) {
	opened, err := open(ctx, f, base, options, render)
	opened.fleet = f
	return opened, err
}

func open(ctx context.Context, f *fleet.Fleet, base string, options publish.Options, render func(name string) (*tree.Tree, error)) (Base, error) {
	switch name, isSibling := strings.CutPrefix(base, "env:"); {
	case isSibling && render != nil:
		sibling, err := render(name)
		return Base{Sibling: name, Tree: func(context.Context, *project.Environment) (*tree.Tree, error) { return sibling, nil }}, err
	case base == "published":
		return published(f, options), nil
	case isLocation(base):
		return at(ctx, base, options)
	case strings.HasPrefix(base, "git:"):
		return goldenAt(ctx, f, strings.TrimPrefix(base, "git:"))
	default:
		return folder(f, base)
	}
}

// IsFolder reports whether [Open] takes a BASE for the path of a folder.
func IsFolder(base string) bool {
	return base != "published" && !isLocation(base) && !strings.HasPrefix(base, "git:") && !strings.HasPrefix(base, "env:")
}

func isLocation(base string) bool {
	return strings.HasPrefix(base, "git+") || strings.Contains(base, "://")
}

// Name returns a BASE without the login that a URL may hold, since reports are passed around.
func Name(base string) string {
	if !isLocation(base) {
		return cmp.Or(base, "golden")
	}
	if parsed, err := publish.ParseLocation(base); err == nil {
		return parsed.String()
	}
	return "a malformed location"
}

// Files is a folder of environments whose files are taken as they are, even if they are no whole tree.
func Files(dir string) Base {
	return Base{
		Tree: func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
			return tree.ReadDir(filepath.Join(dir, env.Name))
		},
		Environments: func(_ context.Context, except func(string) bool) ([]string, error) {
			return tree.Environments(dir, except)
		},
	}
}

func at(ctx context.Context, text string, options publish.Options) (Base, error) {
	location, err := publish.ParseLocation(text)
	if err != nil {
		return Base{}, err
	}
	pulled, err := publish.Pull(ctx, location, options)
	if err != nil {
		return Base{}, err
	}
	return only(pulled), nil
}

func folder(f *fleet.Fleet, dir string) (Base, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Base{}, fmt.Errorf("%q is not a folder, git:REV, published or a location", dir)
	}
	if _, err := os.Stat(filepath.Join(dir, tree.MarkerName)); err == nil {
		one, err := readTree(dir)
		if err != nil {
			return Base{}, err
		}
		return only(one), nil
	}
	base := Files(dir)
	base.Tree = func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
		earlier, err := readTree(filepath.Join(dir, env.Name))
		return ofEnvironment(env, earlier, err)
	}
	stamps := f.Folder(dir)
	base.version = func(_ context.Context, name string) string { return stamps.Sum(name) }
	base.close = stamps.Remember
	return base, nil
}

func readTree(dir string) (*tree.Tree, error) {
	stored, err := tree.ReadDir(dir)
	if err != nil || len(stored.Files) == 0 {
		return nil, err
	}
	stored, err = tree.Open(stored.Files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return stored, nil
}

func only(earlier *tree.Tree) Base {
	return Base{Only: earlier.Environment, Tree: func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
		return ofEnvironment(env, earlier, nil)
	}}
}

// ofEnvironment refuses another environment's tree, against which every difference would look like a change.
func ofEnvironment(env *project.Environment, earlier *tree.Tree, err error) (*tree.Tree, error) {
	if err == nil && earlier != nil && !env.IsOrWas(earlier.Environment) {
		return nil, fmt.Errorf("the tree that %s would be compared with belongs to the environment %s", env.Name, earlier.Environment)
	}
	return earlier, err
}
