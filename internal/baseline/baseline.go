// Package baseline finds the earlier release that a render is compared with.
package baseline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/internal/delivery"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

// A Base returns an environment's earlier tree, or nil if the environment is new. Calls may overlap.
type Base func(context.Context, *project.Environment) (*tree.Tree, error)

// Open reads a BASE: a folder of environments, git:REV, "published", or a location.
func Open(ctx context.Context, root, base string) (Base, error) {
	switch {
	case base == "published":
		return published(root), nil
	case strings.HasPrefix(base, "git+") || strings.Contains(base, "://"):
		return at(ctx, base)
	case strings.HasPrefix(base, "git:"):
		return goldenAt(ctx, root, strings.TrimPrefix(base, "git:"))
	default:
		return folder(base)
	}
}

// published is what the first of an environment's targets that holds a tree has now.
func published(root string) Base {
	return func(ctx context.Context, env *project.Environment) (*tree.Tree, error) {
		targets, _, err := delivery.Targets(root, env, delivery.Override{})
		if err != nil {
			return nil, err
		}
		for _, target := range targets {
			pulled, err := publish.Pull(ctx, target, publish.Options{})
			if _, absent := errors.AsType[*publish.NotFoundError](err); !absent {
				return ofEnvironment(env, pulled, err)
			}
		}
		return nil, nil
	}
}

func at(ctx context.Context, text string) (Base, error) {
	location, err := publish.ParseLocation(text)
	if err != nil {
		return nil, err
	}
	pulled, err := publish.Pull(ctx, location, publish.Options{})
	if err != nil {
		return nil, err
	}
	return only(pulled), nil
}

func folder(dir string) (Base, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%q is not a folder, git:REV, published or a location", dir)
	}
	if _, err := os.Stat(filepath.Join(dir, tree.MarkerName)); err == nil {
		one, err := readTree(dir)
		return only(one), err
	}
	return func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
		earlier, err := readTree(filepath.Join(dir, env.Name))
		return ofEnvironment(env, earlier, err)
	}, nil
}

func readTree(dir string) (*tree.Tree, error) {
	stored, err := tree.ReadDir(dir)
	if err != nil || len(stored.Files) == 0 {
		return nil, err
	}
	if stored, err = tree.Open(stored.Files); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return stored, nil
}

func only(earlier *tree.Tree) Base {
	return func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
		return ofEnvironment(env, earlier, nil)
	}
}

// ofEnvironment refuses another environment's tree, against which every difference would look like a change.
func ofEnvironment(env *project.Environment, earlier *tree.Tree, err error) (*tree.Tree, error) {
	if err == nil && earlier != nil && earlier.Environment != env.Name {
		return nil, fmt.Errorf("the tree that %s would be compared with belongs to the environment %s", env.Name, earlier.Environment)
	}
	return earlier, err
}
