// Package oci reads and writes trees as OCI artifacts, in registries and in layout folders.
package oci

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/store/cosign"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// Options say how to reach registries, and which keys to use. The zero value signs and verifies nothing.
type Options struct {
	// Roots replaces the system's certificate authorities: see [ReadRoots].
	Roots *x509.CertPool
	// PlainHTTP allows HTTP beyond loopback.
	PlainHTTP bool
	// Timeout bounds each call to a registry, with its retries. Zero is two minutes.
	Timeout time.Duration
	// SignWith signs what is published.
	SignWith *cosign.PrivateKey
	// VerifyWith must have signed what [Pull] reads.
	VerifyWith *cosign.PublicKey
	// RenamedFrom names another environment whose tree a publish may replace.
	RenamedFrom string
	// Batch, if set, stands in for the layout that it was made for.
	Batch *Batch
	// Notes learn which artifacts hold which trees, for [Recognize].
	Notes known.Notes
}

// A store is one repository of a registry, or one layout.
type store interface {
	// manifest reads a tag or a digest. It returns [guard.ErrNotFound] if there is none.
	manifest(ctx context.Context, reference string) (blob, error)
	// blob checks what it reads against the descriptor.
	blob(ctx context.Context, want v1.Descriptor) ([]byte, error)
	// referrers lists at least the manifests whose subject is digest.
	referrers(ctx context.Context, digest string) ([]v1.Descriptor, error)
	// tags lists the tags, in any order.
	tags(ctx context.Context) ([]string, error)
	// lock keeps other publishers out, if the store can. Writing needs it.
	lock() (unlock func(), err error)
	// upload stores an artifact under its digest, where no reader of a tag sees it.
	upload(ctx context.Context, a artifact) error
	// tag points a tag at an uploaded manifest, in one step.
	tag(ctx context.Context, name string, manifest blob) error
}

// isDigest tells a manifest's digest from a tag, which cannot hold a colon.
func isDigest(reference string) bool { return strings.Contains(reference, ":") }

// isArchive reports whether a layer is a tar+gzip archive, under any tool's name for that.
func isArchive(layer v1.Descriptor) bool { return strings.HasSuffix(string(layer.MediaType), "gzip") }

func storeAt(at location.Location, options Options) (store, error) {
	if at.Kind() == location.KindLayout {
		if options.Batch != nil && options.Batch.dir == at.Address() {
			return options.Batch, nil
		}
		return layout{at.Address()}, nil
	}
	return connect(at.Address(), options, options.transport())
}

// Pull returns the files of the artifact at a location. It checks the signature and the blobs' digests, but not the tree's.
// The digest is that of its manifest.
func Pull(ctx context.Context, at location.Location, options Options) (digest string, _ []tree.File, _ error) {
	s, manifest, err := verifiedManifest(ctx, at, options)
	if err != nil {
		return "", nil, err
	}
	files, _, err := download(ctx, s, manifest)
	return manifest.digest(), files, err
}

// Peek is [Pull] without the download. It returns "" where that is known to fail.
func Peek(ctx context.Context, at location.Location, options Options) (digest string) {
	s, manifest, err := verifiedManifest(ctx, at, options)
	if err != nil || at.Kind() == location.KindLayout && !hasLayer(ctx, s, manifest) {
		return ""
	}
	return manifest.digest()
}

// verifiedManifest checks the signature, if the options ask for one, so that a stranger's archive is never opened.
func verifiedManifest(ctx context.Context, at location.Location, options Options) (store, blob, error) {
	s, err := storeAt(at, options)
	if err != nil {
		return nil, blob{}, err
	}
	manifest, err := s.manifest(ctx, cmp.Or(at.Digest(), at.Tag()))
	if err == nil && options.VerifyWith != nil {
		err = verify(ctx, s, manifest.digest(), options.VerifyWith)
	}
	return s, manifest, err
}

// download reads a manifest's one layer. Content of the wrong shape is a [guard.Refusal]; a failure to read it is not.
func download(ctx context.Context, s store, from blob) ([]tree.File, types.MediaType, error) {
	var manifest v1.Manifest
	if from.mediaType.IsIndex() || json.Unmarshal(from.data, &manifest) != nil ||
		len(manifest.Layers) != 1 || !isArchive(manifest.Layers[0]) {
		return nil, "", guard.Refuse("it is not an artifact with one tar+gzip layer")
	}
	layer := manifest.Layers[0]
	if err := new(guard.Budget).Spend(layer.Size); err != nil {
		return nil, "", &guard.Refusal{Reason: err}
	}
	packed, err := s.blob(ctx, layer)
	if err != nil {
		return nil, "", err
	}
	files, err := unpack(packed)
	if err != nil {
		return nil, "", &guard.Refusal{Reason: err}
	}
	return files, layer.MediaType, nil
}

// readVerified reads no more than the descriptor promises, and closes the reader.
func readVerified(reader io.ReadCloser, want v1.Descriptor) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(reader, min(want.Size, guard.MaxBytes)+1))
	if err := errors.Join(err, reader.Close()); err != nil {
		return nil, err
	}
	if got := (blob{data: data}).descriptor(); got.Digest != want.Digest || got.Size != want.Size {
		return nil, fmt.Errorf("the blob %s is damaged: its content does not match its digest and size", want.Digest)
	}
	return data, nil
}
