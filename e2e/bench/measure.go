package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"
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
	dir, services := filepath.Join(b.dir, "large"), b.objects/objectsPerService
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

// estimateKustomize scales a sample up: each overlay is a separate run on as many objects, so the cost is linear.
func (b *bench) estimateKustomize(ctx context.Context, f *fleet) (time.Duration, error) {
	var total time.Duration
	for i := range b.sample {
		took, err := b.compare(ctx, f, i*f.size/b.sample)
		if err != nil {
			return 0, err
		}
		total += took.cpu
	}
	return total / time.Duration(b.sample) * time.Duration(f.size), nil
}

func (b *bench) compare(ctx context.Context, f *fleet, index int) (cost, error) {
	env := f.environment(index)
	overlay, err := f.writeOverlay(env)
	if err != nil {
		return cost{}, err
	}
	return b.buildAndCompare(ctx, overlay, filepath.Join(f.dir, "hydrated", env.Name))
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
	for i, work := range []string{"Publishing the fleet to one branch", "  one environment edited"} {
		if err := f.edit(); err != nil {
			return err
		}
		took, err := b.warm(ctx, "publish", "-C", f.dir)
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
		printRow(work, seconds(took.cpu), "", fmt.Sprint(commits-i, " commit"), "1 commit", verdict(commits-i == 1))
		peak = max(peak, took.peak)
	}
	printMemory("  peak memory", peak, 600)
	return nil
}

// upstream copies the tree into a project, as a source may read nothing outside of one.
func (b *bench) upstream(ctx context.Context) error {
	if b.kustomization == "" {
		return nil
	}
	target, err := filepath.Abs(b.kustomization)
	if err != nil {
		return err
	}
	root, err := filepath.Abs(cmp.Or(b.root, filepath.Dir(target)))
	if err != nil {
		return err
	}
	inside, err := filepath.Rel(root, target)
	if err != nil || !filepath.IsLocal(inside) {
		return fmt.Errorf("%s is not inside %s", target, root)
	}
	if _, err := os.Stat(target); err != nil {
		return err
	}
	if toScratch, err := filepath.Rel(root, b.dir); err == nil && filepath.IsLocal(toScratch) {
		return fmt.Errorf("%s would be copied into itself: name a smaller root", root)
	}
	dir := filepath.Join(b.dir, "project")
	if err := os.CopyFS(filepath.Join(dir, "upstream"), os.DirFS(root)); err != nil {
		return err
	}
	if err := writeUpstreamProject(dir, filepath.ToSlash(inside)); err != nil {
		return err
	}
	_, kustomize, err := b.command(ctx, "kustomize", "build", filepath.Join(dir, "upstream", inside))
	if err != nil {
		return fmt.Errorf("%w\nOnly %s was copied: if the kustomization reads more, name a larger root", err, root)
	}
	cold, err := b.cold(ctx, "render", "-C", dir)
	if err != nil {
		return err
	}
	printRatio("The upstream tree, empty cache", cold.cpu, kustomize.cpu, 3, 10)
	unchanged, err := median(func() (cost, error) { return b.warm(ctx, "render", "-C", dir) })
	if err == nil {
		printRatio("  nothing changed", unchanged.cpu, kustomize.cpu, 50, 100)
	}
	return err
}

// buildAndCompare returns what kustomize takes to build an overlay, and fails unless a tree holds the same objects.
func (b *bench) buildAndCompare(ctx context.Context, overlay, tree string) (cost, error) {
	want, took, err := b.build(ctx, overlay)
	if err != nil {
		return cost{}, err
	}
	got, _, err := b.build(ctx, tree)
	if err != nil {
		return cost{}, err
	}
	if len(want) != objectsPerEnvironment || len(got) != len(want) {
		return cost{}, fmt.Errorf("%s has %d objects and %s has %d, and both should have %d", overlay, len(want), tree, len(got), objectsPerEnvironment)
	}
	// kustomize sorts both alike.
	for i := range want {
		if !reflect.DeepEqual(want[i], got[i]) {
			return cost{}, fmt.Errorf("%s differs from its overlay:\nkustomize: %v\nsluice:    %v", filepath.Base(tree), want[i], got[i])
		}
	}
	return took, nil
}

func (b *bench) build(ctx context.Context, dir string) ([]map[string]any, cost, error) {
	text, took, err := b.command(ctx, "kustomize", "build", dir)
	if err != nil {
		return nil, cost{}, err
	}
	objects, err := decodeObjects(text)
	return objects, took, err
}

// decodeObjects reads a stream of YAML as kubectl does, without its empty documents.
func decodeObjects(stream []byte) (objects []map[string]any, _ error) {
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(stream))
	for {
		var object map[string]any
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}
