package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"
)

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
