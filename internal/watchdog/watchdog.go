// Package watchdog notices work that runs away with time or memory, and says whose it is.
//
// CUE, templates and kustomize cannot be cancelled. So the watchdog ends a context, with a finding as the cause,
// and whoever waits for the work must give up on it and end the process.
package watchdog

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/wait"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

const (
	interval = 50 * time.Millisecond
	// A longer gap between two looks means that the process was suspended, which is not the work's fault.
	longestGap = 5 * time.Second
	// Garbage does not pile up by smallestLeap between two looks: only one huge value does that.
	smallestLeap = 256 << 20
)

// Work describes something that may run away.
type Work struct {
	// What starts a sentence, as in "Evaluating bundles/web", and Suspect ends "look for".
	What, Suspect       string
	Environment, Bundle string
	Pos                 doc.Pos
	// ExtraTime and ExtraMemory are how many more times the limit is allowed, for work that is large by nature.
	ExtraTime, ExtraMemory int
}

// A Dog watches work on any number of goroutines. A nil Dog watches nothing.
type Dog struct {
	limits Limits
	mu     sync.Mutex
	tasks  map[*task]struct{}
}

type task struct {
	Work
	// since is when it started, moved on by any time that the process was suspended.
	since time.Time
	// floor is the smallest heap that was seen while it ran, or 0 before the first look.
	floor int64
}

type contextKey struct{}

// Start returns a context that carries a Dog, and that ends with a finding as its cause once work passes a limit.
func Start(ctx context.Context, limits Limits) (_ context.Context, stop func()) {
	d := &Dog{limits: limits, tasks: map[*task]struct{}{}}
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, contextKey{}, d))
	// Each has a goroutine of its own, since measuring memory can take seconds.
	if limits.Time > 0 {
		go patrol(ctx, cancel, d.timekeeper())
	}
	if limits.Memory > 0 {
		go patrol(ctx, cancel, d.weigher(heapInUse, heapAfterCollection))
	}
	return ctx, func() { cancel(nil) }
}

// From returns the Dog that ctx carries, or nil.
func From(ctx context.Context) *Dog {
	d, _ := ctx.Value(contextKey{}).(*Dog)
	return d
}

// Watch holds work to the limits until done is called. Waiting for the network, or for other work, belongs outside.
func (d *Dog) Watch(work Work) (done func()) {
	if d == nil {
		return func() {}
	}
	t := &task{Work: work, since: time.Now()}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.tasks[t] = struct{}{}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.tasks, t)
	}
}

func patrol(ctx context.Context, cancel context.CancelCauseFunc, look func() error) {
	// If ctx has ended, it keeps the cause that it has.
	cancel(wait.PollUntilContextCancel(ctx, interval, false, func(context.Context) (bool, error) { return false, look() }))
}

func (d *Dog) timekeeper() func() error {
	last := time.Now()
	return func() error {
		d.mu.Lock()
		defer d.mu.Unlock()
		now := time.Now()
		if gap := now.Sub(last); gap > longestGap {
			for t := range d.tasks {
				t.since = t.since.Add(gap)
			}
		}
		last = now
		if t := d.slowest(now, func(t *task) bool { return now.Sub(t.since) > d.timeFor(t) }); t != nil {
			return t.finding("did not end within "+d.timeFor(t).String(), TimeVariable)
		}
		return nil
	}
}

func (d *Dog) weigher(inUse, afterCollection func() int64) func() error {
	var last, collected int64
	return func() error {
		heap := inUse()
		leap := heap - last
		last = heap
		collected = min(collected, heap)
		// A collection waits for every copy in progress, so a value that keeps doubling would outrun it.
		if err := d.overweight(heap); err == nil || leap > max(d.limits.Memory/2, smallestLeap) {
			return err
		}
		// Most of the heap may be garbage. Only a collection tells, and each must be earned by new growth.
		if heap-collected < d.limits.Memory/4 {
			return nil
		}
		collected = afterCollection()
		last = inUse()
		return d.overweight(collected)
	}
}

// overweight blames a task if the heap has grown past the limit while one ran. Go does not count memory by
// goroutine, so the blame goes to the slowest of those that were there for most of the growth.
func (d *Dog) overweight(heap int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	over := false
	for t := range d.tasks {
		if t.floor == 0 || heap < t.floor {
			t.floor = heap
		}
		over = over || heap-t.floor > d.memoryFor(t)
	}
	if !over {
		return nil
	}
	t := d.slowest(time.Now(), func(t *task) bool { return heap-t.floor > d.memoryFor(t)/2 })
	return t.finding(fmt.Sprintf("took more than %s of memory", resource.NewQuantity(d.memoryFor(t), resource.BinarySI)), MemoryVariable)
}

// slowest returns the suspect that has used the greatest share of its time, or nil.
func (d *Dog) slowest(now time.Time, suspect func(*task) bool) (slowest *task) {
	share := func(t *task) time.Duration { return now.Sub(t.since) / time.Duration(1+t.ExtraTime) }
	for t := range d.tasks {
		if suspect(t) && (slowest == nil || share(t) > share(slowest)) {
			slowest = t
		}
	}
	return slowest
}

func (d *Dog) timeFor(t *task) time.Duration { return d.limits.Time * time.Duration(1+t.ExtraTime) }

func (d *Dog) memoryFor(t *task) int64 { return d.limits.Memory * int64(1+t.ExtraMemory) }

func (w Work) finding(excess, variable string) findings.Finding {
	finding := findings.Configf(w.Pos, "%s %s, so Sluice gave up on it.", w.What, excess).
		WithFixf("look for %s; if the work is meant, raise %s", w.Suspect, variable)
	finding.Environment = w.Environment
	finding.Bundle = w.Bundle
	finding.Sensitive = true // The line may hold an instance's values.
	return finding
}

func heapInUse() int64 { return heapBytes("/memory/classes/heap/objects:bytes") }

func heapAfterCollection() int64 {
	runtime.GC()
	return heapBytes("/gc/heap/live:bytes")
}

func heapBytes(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
