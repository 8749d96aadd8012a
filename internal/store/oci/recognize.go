package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// Recognize is [Prepare] for a tree that is known only by its marker and its [tree.Tree.Sum]. It downloads no layer.
// It returns nil unless publishing would write nothing: the notes say that the tag's artifact holds the tree,
// the content tag names the same artifact, and the run's key, if any, has signed it. The result has no [Pending.Files].
func Recognize(ctx context.Context, to location.Location, marker tree.Marker, sum string, options Options) (*Pending, error) {
	if reservedTag.MatchString(to.Tag()) {
		return nil, nil
	}
	s, err := storeAt(to, options)
	if err != nil {
		return nil, err
	}
	p := &Pending{to: to, tree: tree.Lazy{Marker: marker}, options: options, store: s}
	manifest, err := p.Tag().manifest(ctx, to.Tag())
	if _, refused := errors.AsType[*guard.Refusal](err); refused || errors.Is(err, guard.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !options.Notes.Holds(manifest.digest(), sum) || !p.isComplete(ctx, manifest) {
		return nil, nil
	}
	p.moving = holding{manifest: manifest, current: true}
	p.content = p.moving
	p.isSigned = options.SignWith != nil
	return p, nil
}

// isComplete reports whether an artifact has its content tag and its signature. [Prepare] reports what cannot be read.
func (p *Pending) isComplete(ctx context.Context, manifest blob) bool {
	named, err := p.store.manifest(ctx, contentTag(p.tree))
	if err != nil || !bytes.Equal(named.data, manifest.data) {
		return false
	}
	// A registry keeps the layers of its manifests, but anybody may delete a layout's files.
	if p.to.Kind() == location.KindLayout && !hasLayer(ctx, p.store, manifest) {
		return false
	}
	return p.options.SignWith == nil || verify(ctx, p.store, manifest.digest(), p.options.SignWith.Public()) == nil
}

func hasLayer(ctx context.Context, s store, of blob) bool {
	var manifest v1.Manifest
	if json.Unmarshal(of.data, &manifest) != nil || len(manifest.Layers) != 1 {
		return false
	}
	_, err := s.blob(ctx, manifest.Layers[0])
	return err == nil
}
