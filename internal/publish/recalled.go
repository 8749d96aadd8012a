package publish

import (
	"context"
	"fmt"
	"slices"
	"sync"
)

// carry gives the delivery its release's tree and gate.
func (d *delivery) carry(release Release) {
	d.tree = release.Tree
	d.recalled = release.Recalled
	d.gate = release.Gate
	d.vet = release.Vet
}

// isRecalled reports whether the tree has no files.
func (d *delivery) isRecalled() bool { return d.recalled != "" }

// replaceUnrecognized renders each recalled release that one of its targets may lack, and returns the releases as they then are.
func replaceUnrecognized(ctx context.Context, releases []Release, deliveries []*delivery, options Options) ([]Release, error) {
	var names []string
	for _, d := range deliveries {
		// A target that cannot be read is sent nothing.
		if d.isRecalled() && !d.recognized && d.err == nil {
			names = append(names, d.tree.Environment)
		}
	}
	fresh := map[string]Release{}
	if err := renderInto(ctx, fresh, names, options.Render); err != nil {
		return nil, err
	}
	for _, d := range deliveries {
		if release, found := fresh[d.tree.Environment]; found {
			d.carry(release)
		}
	}
	releases = slices.Clone(releases)
	for i := range releases {
		if release, found := fresh[releases[i].Tree.Environment]; found {
			releases[i] = release
		}
	}
	return releases, nil
}

// renderFunc is [Options.Render].
type renderFunc = func(ctx context.Context, environments []string) ([]Release, error)

func renderInto(ctx context.Context, fresh map[string]Release, names []string, render renderFunc) error {
	if len(names) == 0 {
		return nil
	}
	releases, err := render(ctx, slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil {
		return err
	}
	for _, release := range releases {
		if err := checkTree(release); err != nil {
			return err
		}
		fresh[release.Tree.Environment] = release
	}
	return nil
}

// A lateRenderer renders the recalled trees whose targets have moved since they were recognized. Calls may overlap.
type lateRenderer struct {
	mutex    sync.Mutex
	render   renderFunc
	rendered map[string]Release
}

// load gives deliveries their files. The run's id and its other targets rest on the recalled digests, so another tree is an error.
func (l *lateRenderer) load(ctx context.Context, deliveries ...*delivery) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var names []string
	for _, d := range deliveries {
		if _, found := l.rendered[d.tree.Environment]; !found {
			names = append(names, d.tree.Environment)
		}
	}
	if err := renderInto(ctx, l.rendered, names, l.render); err != nil {
		return fmt.Errorf("the branch moved during the publish, and then %w", err)
	}
	for _, d := range deliveries {
		release := l.rendered[d.tree.Environment]
		if release.Tree.Load().Sum() != d.recalled {
			return fmt.Errorf("the branch moved during the publish, and %s then rendered to another tree than the cache gave: publish again", d.tree.Environment)
		}
		d.carry(release)
	}
	return nil
}
