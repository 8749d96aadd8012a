// Bench generates fleets, runs sluice beside kustomize and helm on the same objects, and prints the costs against their targets.
// Run it with `make bench`. A missed target is reported, and is not a failure.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
)

// settings are the flags.
type settings struct {
	sluice                string
	environments, objects int
	sample                int
	kustomization, root   string
	charts                string
	chartEnvironments     int
}

func main() {
	var s settings
	flag.StringVar(&s.sluice, "sluice", "bin/sluice", "the `program` to measure")
	flag.IntVar(&s.environments, "environments", 1000, "the size of the fleet, at least 10")
	flag.IntVar(&s.objects, "objects", 5000, "the size of the large bundle")
	flag.IntVar(&s.sample, "sample", 10, "how many of a fleet's environments kustomize or helm builds")
	flag.IntVar(&s.chartEnvironments, "chart-environments", 50, "the size of the chart fleet")
	flag.StringVar(&s.charts, "charts", "", "a `folder` of charts, each perhaps with a NAME.values.yaml beside it (default: generated ones)")
	flag.StringVar(&s.kustomization, "kustomization", "", "also measure the kustomization in this `folder`")
	flag.StringVar(&s.root, "root", "", "the `folder` that holds all that it reads (default: its parent)")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) (err error) {
	if s.environments < 10 || s.objects < objectsPerService || s.sample < 1 || s.chartEnvironments < 1 {
		return fmt.Errorf("it takes at least 10 environments, 1 of charts, %d objects and a sample of 1", objectsPerService)
	}
	s.sample = min(s.sample, s.environments)
	if s.charts != "" {
		// A wrong folder should not wait for the other measurements.
		if _, err := findCharts(s.charts); err != nil {
			return err
		}
	}
	s.sluice, err = exec.LookPath(s.sluice)
	if err != nil {
		return err
	}
	s.sluice, err = filepath.Abs(s.sluice)
	if err != nil {
		return err
	}
	b := &bench{settings: s}
	b.dir, err = os.MkdirTemp("", "sluice-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()

	kustomize, _, err := b.command(ctx, "kustomize", "version")
	if err != nil {
		return err
	}
	helm, _, err := b.command(ctx, "helm", "version", "--short")
	if err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, kustomize %s, helm %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), bytes.TrimSpace(kustomize), bytes.TrimSpace(helm))
	printRow("Work", "Sluice", "Peer", "Result", "Target", "")
	// The upstream tree goes first, so that a wrong path does not wait for the fleet.
	for _, measure := range []func(context.Context) error{b.upstream, b.startUp, b.chartFleet, b.largeBundle, b.render, b.publish} {
		if err := measure(ctx); err != nil {
			return err
		}
	}
	fmt.Printf(`
Times are CPU, user and system, unless they say wall. Sluice's include every check and writing the tree.
An empty cache is one run into an empty folder, and diff and publish are the first run after an edit. The other renders
and start-up are the median of %d runs. Publishing is to a local bare repository.
The peer is helm template for the charts, and otherwise kustomize build. It built up to %d evenly spaced environments,
one process for each chart or overlay, and gave the same objects as Sluice. Its figure is their mean times the fleet's size.
It has no cache, so the same figure stands for every row. An upstream tree is built once, and its objects are not compared.
`, repeats, s.sample)
	return nil
}
