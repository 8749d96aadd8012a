package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"time"
)

// A bench takes measurements in one scratch folder, and prints each.
type bench struct {
	settings
	dir string
}

func (b *bench) startUp(ctx context.Context) error {
	took, err := median(func() (cost, error) { return b.warm(ctx, "version") })
	if err == nil {
		printUnder("Start-up, wall", took.wall, 50*time.Millisecond)
	}
	return err
}

func (b *bench) largeBundle(ctx context.Context) error {
	dir := filepath.Join(b.dir, "large")
	services := b.objects / objectsPerService
	if err := writeLargeProject(dir, services); err != nil {
		return err
	}
	took, err := b.cold(ctx, "render", "-C", dir)
	if err == nil {
		printUnder(fmt.Sprintf("One bundle of %d objects, three functions", services*objectsPerService), took.cpu, 3*time.Second)
	}
	return err
}

func (b *bench) render(ctx context.Context) error {
	_, small, err := b.renderNew(ctx, "tenth", b.environments/10)
	if err != nil {
		return err
	}
	f, cold, err := b.renderNew(ctx, "fleet", b.environments)
	if err != nil {
		return err
	}
	kustomize, err := b.estimateKustomize(ctx, f)
	if err != nil {
		return err
	}
	printRatio(fmt.Sprintf("%d environments of %d objects, empty cache", f.size, objectsPerEnvironment), cold.cpu, kustomize, 25, 50)

	again := func() (cost, error) { return b.warm(ctx, "render", "-C", f.dir) }
	unchanged, err := median(again)
	if err != nil {
		return err
	}
	printRatio("  nothing changed", unchanged.cpu, kustomize, 400, 700)

	edited, err := median(func() (cost, error) {
		if err := f.edit(); err != nil {
			return cost{}, err
		}
		return again()
	})
	if err != nil {
		return err
	}
	// A cache that missed the edit would look fast.
	if _, err := b.compare(ctx, f, editedEnvironment); err != nil {
		return err
	}
	printRatio("  one environment edited", edited.cpu, kustomize, 250, 500)

	printMemory("  peak memory", max(cold.peak, unchanged.peak, edited.peak), 600)
	growth := cold.cpu.Seconds() / small.cpu.Seconds()
	printRow(fmt.Sprintf("  empty cache, against %d environments", f.size/10), seconds(small.cpu), "", times(growth), "at most 12×", verdict(growth <= 12))
	perCore := cold.cpu.Seconds() / float64(runtime.GOMAXPROCS(0))
	printRow("  empty cache, wall against CPU per core", seconds(cold.wall), "", times(cold.wall.Seconds()/perCore), "close to 1×", "")
	return b.oneEdit(ctx, f, kustomize)
}

func (b *bench) renderNew(ctx context.Context, name string, size int) (*fleet, cost, error) {
	f := &fleet{dir: filepath.Join(b.dir, name), size: size}
	if err := f.write(); err != nil {
		return nil, cost{}, err
	}
	took, err := b.cold(ctx, "render", "-C", f.dir)
	return f, took, err
}

func (b *bench) publish(ctx context.Context) error {
	f := &fleet{dir: filepath.Join(b.dir, "published"), size: b.environments, delivered: true}
	if err := f.write(); err != nil {
		return err
	}
	repository := filepath.Join(f.dir, "hydrated.git")
	if _, _, err := b.command(ctx, "git", "init", "--bare", repository); err != nil {
		return err
	}
	var peak int64
	for i, step := range []struct {
		work string
		run  func(context.Context, ...string) (cost, error)
	}{{"Publishing to one branch, empty cache", b.cold}, {"  one environment edited", b.warm}} {
		if err := f.edit(); err != nil {
			return err
		}
		took, err := step.run(ctx, "publish", "-C", f.dir)
		if err != nil {
			return err
		}
		count, _, err := b.command(ctx, "git", "--git-dir", repository, "rev-list", "--count", "main")
		if err != nil {
			return err
		}
		var commits int
		if _, err := fmt.Sscan(string(count), &commits); err != nil {
			return err
		}
		printRow(step.work, seconds(took.cpu), "", fmt.Sprint(commits-i, " commit"), "1 commit", verdict(commits-i == 1))
		peak = max(peak, took.peak)
	}
	printMemory("  peak memory", peak, 600)
	return nil
}
