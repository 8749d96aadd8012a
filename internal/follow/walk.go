package follow

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/source/remote"
	"sluice.dev/sluice/internal/watchdog"
)

// One unit's sources, variables and values may be the output of another. So each expansion records what it looked up,
// and is done again whenever an answer changes, as an agent's reconciliation would be.

const (
	// parallelRuns is how often a unit is expanded beside others. After that it takes turns, so that two charts
	// which each bring a CRD unless the other has do not swap places for ever.
	parallelRuns = 3
	maxRuns      = 20
	// fetches is how many units are expanded at once, at least. Most of them wait for the network.
	fetches = 8
)

// A walk is one run of [Follow].
type walk struct {
	Request
	ctx         context.Context
	dog         *watchdog.Dog
	rootSources []GitSource
	tasks       map[objects.ID]*task
}

// A task is the last expansion of one unit.
type task struct {
	agent Agent
	// definition is what the unit's object is now, and expanded is what it was then.
	definition, expanded *objects.Object
	expansion            units.Expansion
	findings             findings.List
	lookups              []lookup
	runs                 int
	// rendersChart says that the unit waits until the others have settled, as it costs much more.
	rendersChart bool
	// isNoUnit says that the expansion ended with [ErrNoUnit].
	isNoUnit bool
	builds   memo.Values[buildKey, []*objects.Object, findings.List]
}

// A lookup reports whether a question still has the answer that an expansion got.
type lookup func(*survey) bool

func (t *task) isStale(now *survey) bool {
	if t.expanded == nil || !t.expanded.Root.Equal(t.definition.Root) {
		return true
	}
	return slices.ContainsFunc(t.lookups, func(holds lookup) bool { return !holds(now) })
}

// settle expands until no unit is stale.
func (w *walk) settle(root *units.Unit) (*survey, error) {
	for {
		now := w.survey(root)
		if adoptNamespaces(root, now.units[1:]) {
			continue
		}
		next := w.next(now)
		if len(next) == 0 {
			return now, nil
		}
		var group errgroup.Group
		group.SetLimit(max(fetches, runtime.GOMAXPROCS(0)))
		for _, t := range next {
			group.Go(func() error { return w.expand(now, t) })
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
	}
}

// next returns the stale tasks to run now.
func (w *walk) next(now *survey) []*task {
	var cheap, charts []*task
	for _, unit := range now.units[1:] {
		switch t := w.tasks[unit.Object.ID()]; {
		case t.runs > maxRuns || !t.isStale(now):
		case t.rendersChart:
			charts = append(charts, t)
		default:
			cheap = append(cheap, t)
		}
	}
	stale := cheap
	if len(stale) == 0 {
		stale = charts
	}
	if fresh := slices.DeleteFunc(slices.Clone(stale), func(t *task) bool { return t.runs >= parallelRuns }); len(fresh) > 0 {
		return fresh
	}
	return stale[:min(1, len(stale))]
}

// expand runs a task. Its error is a failure to run.
func (w *walk) expand(now *survey, t *task) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = watchdog.PanicError(fault)
		}
	}()
	scope := &Scope{walk: w, survey: now, task: t}
	expansion, problem := t.agent.Expand(scope, t.definition)
	if errors.Is(problem, errPostponed) {
		t.rendersChart = true
		return nil
	}
	// A unit that only follows a changed answer may take as many turns as there are units. One that feeds itself is caught here.
	if !sameObjects(t.expansion.Objects, expansion.Objects) || t.runs < parallelRuns {
		t.runs++
	}
	if t.runs > maxRuns {
		problem = t.definition.ErrorfAt(findings.Config, nil, "What this %s applies changes its own input, again and again, so the agent would never settle.", t.definition.Kind()).
			WithFix("take what it reads out of what it applies")
	}
	t.expanded = t.definition
	t.lookups = scope.lookups
	t.expansion = expansion
	t.expansion.Builds = scope.builds
	t.findings = scope.findings
	if err := t.fail(problem); err != nil {
		return err
	}
	t.findings = blameUnit(t.findings, t.definition)
	return w.ctx.Err()
}

// fail records why an expansion is not whole. It returns an error that is no user's mistake.
func (t *task) fail(problem error) error {
	t.isNoUnit = errors.Is(problem, ErrNoUnit)
	if problem == nil || t.isNoUnit {
		return nil
	}
	if unfollowed, ok := errors.AsType[unfollowedError](problem); ok {
		t.expansion.Unfollowed = unfollowed.reason
		t.expansion.Elsewhere = unfollowed.elsewhere
		return nil
	}
	found, isMistake := findings.From(problem)
	if !isMistake {
		return problem
	}
	switch i := slices.IndexFunc(found, func(f findings.Finding) bool { return f.Rule == remote.Unavailable }); {
	case i >= 0:
		t.expansion.Unfollowed = found[i].Message
	case t.expansion.Doubt != "":
		t.expansion.Unfollowed = "It does not render without " + t.expansion.Doubt + ", which only the cluster has. " + found.Sorted()[0].Message
	default:
		t.expansion.Unfollowed = "It has an error, which is among the findings."
		t.findings = append(t.findings, found...)
	}
	return nil
}

// blameUnit gives the findings that name no object, or no place, those of their unit.
func blameUnit(found findings.List, unit *objects.Object) findings.List {
	found = slices.Clone(found).OrAt(unit.Pos())
	for i := range found {
		if found[i].Object.Kind == "" {
			found[i].Object = unit.Blame()
		}
	}
	return found
}

func sameObject(a, b *objects.Object) bool {
	return a == b || a != nil && b != nil && a.Root.Equal(b.Root)
}

func sameObjects(a, b []*objects.Object) bool { return slices.EqualFunc(a, b, sameObject) }
