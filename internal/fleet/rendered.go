package fleet

import (
	"cmp"
	"context"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

// A Summary describes one environment's tree. Its JSON form is public.
type Summary struct {
	Name    string `json:"name"`
	Objects int    `json:"objects"`
	Digest  string `json:"digest"`
	// Cached says that this run did not have to render the environment.
	Cached bool `json:"-"`
}

// Rendered is an environment that rendered without an error, in this run or an earlier one.
type Rendered struct {
	Summary

	cache     *renderCache
	renderOne RenderFunc
	// publishing says that the findings are judged as for a publish, so they are cached apart.
	publishing bool
	// baseline is the [Baseline.Version] that the findings depend on, if any.
	baseline string
	outcome  render.Outcome
	// record is what the cache has of this render, or nil. It is for the environment that fingerprint describes.
	record      *record
	fingerprint project.Fingerprint
	// sum is the tree's [tree.Tree.Sum], and is set only with a cache. Result and tree are nil while Cached.
	sum    string
	result *render.Result
	tree   *tree.Tree
}

// load takes the environment from the cache, or else renders it.
func (r *Rendered) load(ctx context.Context) error {
	if r.cache != nil && r.cache.recall(r) {
		return nil
	}
	_, _, err := r.Result(ctx)
	return err
}

// Tree returns the environment's files. If the cache does not have them, it renders them again.
func (r *Rendered) Tree(ctx context.Context) (*tree.Tree, error) {
	if r.Cached {
		if stored := r.cache.recallTree(r.sum); stored != nil {
			return stored, nil
		}
	}
	_, built, err := r.Result(ctx)
	return built, err
}

// Result returns the objects and their tree. The cache has no objects, so it renders a cached environment again.
func (r *Rendered) Result(ctx context.Context) (*render.Result, *tree.Tree, error) {
	if r.result != nil {
		return r.result, r.tree, nil
	}
	result, outcome, err := r.renderOne(ctx, r.Name)
	r.outcome = outcome
	r.record = nil
	if result == nil {
		return nil, nil, cmp.Or[error](err, outcome.Findings)
	}
	r.tree, err = result.Tree()
	if err != nil {
		return nil, nil, err
	}
	r.result = result
	r.Summary = Summary{Name: r.Name, Objects: len(result.Objects), Digest: r.tree.Digest}
	if r.cache != nil {
		r.sum = r.tree.Sum()
		r.cache.remember(r)
	}
	return r.result, r.tree, nil
}

// Outcome returns the environment's part of the fleet's outcome.
func (r *Rendered) Outcome() render.Outcome { return r.outcome }

// Findings returns what rendering the environment found.
func (r *Rendered) Findings() findings.List { return r.outcome.Findings }

// Sum returns the [tree.Tree.Sum] of the environment's files, or "" if no cache is in use.
func (r *Rendered) Sum() string { return r.sum }
