package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// estimateHelm scales a sample up, as estimateKustomize does.
func (b *bench) estimateHelm(ctx context.Context, f *chartFleet) (time.Duration, error) {
	sample := min(b.sample, f.size)
	var total time.Duration
	for i := range sample {
		env, err := f.environment(i * f.size / sample)
		if err != nil {
			return 0, err
		}
		for _, r := range env.Releases {
			took, err := b.templateAndCompare(ctx, f, env, r)
			if err != nil {
				return 0, err
			}
			total += took.cpu
		}
	}
	return total / time.Duration(sample) * time.Duration(f.size), nil
}

// templateAndCompare returns what helm takes to render a release, and fails unless golden/ holds the same objects.
func (b *bench) templateAndCompare(ctx context.Context, f *chartFleet, env chartEnvironment, r release) (cost, error) {
	values := filepath.Join(b.dir, "values.json")
	if err := writeFile(values, []byte(r.Values)); err != nil {
		return cost{}, err
	}
	printed, took, err := b.command(ctx, "helm", "template", r.Name, filepath.Join(f.dir, "charts", r.File),
		"--namespace", r.Namespace, "--values", values, "--kube-version", env.Kubernetes, "--include-crds", "--skip-tests")
	if err != nil {
		return cost{}, err
	}
	written, err := readManifests(filepath.Join(f.dir, "golden", env.Name, r.Namespace))
	if err != nil {
		return cost{}, err
	}
	want, err := objectsByName(printed, r.Namespace)
	if err != nil {
		return cost{}, err
	}
	got, err := objectsByName(written, r.Namespace)
	if err != nil {
		return cost{}, err
	}
	if len(want) == 0 || len(got) != len(want) {
		return cost{}, fmt.Errorf("%s in %s has other objects than under helm:\nhelm:   %v\nsluice: %v", r.File, env.Name, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)))
	}
	for name := range want {
		if !reflect.DeepEqual(want[name], got[name]) {
			return cost{}, fmt.Errorf("%s of %s in %s differs from helm's:\nhelm:   %.4000s\nsluice: %.4000s", name, r.File, env.Name, fmt.Sprint(want[name]), fmt.Sprint(got[name]))
		}
	}
	return took, nil
}

// readManifests joins the objects' files in a bundle's folder.
func readManifests(dir string) (stream []byte, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Name() == "kustomization.yaml" {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		stream = fmt.Appendf(stream, "---\n%s", text)
	}
	return stream, nil
}

// objectsByName leaves out the release's namespace, which Sluice writes where helm leaves it to the installation.
func objectsByName(stream []byte, namespace string) (map[string]map[string]any, error) {
	all, err := decodeObjects(stream)
	byName := make(map[string]map[string]any, len(all))
	for _, fields := range all {
		o := unstructured.Unstructured{Object: fields}
		if o.GetNamespace() == namespace || o.GetNamespace() == "" {
			o.SetNamespace("")
		}
		byName[o.GroupVersionKind().GroupKind().String()+" "+o.GetNamespace()+"/"+o.GetName()] = fields
	}
	return byName, err
}
