package cli

import (
	"context"
	"fmt"
	"os"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/report"
)

func (a *app) checkDirectory() error {
	if info, err := os.Stat(a.dir); err != nil || !info.IsDir() {
		return fmt.Errorf("-C: there is no folder %q", a.dir)
	}
	return nil
}

// openProject finds the project, and evaluates none of it.
func (a *app) openProject(ctx context.Context) (*project.Project, error) {
	if err := a.checkDirectory(); err != nil {
		return nil, err
	}
	root, err := project.Find(a.dir)
	if err != nil {
		return nil, err
	}
	a.sources = sourcesIn(root)
	a.placer.root = root
	p, err := fleet.OpenProject(ctx, root)
	if err != nil {
		return nil, err
	}
	a.sources = report.NewSources(p.ReadFile)
	a.placer.project = p
	return p, nil
}

// openFleet evaluates the project, and selects the named environments, or all.
func (a *app) openFleet(ctx context.Context, names []string) (*fleet.Fleet, error) {
	return a.openFleetWith(ctx, fleet.Options{Names: names})
}

// openCachedFleet is openFleet with the user's cache, unless --no-cache is given. The caller closes the fleet.
func (a *app) openCachedFleet(ctx context.Context, names []string) (*fleet.Fleet, error) {
	store, err := fleet.UserCache()
	if err != nil {
		return nil, err
	}
	options := fleet.Options{Names: names}
	if !a.noCache {
		options.Cache = store
	}
	return a.openFleetWith(ctx, options)
}

func (a *app) openFleetWith(ctx context.Context, options fleet.Options) (*fleet.Fleet, error) {
	p, err := a.openProject(ctx)
	if err != nil {
		return nil, err
	}
	options.Shard = a.shard
	options.Selector = a.selector
	options.Programs = a.allowedPrograms()
	options.Progress = a.showProgress
	return fleet.Open(ctx, p, options)
}

// sourcesIn quotes the files of a project that is not open, and none outside it.
func sourcesIn(dir string) *report.Sources {
	return report.NewSources(func(file string) ([]byte, error) {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		return root.ReadFile(file)
	})
}
