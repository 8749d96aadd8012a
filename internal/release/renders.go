package release

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
	"sluice.dev/sluice/internal/watchdog"
)

// errRender says that an environment which the cache took for sound has an error finding.
var errRender = errors.New("an environment did not render")

// renders are the trees of one publish. Those that the cache knows start as their markers, and are rendered only if a target needs them.
type renders struct {
	PublishRequest
	options     render.Options
	renderAgain fleet.RenderFunc
	checker     check.Checker
	memory      objectMemory
	awaited     func() map[string]bool

	// all and outcomes have an element for each of the fleet's names, and outcome is the sum.
	all      []gatedTree
	outcomes []render.Outcome
	outcome  fleet.Outcome
}

func newRenders(request PublishRequest) *renders {
	r := &renders{PublishRequest: request, options: render.Options{Publishing: true}, awaited: sync.OnceValue(request.Fleet.Project.Awaited)}
	r.renderAgain = request.Fleet.Renderer(r.options)
	r.outcomes = make([]render.Outcome, len(request.Fleet.Names))
	return r
}

// start takes each tree from the cache, or else renders it. The selection and the targets always come from the project itself.
func (r *renders) start(ctx context.Context) error {
	p := r.Fleet.Project
	_, end := r.Progress.Start("Reading the project", 0)
	mistakes, err := watchdog.Await(ctx, func() (findings.List, error) {
		if err := p.Load(); err != nil {
			return nil, err
		}
		return targets.Check(p, r.Fleet.Names), r.Fleet.VerifySelection()
	})
	end()
	if err != nil {
		return err
	}
	r.all, r.outcome, err = fleet.Each(ctx, r.Fleet, r.options, func(one *fleet.Rendered) (gatedTree, error) {
		if !one.Cached || one.Sum() == "" || one.Findings().Err() != nil {
			return r.fresh(ctx, one)
		}
		return r.recalled(ctx, one)
	})
	// The cache may say that the targets are valid.
	if r.outcome.Trees != nil && mistakes.Err() != nil {
		r.outcome.Findings = append(r.outcome.Findings, mistakes...).Sorted()
		r.outcome.Trees = nil
	}
	return err
}

// replace is a [replacer]. What the renders find takes the place of what the cache said.
func (r *renders) replace(ctx context.Context, environments []string) ([]gatedTree, error) {
	stale := r.Fleet.Filter(func(name string) bool {
		_, found := slices.BinarySearch(environments, name)
		return found
	})
	for _, name := range environments {
		r.outcomes[r.index(name)] = render.Outcome{}
	}
	var others render.Outcome
	for _, outcome := range r.outcomes {
		others = others.Add(outcome)
	}
	trees, outcome, err := fleet.Each(ctx, stale, r.options, func(one *fleet.Rendered) (gatedTree, error) { return r.fresh(ctx, one) })
	r.outcome.Outcome = others.Add(outcome.Outcome)
	r.outcome.Findings = r.outcome.Findings.Sorted()
	if outcome.Trees == nil {
		return nil, cmp.Or(err, errRender)
	}
	for i, summary := range outcome.Trees {
		r.all[r.index(summary.Name)] = trees[i]
		r.outcome.Trees[r.index(summary.Name)] = summary
	}
	return trees, nil
}

func (r *renders) index(name string) int {
	i, _ := slices.BinarySearch(r.Fleet.Names, name)
	return i
}

func (r *renders) recalled(ctx context.Context, one *fleet.Rendered) (gatedTree, error) {
	env, err := r.Fleet.Project.Environment(one.Name)
	if err != nil {
		return gatedTree{}, err
	}
	marker := tree.Marker{Environment: one.Name, Digest: one.Digest}
	gated, err := r.place(one, env, tree.Lazy{Marker: marker}, gate.Recalled(env, marker))
	if err == nil && gate.ReadsKeys(env.Delivery, r.Options, gated.agentReads) {
		return r.fresh(ctx, one)
	}
	gated.Recalled = one.Sum()
	return gated, err
}

func (r *renders) fresh(ctx context.Context, one *fleet.Rendered) (gatedTree, error) {
	result, built, err := one.Result(ctx)
	if err != nil {
		return gatedTree{}, err
	}
	t := built.Lazy()
	if r.memory.add(one.Objects) {
		t = built.Compressed()
	}
	g := gate.New(&r.checker, result, t)
	// Somebody else's program runs only once.
	if !result.RanExec {
		name := one.Name
		r.memory.keep(func() { g.Forget(func() (*render.Result, error) { return renderAlone(ctx, r.renderAgain, name) }) })
	}
	return r.place(one, result.Environment, t, g)
}

// place gives a tree its targets and its part in the rollout, and keeps what its render found.
func (r *renders) place(one *fleet.Rendered, env *project.Environment, t tree.Lazy, g *gate.Gate) (gatedTree, error) {
	r.outcomes[r.index(one.Name)] = one.Outcome()
	gated, err := r.address(r.Fleet.Project.Root, env, t, g)
	gated.Step.Candidate = env.Promotion != nil
	gated.Step.Awaited = r.awaited()[env.Name]
	return gated, err
}

// renderAlone renders an environment whose findings matter only if they keep it from rendering.
func renderAlone(ctx context.Context, renderOne fleet.RenderFunc, name string) (*render.Result, error) {
	return watchdog.Await(ctx, func() (*render.Result, error) {
		result, outcome, err := renderOne(ctx, name)
		if result == nil {
			return nil, cmp.Or[error](err, outcome.Findings)
		}
		return result, err
	})
}
