package oci

import (
	"context"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"sluice.dev/sluice/internal/store/guard"
)

// A Batch is a layout for work on many tags, each of which would otherwise read and rewrite the whole index.
// It takes the lock at the first publish, and no tag moves until [Batch.Close]. Reads may overlap, but not with a publish.
type Batch struct {
	layout
	listing func() (listing, error)
	moved   map[string]v1.Descriptor
	unlock  func()
}

// A listing is a layout's index at one moment.
type listing struct {
	tagged   map[string]v1.Descriptor
	untagged []v1.Descriptor
}

// NewBatch returns a batch for [Options]. It reads nothing yet.
func NewBatch(dir string) *Batch {
	b := &Batch{layout: layout{dir}, moved: map[string]v1.Descriptor{}}
	b.listing = sync.OnceValues(b.list)
	return b
}

// Close moves every tag in one step, and gives up the lock.
func (b *Batch) Close() error {
	if b.unlock != nil {
		defer b.unlock()
	}
	if len(b.moved) == 0 {
		return nil
	}
	if err := b.setTags(b.moved); err != nil {
		return untouched(err)
	}
	return nil
}

func (b *Batch) list() (listing, error) {
	index, err := b.index()
	l := listing{tagged: map[string]v1.Descriptor{}}
	for _, d := range index.Manifests {
		if tag := d.Annotations[tagAnnotation]; tag == "" {
			l.untagged = append(l.untagged, d)
		} else if _, taken := l.tagged[tag]; !taken {
			l.tagged[tag] = d
		}
	}
	return l, err
}

func (b *Batch) manifest(ctx context.Context, reference string) (blob, error) {
	if isDigest(reference) {
		return b.layout.manifest(ctx, reference)
	}
	l, err := b.listing()
	if err != nil {
		return blob{}, err
	}
	d, found := b.moved[reference]
	if !found {
		d, found = l.tagged[reference]
	}
	if !found {
		return blob{}, guard.ErrNotFound
	}
	data, err := b.blob(ctx, d)
	return blob{d.MediaType, data}, err
}

func (b *Batch) referrers(context.Context, string) ([]v1.Descriptor, error) {
	l, err := b.listing()
	return l.untagged, err
}

func (b *Batch) lock() (_ func(), err error) {
	if b.unlock == nil {
		b.unlock, err = b.layout.lock()
		b.listing = sync.OnceValues(b.list) // A rival may have published since the first look.
	}
	return func() {}, err
}

func (b *Batch) tag(_ context.Context, name string, manifest blob) error {
	b.moved[name] = manifest.descriptor()
	return nil
}
