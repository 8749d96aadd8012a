package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// repeats is how often a short run is measured.
const repeats = 5

// A cost is what one process took. Peak is resident bytes, or zero if the system does not say.
type cost struct {
	cpu, wall time.Duration
	peak      int64
}

func (b *bench) command(ctx context.Context, program string, args ...string) (output []byte, _ cost, _ error) {
	return b.commandExiting(ctx, 0, program, args...)
}

// commandExiting fails unless the program ends with an exit code.
func (b *bench) commandExiting(ctx context.Context, code int, program string, args ...string) (output []byte, _ cost, _ error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = b.dir
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "SLUICE_CACHE_DIR="+b.cache(), "SLUICE_CACHE_LIMIT=")
	start := time.Now()
	output, err := cmd.Output()
	state := cmd.ProcessState
	if state.ExitCode() != code {
		err = cmp.Or(err, fmt.Errorf("it succeeded, and should have ended with exit code %d", code))
		return nil, cost{}, fmt.Errorf("%s %s: %w\n%.4000s", program, strings.Join(args, " "), err, &stderr)
	}
	return output, cost{state.UserTime() + state.SystemTime(), time.Since(start), peakMemory(state)}, nil
}

func (b *bench) cache() string { return filepath.Join(b.dir, "cache") }

// warm runs sluice with whatever earlier runs left in the cache.
func (b *bench) warm(ctx context.Context, args ...string) (cost, error) {
	_, took, err := b.command(ctx, b.sluice, args...)
	return took, err
}

// cold runs sluice with an empty cache.
func (b *bench) cold(ctx context.Context, args ...string) (cost, error) {
	if err := os.RemoveAll(b.cache()); err != nil {
		return cost{}, err
	}
	return b.warm(ctx, args...)
}

// median repeats a measurement, and returns the middle CPU time, the middle wall time and the highest peak.
func median(measure func() (cost, error)) (cost, error) {
	var cpu, wall []time.Duration
	var peak int64
	for range repeats {
		took, err := measure()
		if err != nil {
			return cost{}, err
		}
		cpu = append(cpu, took.cpu)
		wall = append(wall, took.wall)
		peak = max(peak, took.peak)
	}
	slices.Sort(cpu)
	slices.Sort(wall)
	return cost{cpu[repeats/2], wall[repeats/2], peak}, nil
}
