// Package publish puts hydrated trees in git branches, OCI registries and OCI layouts, and fetches them back.
package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/publish/guard"
	"sluice.dev/sluice/internal/tree"
)

// parallel bounds the destinations that are read or written at once.
const parallel = 4

// A Release is one environment's tree and the places that it goes to.
type Release struct {
	Tree    *tree.Tree
	Targets []Location
}

// Options apply to a whole run.
type Options struct {
	Source Source
}

// A Status says what a run did to one target.
type Status string

// The outcomes for a target.
const (
	Published Status = "published"
	Unchanged Status = "unchanged"
	Failed    Status = "failed"
)

// A Result is the outcome for one environment at one target.
type Result struct {
	Environment string   `json:"environment"`
	Location    Location `json:"location"`
	Status      Status   `json:"status"`
	// Commit is the head of the git branch, and Digest is the OCI manifest's.
	Commit string `json:"commit,omitempty"`
	Digest string `json:"digest,omitempty"`
	Error  string `json:"error,omitempty"`
}

// A RefusedError says that a target holds something that must not be replaced, such as another environment.
type RefusedError struct {
	Environment string
	Location    Location
	Reason      error
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("cannot publish %q to %s: %v", e.Environment, e.Location, e.Reason)
}

func (e *RefusedError) Unwrap() error { return e.Reason }

// Run publishes every release, and reads every target before it writes to any.
//
// If it returns no results, nothing was written: the error holds an [OverlapError] or [RefusedError] values, or names a bad tree.
// Otherwise there is one result for each target, in the order given. A target that fails does not stop the others,
// and the error then joins the failures.
func Run(ctx context.Context, releases []Release, options Options) ([]Result, error) {
	deliveries, err := plan(releases)
	if err != nil {
		return nil, err
	}
	destinations := group(deliveries)

	each(destinations, func(d destination) { d.inspect(ctx) })
	var refusals []error
	for _, d := range deliveries {
		if refusal, ok := errors.AsType[*guard.Refusal](d.err); ok {
			refusals = append(refusals, &RefusedError{d.tree.Environment, d.to, refusal.Reason})
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}

	source := options.Source.public()
	each(destinations, func(d destination) { d.write(ctx, source) })

	results := make([]Result, len(deliveries))
	var failures []error
	for i, d := range deliveries {
		results[i] = d.result()
		if d.err != nil {
			failures = append(failures, fmt.Errorf("cannot publish %q to %s: %w", d.tree.Environment, d.to, d.err))
		}
	}
	return results, errors.Join(failures...)
}

// plan checks all that can be checked without reading a target.
func plan(releases []Release) ([]*delivery, error) {
	var claims []Target
	var deliveries []*delivery
	for _, release := range releases {
		if err := checkTree(release.Tree); err != nil {
			return nil, err
		}
		environment := release.Tree.Environment
		for i, to := range release.Targets {
			switch {
			case to.Kind() == "":
				return nil, fmt.Errorf("a target of %q is empty", environment)
			case to.Digest() != "":
				return nil, &RefusedError{environment, to, errors.New("a digest cannot be written to: name a tag")}
			case slices.ContainsFunc(release.Targets[:i], to.Same):
				continue
			}
			claims = append(claims, Target{environment, to})
			deliveries = append(deliveries, &delivery{tree: release.Tree, to: to})
		}
	}
	return deliveries, CheckTargets(claims)
}

// checkTree keeps a tree that could not be pulled from being published.
func checkTree(t *tree.Tree) error {
	if t == nil {
		return errors.New("a release has no tree")
	}
	if _, err := verified(t.Files); err != nil {
		return fmt.Errorf("cannot publish %q: %w", t.Environment, err)
	}
	return nil
}

func each(destinations []destination, do func(destination)) {
	var running errgroup.Group
	running.SetLimit(parallel)
	for _, d := range destinations {
		running.Go(func() error { do(d); return nil })
	}
	_ = running.Wait() // Each delivery keeps its own error.
}
