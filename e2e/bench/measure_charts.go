package main

import (
	"context"
	"fmt"
	"path/filepath"
)

// largerFleet is how many times the chart fleet is repeated, to see how memory grows.
const largerFleet = 3

func (b *bench) chartFleet(ctx context.Context) error {
	from := b.charts
	if from == "" {
		from = filepath.Join(b.dir, "own-charts")
		if err := writeOwnCharts(from); err != nil {
			return err
		}
	}
	_, larger, err := b.lockNewCharts(ctx, "more-charts", from, largerFleet*b.chartEnvironments)
	if err != nil {
		return err
	}
	f, cold, err := b.lockNewCharts(ctx, "charts", from, b.chartEnvironments)
	if err != nil {
		return err
	}
	if err := f.edit(); err != nil {
		return err
	}
	diff, err := b.diffOfOneEdit(ctx, f.dir)
	if err != nil {
		return err
	}
	// The comparison with helm takes in the edited environment, as a cache that missed the edit would look fast.
	if _, err := b.warm(ctx, "test", "--update", "-C", f.dir); err != nil {
		return err
	}
	helm, err := b.estimateHelm(ctx, f)
	if err != nil {
		return err
	}
	printRatio(fmt.Sprintf("%d environments of %d charts, empty cache", f.size, len(f.charts)), cold.cpu, helm, 5, 12)
	printRatio("  diff after one edit", diff.cpu, helm, 30, 60)
	printMemory("  peak memory", max(cold.peak, diff.peak), 600)
	if cold.peak > 0 {
		growth := float64(larger.peak) / float64(cold.peak)
		printRow(fmt.Sprintf("  peak memory of %d times the fleet", largerFleet), megabytes(larger.peak), "", fmt.Sprintf("%.2f×", growth), "at most 1.3×", verdict(growth <= 1.3))
	}
	return nil
}

// lockNewCharts makes a chart fleet, and writes its golden/ with an empty cache.
func (b *bench) lockNewCharts(ctx context.Context, name, from string, size int) (*chartFleet, cost, error) {
	f, err := newChartFleet(filepath.Join(b.dir, name), from, size)
	if err != nil {
		return nil, cost{}, err
	}
	took, err := b.cold(ctx, "test", "--update", "-C", f.dir)
	return f, took, err
}
