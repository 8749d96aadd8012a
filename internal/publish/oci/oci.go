// Package oci reads and writes trees as OCI artifacts, in registries and in layout folders.
package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/publish/guard"
	"sluice.dev/sluice/internal/publish/location"
	"sluice.dev/sluice/internal/tree"
)

// A store is one tag, or one digest, of a registry or a layout.
type store interface {
	// manifest returns [guard.ErrNotFound] if there is none.
	manifest(ctx context.Context) ([]byte, error)
	open(ctx context.Context, digest v1.Hash) (io.ReadCloser, error)
	// upload stores an artifact under its digest, where no reader of the tag sees it.
	upload(ctx context.Context, a artifact) error
	// tag points the tag at an uploaded manifest, in one step. It first calls allowed, as late as the store permits.
	tag(ctx context.Context, manifest blob, allowed func() error) error
}

func storeAt(at location.Location) (store, error) {
	if at.Kind() == location.KindLayout {
		return layout{at.Address(), at.Tag()}, nil
	}
	return newRegistry(at)
}

// Files returns the files of the artifact at a location. It checks the blobs' digests, but not the tree's.
func Files(ctx context.Context, at location.Location) ([]tree.File, error) {
	s, err := storeAt(at)
	if err != nil {
		return nil, err
	}
	manifest, err := s.manifest(ctx)
	if err != nil {
		return nil, err
	}
	files, _, err := download(ctx, s, manifest)
	return files, err
}

// Pending is a tree that may replace what its tag holds.
type Pending struct {
	store store
	tree  *tree.Tree
	// seen is the manifest that was last checked, and current says that it holds this very tree.
	seen    []byte
	current bool
}

// Prepare reads a tag, and returns a [guard.Refusal] if it holds anything but the same environment's tree.
func Prepare(ctx context.Context, to location.Location, t *tree.Tree) (*Pending, error) {
	s, err := storeAt(to)
	if err != nil {
		return nil, err
	}
	p := &Pending{store: s, tree: t}
	return p, p.check(ctx)
}

// Publish moves the tag to the tree, unless it holds the same files already. It returns the digest that the tag has.
func (p *Pending) Publish(ctx context.Context, from Provenance) (digest string, changed bool, err error) {
	if p.current {
		return blob{data: p.seen}.descriptor().Digest.String(), false, nil
	}
	a, err := build(p.tree, from)
	if err != nil {
		return "", false, err
	}
	if err := p.store.upload(ctx, a); err != nil {
		return "", false, fmt.Errorf("the upload failed, and the tag is as it was: %w", err)
	}
	if err := p.store.tag(ctx, a.manifest, func() error { return p.check(ctx) }); err != nil {
		return "", false, fmt.Errorf("moving the tag: %w", err)
	}
	return a.manifest.descriptor().Digest.String(), true, nil
}

func (p *Pending) check(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	manifest, err := p.store.manifest(ctx)
	if errors.Is(err, guard.ErrNotFound) || err == nil && bytes.Equal(manifest, p.seen) {
		return nil
	}
	if err != nil {
		return err
	}
	files, layerType, err := download(ctx, p.store, manifest)
	marker := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == tree.MarkerName })
	if err == nil && marker < 0 {
		err = guard.Refuse("it has no %s file", tree.MarkerName)
	}
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return guard.Refuse("the tag holds something that Sluice did not write (%w): choose another tag, or delete this one", refusal.Reason)
	}
	if err != nil {
		return err
	}
	if _, err := guard.Replaceable(files[marker].Data, p.tree.Environment); err != nil {
		return err
	}
	// Files are compared, not digests: gzip's output changes between Go releases, and annotations with every source commit.
	p.seen = manifest
	p.current = layerType == types.OCILayer &&
		slices.EqualFunc(files, p.tree.Files, func(a, b tree.File) bool { return a.Path == b.Path && bytes.Equal(a.Data, b.Data) })
	return nil
}

// download reads a manifest's one layer. Content of the wrong shape is a [guard.Refusal]; a failure to read it is not.
func download(ctx context.Context, s store, manifestText []byte) ([]tree.File, types.MediaType, error) {
	var manifest v1.Manifest
	if json.Unmarshal(manifestText, &manifest) != nil || len(manifest.Layers) != 1 || !strings.HasSuffix(string(manifest.Layers[0].MediaType), "gzip") {
		return nil, "", guard.Refuse("it is not an artifact with one tar+gzip layer")
	}
	layer := manifest.Layers[0]
	if err := new(guard.Budget).Spend(layer.Size); err != nil {
		return nil, "", &guard.Refusal{Reason: err}
	}
	packed, err := readBlob(ctx, s, layer)
	if err != nil {
		return nil, "", err
	}
	files, err := unpack(packed)
	if err != nil {
		return nil, "", &guard.Refusal{Reason: err}
	}
	return files, layer.MediaType, nil
}

func readBlob(ctx context.Context, s store, want v1.Descriptor) ([]byte, error) {
	reader, err := s.open(ctx, want.Digest)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(reader, min(want.Size, guard.MaxBytes)+1))
	if err := errors.Join(err, reader.Close()); err != nil {
		return nil, err
	}
	if got := (blob{data: data}).descriptor(); got.Digest != want.Digest || got.Size != want.Size {
		return nil, fmt.Errorf("the blob %s is damaged: its content does not match its digest and size", want.Digest)
	}
	return data, nil
}
