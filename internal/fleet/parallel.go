package fleet

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/watchdog"
)

// A job does the work for one environment. Its value is nil if the environment has an error.
type job[T any] = func(ctx context.Context, name string) (*T, render.Outcome, error)

// inParallel runs a job for each environment, and returns the values that are not nil, in order.
func inParallel[T any](ctx context.Context, f *Fleet, doing string, one job[T]) ([]*T, render.Outcome, error) {
	step, end := f.options.Progress.Start(doing, len(f.Names))
	defer end()
	values := make([]*T, len(f.Names))
	outcomes := make([]render.Outcome, len(f.Names))
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	// A worker keeps the deep stack that CUE needs, which a goroutine for each environment would grow anew.
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() (err error) {
			var i int
			defer func() {
				if fault := recover(); fault != nil {
					err = fmt.Errorf("rendering %s hit a fault in Sluice, which is worth reporting: %v", f.Names[i], fault)
				}
			}()
			for err == nil && running.Err() == nil {
				i = int(taken.Add(1)) - 1
				if i >= len(f.Names) {
					break
				}
				values[i], outcomes[i], err = one(running, f.Names[i])
				step()
			}
			return err
		})
	}
	// If ctx ends first there are no outcomes, and the workers may still be writing.
	finished, err := watchdog.Await(ctx, func() ([]render.Outcome, error) { return outcomes, group.Wait() })
	kept := []*T{}
	var total render.Outcome
	for i, outcome := range finished {
		if values[i] != nil {
			kept = append(kept, values[i])
		}
		total = total.Add(outcome)
	}
	total.Findings = total.Findings.Sorted()
	return kept, total, err
}
