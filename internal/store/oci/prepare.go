package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// A holding is what a tag was last seen to hold. The zero value is no tag.
type holding struct {
	manifest blob
	files    []tree.File
	// current says that it is the very tree that is being published, whose files are not kept here.
	current bool
}

func (h holding) exists() bool { return h.manifest.data != nil }

// Pending is a tree that may replace what its tag holds.
type Pending struct {
	// Admit, if set, is asked about a tree that a rival has put at the tag since [Prepare]. Its error leaves the tag alone.
	Admit func([]tree.File) error

	to      location.Location
	tree    tree.Lazy
	options Options
	store   store

	moving, content, candidate holding
	// hidden says that the registry would not tell whether the repository exists.
	hidden bool
	// withheld says that it would not hand out the upload while that was unsigned.
	withheld bool
	// isSigned says that the key is known to have signed what the tag holds.
	isSigned bool
}

// Prepare reads a tag, and returns a [guard.Refusal] if it holds anything but the same environment's tree. It writes nothing.
func Prepare(ctx context.Context, to location.Location, t tree.Lazy, options Options) (*Pending, error) {
	if reservedTag.MatchString(to.Tag()) {
		return nil, guard.Refuse("a tag of this form names one content or its signatures, and must never move: choose another tag")
	}
	s, err := storeAt(to, options)
	if err != nil {
		return nil, err
	}
	p := &Pending{to: to, tree: t, options: options, store: s}
	err = p.readMoving(ctx)
	_, p.hidden = errors.AsType[*hiddenError](err)
	if p.hidden {
		return p, nil
	}
	if err != nil {
		return p, err
	}
	return p, p.readContent(ctx)
}

// Files returns what the tag holds, which is nothing if it is new.
func (p *Pending) Files() []tree.File { return p.filesOf(p.moving) }

func (p *Pending) filesOf(h holding) []tree.File {
	if h.current {
		return p.tree.Load().Files
	}
	return h.files
}

// Revision returns the source revision that the tag's artifact records, or "".
func (p *Pending) Revision() string { return revisionOf(p.moving.manifest) }

func revisionOf(stored blob) string {
	var manifest v1.Manifest
	_ = json.Unmarshal(stored.data, &manifest) // A tag that is new records none.
	return manifest.Annotations[revisionAnnotation]
}

func (p *Pending) readMoving(ctx context.Context) error {
	found, err := p.read(ctx, p.to.Tag())
	files := p.filesOf(found)
	marker := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == tree.MarkerName })
	if err == nil && found.exists() && marker < 0 {
		err = guard.Refuse("it has no %s file", tree.MarkerName)
	}
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return guard.Refuse("the tag holds something that Sluice did not write (%w): choose another tag, or delete this one", refusal.Reason)
	}
	if err == nil && found.exists() {
		_, err = guard.Replaceable(files[marker].Data, p.tree.Environment, p.options.RenamedFrom)
	}
	if err == nil {
		p.moving = found
	}
	return err
}

// readContent does not take the tag's name on trust: what it holds is about to be signed and deployed.
func (p *Pending) readContent(ctx context.Context) error {
	found, err := p.read(ctx, contentTag(p.tree))
	if _, refused := errors.AsType[*guard.Refusal](err); refused || err == nil && found.exists() && !found.current {
		return guard.Refuse("the tag %s names this tree but holds something else, and Sluice never moves such a tag: find out who wrote it, and delete it", contentTag(p.tree))
	}
	if err == nil {
		p.content = found
	}
	return err
}

func (p *Pending) read(ctx context.Context, tag string) (holding, error) {
	if err := ctx.Err(); err != nil {
		return holding{}, err
	}
	manifest, err := p.store.manifest(ctx, tag)
	if errors.Is(err, guard.ErrNotFound) {
		return holding{}, nil
	}
	if err != nil {
		return holding{}, err
	}
	return p.open(ctx, manifest)
}

func (p *Pending) open(ctx context.Context, manifest blob) (holding, error) {
	for _, known := range []holding{p.moving, p.content} {
		if known.exists() && bytes.Equal(known.manifest.data, manifest.data) {
			return known, nil
		}
	}
	files, layerType, err := download(ctx, p.store, manifest)
	if err != nil {
		return holding{}, err
	}
	t := p.tree.Load()
	// Files are compared, not digests: gzip's output changes between Go releases, and annotations with every source commit.
	current := layerType == types.OCILayer &&
		slices.EqualFunc(files, t.Files, func(a, b tree.File) bool { return a.Path == b.Path && bytes.Equal(a.Data, b.Data) })
	if current {
		files = nil
		p.options.Notes.Learn(manifest.digest(), t)
	}
	return holding{manifest, files, current}, nil
}
