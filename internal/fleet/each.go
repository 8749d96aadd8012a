package fleet

import (
	"context"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/watchdog"
)

// An Outcome is what rendering a fleet found.
type Outcome struct {
	render.Outcome
	// Trees describes each environment's tree, in order. It is nil if anything failed.
	Trees []Summary
}

// Each renders the environments on all cores, calls use for those that have no error, and returns its values in order.
// Calls of use overlap. Only their values are kept, so a fleet need not fit in memory.
// The error is a failure to run: a user's mistakes are in the outcome, even those that use returns.
//
// The cache is bypassed if options name a baseline or another version, skip the rules, or ask for real secrets.
func Each[T any](ctx context.Context, f *Fleet, options render.Options, use func(*Rendered) (T, error)) ([]T, Outcome, error) {
	return each(ctx, f, options, func(ctx context.Context, r *Rendered) error {
		if options.Baseline != nil {
			r.cache = nil
		}
		return r.load(ctx)
	}, use)
}

// each is [Each], with the step that fills in an environment.
func each[T any](ctx context.Context, f *Fleet, options render.Options, load func(context.Context, *Rendered) error, use func(*Rendered) (T, error)) ([]T, Outcome, error) {
	cache := f.cache
	if options.SkipRules || options.Kubernetes != "" || options.FreshSecrets {
		cache = nil
	}
	type used struct {
		value T
		tree  Summary
	}
	renderOne := f.Renderer(options)
	all, found, err := renderAll(ctx, f, func(ctx context.Context, name string) (*used, render.Outcome, error) {
		r := &Rendered{Summary: Summary{Name: name}, cache: cache, publishing: options.Publishing, renderOne: renderOne}
		var value T
		err := load(ctx, r)
		if err == nil {
			value, err = use(r)
		}
		if mistakes, isMistake := findings.From(err); isMistake {
			r.outcome.Findings = append(r.outcome.Findings, mistakes.In(name, "")...)
			return nil, r.outcome, nil
		}
		if err != nil {
			return nil, r.outcome, err
		}
		return &used{value, r.Summary}, r.outcome, nil
	})
	var values []T
	trees := []Summary{}
	for _, one := range all {
		values = append(values, one.value)
		trees = append(trees, one.tree)
	}
	if err != nil || found.Findings.Err() != nil {
		trees = nil
	}
	return values, Outcome{found, trees}, err
}

// Check renders the environments only for their findings.
func (f *Fleet) Check(ctx context.Context, options render.Options) (Outcome, error) {
	_, outcome, err := Each(ctx, f, options, useNothing)
	return outcome, err
}

func useNothing(*Rendered) (struct{}, error) { return struct{}{}, nil }

// One renders a fleet of one environment, and builds no tree. The result is nil if it has an error.
func (f *Fleet) One(ctx context.Context, options render.Options) (*render.Result, Outcome, error) {
	results, found, err := renderAll(ctx, f, f.Renderer(options))
	if len(results) != 1 {
		return nil, Outcome{Outcome: found}, err
	}
	return results[0], Outcome{Outcome: found}, err
}

// renderAll runs a job for each environment, and then checks their publish targets.
func renderAll[T any](ctx context.Context, f *Fleet, one job[T]) ([]*T, render.Outcome, error) {
	values, outcome, err := inParallel(ctx, f, "Rendering", one)
	if err != nil || f.cache != nil && f.cache.listing.TargetsValid {
		return values, outcome, err
	}
	found, err := watchdog.Await(ctx, func() (findings.List, error) {
		if err := f.Project.Load(); err != nil {
			return nil, err
		}
		return targets.Check(f.Project, f.Names), nil
	})
	outcome.Findings = append(outcome.Findings, found...).Sorted()
	return values, outcome, err
}
