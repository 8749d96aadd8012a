package baseline

import (
	"context"
	"errors"
	"slices"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/tree"
)

// published is what the first of an environment's targets that holds a tree has now.
func published(f *fleet.Fleet, options publish.Options) Base {
	if f.HasCache() {
		options.Notes = known.Notes{Cache: f}
	}
	puller := publish.NewPuller(options)
	read := func(ctx context.Context, env *project.Environment) (*tree.Tree, error) {
		targets, _, err := targets.Of(f.Project.Root, env, targets.Override{})
		if err != nil {
			return nil, err
		}
		for _, target := range slices.Concat(targets, formerTargets(env, targets)) {
			pulled, err := puller.Pull(ctx, target)
			if _, absent := errors.AsType[*publish.NotFoundError](err); !absent {
				return ofEnvironment(env, pulled, err)
			}
		}
		return nil, nil
	}
	version := func(ctx context.Context, name string) string {
		env, err := environmentOf(f, name)
		if err != nil {
			return ""
		}
		targets, _, err := targets.Of(f.Project.Root, env, targets.Override{})
		if err != nil {
			return ""
		}
		return puller.KnownSum(ctx, targets[0])
	}
	return Base{Tree: read, version: version}
}

// formerTargets returns where env's earlier name would have put its tree.
func formerTargets(env *project.Environment, targets []publish.Location) []publish.Location {
	var former []publish.Location
	for _, target := range targets {
		if pattern, named := target.Pattern(env.Name); named && env.Delivery.RenamedFrom != "" {
			former = append(former, pattern.For(env.Delivery.RenamedFrom))
		}
	}
	return former
}
