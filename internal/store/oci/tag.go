package oci

import (
	"context"
	"errors"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// A Tag is a target in a registry or a layout.
//
// Its ledger is an annotation of an image index under a tag of its own. The index lists the candidates' artifacts, which have
// no tag: a registry keeps them while they are listed, and may collect them afterwards. The hold is under a second tag: see [ledger.Ledger.Split].
type Tag struct {
	at      location.Location
	options Options
	store   store
}

// OpenTag contacts nobody yet.
func OpenTag(at location.Location, options Options) (Tag, error) {
	s, err := storeAt(at, options)
	return Tag{at, options, s}, err
}

// Tag returns the tag that the tree is for.
func (p *Pending) Tag() Tag { return Tag{p.to, p.options, p.store} }

// manifest counts a repository that the registry hides as one that does not exist.
func (t Tag) manifest(ctx context.Context, reference string) (blob, error) {
	found, err := t.store.manifest(ctx, reference)
	if _, hidden := errors.AsType[*hiddenError](err); hidden {
		return blob{}, guard.ErrNotFound
	}
	return found, err
}

// Read returns the files at the tag, and the source revision that their artifact records.
func (t Tag) Read(ctx context.Context) (files []tree.File, revision string, err error) {
	manifest, err := t.manifest(ctx, t.at.Tag())
	if err != nil {
		return nil, "", err
	}
	files, _, err = download(ctx, t.store, manifest)
	return files, revisionOf(manifest), err
}

// FilesAt returns the files of the artifact with a digest, in the tag's repository.
func (t Tag) FilesAt(ctx context.Context, digest string) ([]tree.File, error) {
	manifest, err := t.manifest(ctx, digest)
	if err != nil {
		return nil, err
	}
	files, _, err := download(ctx, t.store, manifest)
	return files, err
}
