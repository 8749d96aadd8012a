package baseline

import (
	"context"
	"fmt"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/tree"
)

// goldenAt is golden/ at a revision of the project's checkout. A tree's version is its id in git.
func goldenAt(ctx context.Context, f *fleet.Fleet, revision string) (Base, error) {
	commit, err := git.ResolveRevision(ctx, f.Project.Root, revision)
	if err != nil {
		return Base{}, err
	}
	folders, err := git.OpenFolders(ctx, f.Project.Root, commit, "golden")
	if err != nil {
		return Base{}, err
	}
	read := func(ctx context.Context, env *project.Environment) (*tree.Tree, error) {
		files, err := folders.Files(ctx, env.Name)
		if err != nil || len(files) == 0 {
			return nil, err
		}
		earlier, err := tree.Open(files)
		if err != nil {
			return nil, fmt.Errorf("golden/%s at %s: %w", env.Name, revision, err)
		}
		return ofEnvironment(env, earlier, nil)
	}
	list := func(ctx context.Context, except func(string) bool) ([]string, error) {
		return environmentsIn(ctx, folders, except)
	}
	version := func(_ context.Context, name string) string { return folders.ID(name) }
	return Base{Tree: read, Environments: list, version: version, hasGitIDs: true, close: folders.Close}, nil
}

// environmentsIn is [tree.Environments] for the folders of a commit.
func environmentsIn(ctx context.Context, folders *git.Folders, except func(string) bool) ([]string, error) {
	var names []string
	for _, name := range folders.Names() {
		if except(name) {
			continue
		}
		files, err := folders.Files(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if file.Path != tree.MarkerName {
				continue
			}
			if marker, err := tree.ParseMarker(file.Data); err == nil && marker.Environment == name {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
