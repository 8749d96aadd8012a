package fleet

import (
	"context"
	"sync"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

// NoBaseline is the [Baseline.Version] of an environment that has no earlier release.
const NoBaseline = "none"

// A Baseline is one environment's last release. One goroutine uses it.
type Baseline interface {
	// Version is equal only for equal trees. It is "" if nothing identifies the tree, also once Tree has found another than it promised.
	Version() string
	// Tree reads the tree, which is nil if there is none.
	Tree() (*tree.Tree, error)
}

// CheckAgainst is [Fleet.Check] with the rules about upgrades. The cache answers for an environment that was checked against
// the same version before. It also names the environments that reached the rules without a baseline. Calls of find overlap.
func (f *Fleet) CheckAgainst(ctx context.Context, options render.Options, find func(ctx context.Context, name string) Baseline) (_ Outcome, absent []string, _ error) {
	type running struct {
		rendered *Rendered
		baseline Baseline
	}
	var current, isAbsent sync.Map
	options.Baseline = func(_ context.Context, env *project.Environment) (*tree.Tree, error) {
		value, _ := current.Load(env.Name)
		job := value.(running)
		earlier, err := job.baseline.Tree()
		if job.baseline.Version() == "" {
			job.rendered.cache = nil
		}
		if err == nil && earlier == nil {
			isAbsent.Store(env.Name, true)
		}
		return earlier, err
	}
	load := func(ctx context.Context, r *Rendered) error {
		baseline := find(ctx, r.Name)
		switch version := baseline.Version(); version {
		case "":
			r.cache = nil
		case NoBaseline: // The findings are then those of a plain check.
		default:
			r.baseline = version
		}
		current.Store(r.Name, running{r, baseline})
		defer current.Delete(r.Name)
		err := r.load(ctx)
		if r.Cached && baseline.Version() == NoBaseline {
			isAbsent.Store(r.Name, true)
		}
		return err
	}
	_, outcome, err := each(ctx, f, options, load, useNothing)
	without := f.Filter(func(name string) bool {
		_, found := isAbsent.Load(name)
		return found
	})
	return outcome, without.Names, err
}
