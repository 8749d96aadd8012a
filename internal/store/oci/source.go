package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

// A Repository reads what other tools have pushed to a registry.
type Repository struct{ registry *registry }

// OpenRepository returns the repository of a location, whatever its tag or digest.
func OpenRepository(at location.Location) (Repository, error) {
	r, err := connect(at.Address(), Options{}, Options{}.transport())
	return Repository{r}, err
}

// Files returns the digest and the files of an artifact as flux, oras or Sluice pushes it.
func (r Repository) Files(ctx context.Context, reference string) (digest string, files []tree.File, err error) {
	digest, layers, err := r.layers(ctx, reference)
	if err != nil {
		return "", nil, err
	}
	var budget guard.Budget
	for _, layer := range layers {
		inside, err := r.filesOf(ctx, layer)
		for _, file := range inside {
			err = cmp.Or(err, budget.Spend(int64(len(file.Data))))
		}
		if err != nil {
			return "", nil, err
		}
		files = append(files, inside...)
	}
	return digest, files, nil
}

// Layer is [Repository.Files] for the first layer of a media type. No type means any.
func (r Repository) Layer(ctx context.Context, reference, mediaType string) (digest string, files []tree.File, err error) {
	digest, layers, err := r.layers(ctx, reference)
	if err != nil {
		return "", nil, err
	}
	for _, layer := range layers {
		if mediaType == "" || string(layer.MediaType) == mediaType {
			files, err = r.filesOf(ctx, layer)
			return digest, files, err
		}
	}
	return "", nil, fmt.Errorf("it has no layer of type %q", mediaType)
}

// Digest returns that of the manifest which a tag points at.
func (r Repository) Digest(ctx context.Context, tag string) (string, error) {
	digest, _, err := r.layers(ctx, tag)
	return digest, err
}

func (r Repository) filesOf(ctx context.Context, layer v1.Descriptor) ([]tree.File, error) {
	title := layer.Annotations[titleAnnotation]
	if !isArchive(layer) && title == "" {
		return nil, fmt.Errorf("it has a layer of type %q, which is neither a tar+gzip archive nor a named file", layer.MediaType)
	}
	data, err := r.registry.blob(ctx, layer)
	switch {
	case err != nil:
		return nil, err
	case isArchive(layer):
		return unpack(data)
	}
	return []tree.File{{Path: path.Clean(title), Data: data}}, nil
}

// Chart returns the archive of a chart that `helm push` made.
func (r Repository) Chart(ctx context.Context, reference string) ([]byte, error) {
	_, layers, err := r.layers(ctx, reference)
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		if layer.MediaType == chartLayer || layer.MediaType == "application/tar+gzip" { // The second is from before Helm 3.7.
			return r.registry.blob(ctx, layer)
		}
	}
	return nil, errors.New("it is not a Helm chart")
}

func (r Repository) layers(ctx context.Context, reference string) (digest string, layers []v1.Descriptor, err error) {
	found, err := r.manifest(ctx, reference)
	if err != nil {
		return "", nil, err
	}
	var manifest v1.Manifest
	if json.Unmarshal(found.data, &manifest) != nil || len(manifest.Layers) == 0 {
		return "", nil, errors.New("it is not an artifact with layers")
	}
	var budget guard.Budget
	for _, layer := range manifest.Layers {
		err = cmp.Or(err, budget.Spend(layer.Size))
	}
	return found.digest(), manifest.Layers, err
}

func (r Repository) manifest(ctx context.Context, reference string) (blob, error) {
	found, err := r.registry.manifest(ctx, reference)
	if errors.Is(err, guard.ErrNotFound) {
		err = fmt.Errorf("the registry does not have %s", reference)
	}
	return found, err
}

// Tags lists the repository's tags.
func (r Repository) Tags(ctx context.Context) ([]string, error) { return r.registry.tags(ctx) }

// ImageDigest returns what an image's tag points at. For an image of several platforms that is their index.
func ImageDigest(ctx context.Context, image string) (digest string, err error) {
	tag, err := name.NewTag(image)
	if err != nil {
		return "", errors.New("it is not the name of an image")
	}
	r, err := connect(tag.Context().Name(), Options{}, Options{}.transport())
	if err != nil {
		return "", err
	}
	// Registries do not count a HEAD against their pull limits, but some do not answer one.
	err = r.call(ctx, func(ctx context.Context) error {
		head, err := r.puller.Head(ctx, r.repository.Tag(tag.TagStr()))
		if err == nil && head.Digest.Algorithm == "sha256" {
			digest = head.Digest.String()
		}
		return err
	})
	if digest != "" {
		return digest, err
	}
	found, err := Repository{r}.manifest(ctx, tag.TagStr())
	return found.digest(), err
}
