package oci

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/store/location"
)

const (
	ledgerPrefix     = "sluice-ledger-"
	holdPrefix       = "sluice-hold-"
	ledgerAnnotation = "dev.sluice.ledger"
	maxTagLength     = 128
	// ledgerAttempts allows for rivals that replace the ledger between a write and its reading back.
	ledgerAttempts = 10
)

// beside names a tag that belongs to this one.
func (t Tag) beside(prefix string) string {
	if name := prefix + t.at.Tag(); len(name) <= maxTagLength {
		return name
	}
	return fmt.Sprintf("%s%x", prefix, sha256.Sum256([]byte(t.at.Tag())))
}

// Ledger reads the tag's ledger.
func (t Tag) Ledger(ctx context.Context) (*ledger.Ledger, error) {
	stored, _, err := t.readLedger(ctx)
	return stored, err
}

func (t Tag) readLedger(ctx context.Context) (*ledger.Ledger, []v1.Descriptor, error) {
	releases, listed, err := t.readPart(ctx, t.beside(ledgerPrefix))
	if err != nil {
		return nil, nil, err
	}
	rollbacks, _, err := t.readPart(ctx, t.beside(holdPrefix))
	if err != nil {
		return nil, nil, err
	}
	return ledger.Join(releases, rollbacks), listed, nil
}

func (t Tag) readPart(ctx context.Context, tag string) (*ledger.Ledger, []v1.Descriptor, error) {
	found, err := t.manifest(ctx, tag)
	if errors.Is(err, guard.ErrNotFound) {
		return &ledger.Ledger{}, nil, nil
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the tag %s: %w", tag, err)
	}
	var index v1.IndexManifest
	_ = json.Unmarshal(found.data, &index) // What is no index has no annotation, and is reported as damaged.
	stored, err := ledger.Parse([]byte(index.Annotations[ledgerAnnotation]))
	if err != nil {
		return nil, nil, guard.Refuse("the ledger at the tag %s cannot be read, as %w", tag, err)
	}
	return stored, index.Manifests, nil
}

// UpdateLedger edits the tag's ledger, and writes only the parts that change. Offered is the candidate that apply adds, if any.
// A registry cannot compare and swap, so it reads the ledger back, and edits it again if a rival has replaced it.
func (t Tag) UpdateLedger(ctx context.Context, apply func(*ledger.Ledger), offered Offered) error {
	unlock, err := t.store.lock()
	if err != nil {
		return err
	}
	defer unlock()
	var written []byte
	var failure error
	for range ledgerAttempts {
		stored, listed, err := t.readLedger(ctx)
		if err != nil {
			return cmp.Or(failure, err)
		}
		if bytes.Equal(stored.Text(), written) && !offered.isUnlisted(stored, listed) {
			return nil
		}
		releases, rollbacks := stored.Split()
		oldReleases := releases.Text()
		oldRollbacks := rollbacks.Text()
		apply(stored)
		written = stored.Text()
		releases, rollbacks = stored.Split()
		hasNewReleases := !bytes.Equal(releases.Text(), oldReleases) || offered.isUnlisted(stored, listed)
		hasNewRollbacks := !bytes.Equal(rollbacks.Text(), oldRollbacks)
		if !hasNewReleases && !hasNewRollbacks {
			return nil
		}
		if failure != nil {
			// A registry refuses an index that lists what its retention policy has deleted.
			count := len(listed)
			listed = t.existing(ctx, listed)
			if len(listed) == count {
				return failure
			}
		}
		failure = nil
		if hasNewReleases {
			failure = t.writePart(ctx, t.beside(ledgerPrefix), releases, append(listed, offered.descriptor))
		}
		// The hold goes last, so that a rollback is not marked as done before its arrival is stored.
		if hasNewRollbacks && failure == nil {
			failure = t.writePart(ctx, t.beside(holdPrefix), rollbacks, nil)
		}
	}
	return cmp.Or(failure, fmt.Errorf("others replaced the ledger at the tag %s during each of %d attempts; run this again", t.beside(ledgerPrefix), ledgerAttempts))
}

// isUnlisted reports whether the artifact is a candidate that the index has dropped, as a retention policy had deleted it.
func (o Offered) isUnlisted(l *ledger.Ledger, listed []v1.Descriptor) bool {
	return o.Digest != "" && isCandidate(l, o.descriptor) && !lists(listed, o.descriptor)
}

func isCandidate(l *ledger.Ledger, artifact v1.Descriptor) bool {
	return slices.ContainsFunc(l.Candidates, func(c ledger.Candidate) bool { return c.Artifact == artifact.Digest.String() })
}

func lists(listed []v1.Descriptor, artifact v1.Descriptor) bool {
	return slices.ContainsFunc(listed, func(d v1.Descriptor) bool { return d.Digest == artifact.Digest })
}

func (t Tag) existing(ctx context.Context, listed []v1.Descriptor) []v1.Descriptor {
	return slices.DeleteFunc(listed, func(d v1.Descriptor) bool {
		_, err := t.artifact(ctx, d)
		return errors.Is(err, guard.ErrNotFound)
	})
}

func (t Tag) writePart(ctx context.Context, tag string, l *ledger.Ledger, known []v1.Descriptor) error {
	if err := t.writeIndex(ctx, tag, l, known); err != nil {
		return fmt.Errorf("writing the ledger to the tag %s: %w", tag, err)
	}
	return nil
}

func (t Tag) writeIndex(ctx context.Context, tag string, l *ledger.Ledger, known []v1.Descriptor) error {
	var text bytes.Buffer
	if err := json.Compact(&text, l.Text()); err != nil {
		return err
	}
	index := v1.IndexManifest{
		SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}, Annotations: map[string]string{ledgerAnnotation: text.String()},
	}
	for _, d := range known {
		if isCandidate(l, d) && !lists(index.Manifests, d) {
			index.Manifests = append(index.Manifests, d)
		}
	}
	// Not every registry takes an index that lists nothing.
	if len(index.Manifests) == 0 {
		if live, err := t.manifest(ctx, t.at.Tag()); err == nil {
			index.Manifests = append(index.Manifests, live.descriptor())
		}
	}
	data, err := json.Marshal(index)
	if err != nil {
		return err
	}
	manifest := blob{types.OCIImageIndex, data}
	if t.at.Kind() == location.KindLayout {
		err = t.store.upload(ctx, artifact{manifest: manifest})
	}
	if err == nil {
		err = t.store.tag(ctx, tag, manifest)
	}
	if err != nil || t.options.SignWith == nil {
		return err
	}
	// A signature for each version would be a tag for each, so only a registry that insists gets one.
	if _, err := t.store.manifest(ctx, tag); !isWithheld(err) {
		return nil
	}
	_, err = sign(ctx, t.store, t.at.Address(), manifest.digest(), t.options.SignWith)
	return err
}

// artifact reads a manifest that the ledger's index lists. A layout's own index does not list it.
func (t Tag) artifact(ctx context.Context, listed v1.Descriptor) (blob, error) {
	if t.at.Kind() == location.KindRegistry {
		return t.store.manifest(ctx, listed.Digest.String())
	}
	data, err := t.store.blob(ctx, listed)
	return blob{listed.MediaType, data}, err
}
