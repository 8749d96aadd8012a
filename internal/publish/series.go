package publish

import (
	"context"
	"errors"
	"slices"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// A Series is the targets of a run that differ only in the environment's name, such as the branches hydrated/ENV of one repository.
// An environment that was renamed or removed has left its tree in the same series.
type Series struct {
	// Environments are those of the run, and New are those of them whose target is empty.
	Environments, New []string
	// Listed holds the environments that a git repository seems to have in the series, sorted. A registry cannot be listed.
	Listed []string

	pattern location.Pattern
	puller  *Puller
}

// At returns where the series has an environment.
func (s Series) At(environment string) Location { return s.pattern.For(environment) }

// Read returns an environment's tree, which may have been edited, or nil if the series has none.
func (s Series) Read(ctx context.Context, environment string) (*tree.Tree, error) {
	return s.puller.stored(ctx, s.At(environment), environment)
}

// stored returns an environment's tree without verifying it, or nil if the location holds none of that environment.
func (p *Puller) stored(ctx context.Context, at Location, environment string) (*tree.Tree, error) {
	_, files, err := p.fetch(ctx, at)
	if errors.Is(err, guard.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t, err := tree.Open(files)
	if err != nil || t.Environment != environment {
		return nil, err
	}
	return t, nil
}

// seriesOf groups the deliveries whose targets could be read.
func seriesOf(ctx context.Context, deliveries []*delivery, puller *Puller) []Series {
	var all []Series
	places := map[location.Pattern]int{}
	for _, d := range deliveries {
		pattern, named := d.to.Pattern(d.tree.Environment)
		if !named || d.err != nil && !errors.Is(d.err, errGated) {
			continue
		}
		if _, known := places[pattern]; !known {
			places[pattern] = len(all)
			all = append(all, Series{Listed: listed(ctx, pattern, d.head), pattern: pattern, puller: puller})
		}
		series := &all[places[pattern]]
		series.Environments = append(series.Environments, d.tree.Environment)
		if d.previous == "" {
			series.New = append(series.New, d.tree.Environment)
		}
	}
	return all
}

// listed serves advice about other trees than the run's, so a failure to list them does not stop the run.
func listed(ctx context.Context, pattern location.Pattern, head *git.Snapshot) []string {
	if head == nil {
		return nil
	}
	if pattern.VariesByBranch() {
		branches, _ := head.Branches(ctx)
		return slices.Sorted(slices.Values(pattern.InBranches(branches)))
	}
	folders, _ := head.Folders(pattern.Parent())
	names := slices.DeleteFunc(pattern.InFolders(folders), func(name string) bool { return head.EnvironmentIn(pattern.For(name).Path()) != name })
	return slices.Sorted(slices.Values(names))
}
