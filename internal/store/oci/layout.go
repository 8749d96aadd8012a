package oci

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/rogpeppe/go-internal/robustio"

	"sluice.dev/sluice/internal/atomicfile"
	"sluice.dev/sluice/internal/store/guard"
)

const (
	tagAnnotation = "org.opencontainers.image.ref.name"
	scratchPrefix = ".sluice-"
)

// A layout is a store in an OCI image layout folder. Every file appears by rename, so readers need no lock.
type layout struct{ dir string }

func (l layout) indexFile() string { return filepath.Join(l.dir, "index.json") }

// blobFile cannot leave the folder: a v1.Hash is validated when it is decoded.
func (l layout) blobFile(digest v1.Hash) string {
	return filepath.Join(l.dir, "blobs", digest.Algorithm, digest.Hex)
}

func (l layout) index() (v1.IndexManifest, error) {
	text, err := robustio.ReadFile(l.indexFile())
	if errors.Is(err, fs.ErrNotExist) {
		return v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex}, nil
	}
	var index v1.IndexManifest
	if err == nil && (json.Unmarshal(text, &index) != nil || index.SchemaVersion != 2) {
		err = fmt.Errorf("%s is not the index of an OCI layout", l.indexFile())
	}
	return index, err
}

func (l layout) manifest(ctx context.Context, reference string) (blob, error) {
	index, err := l.index()
	if err != nil {
		return blob{}, err
	}
	for _, d := range index.Manifests {
		if d.Annotations[tagAnnotation] == reference || d.Digest.String() == reference {
			data, err := l.blob(ctx, d)
			return blob{d.MediaType, data}, err
		}
	}
	return blob{}, guard.ErrNotFound
}

func (l layout) blob(_ context.Context, want v1.Descriptor) ([]byte, error) {
	file, err := os.Open(l.blobFile(want.Digest))
	if err != nil {
		return nil, err
	}
	return readVerified(file, want)
}

// referrers returns the untagged manifests, which is how a layout holds what is attached.
func (l layout) referrers(context.Context, string) ([]v1.Descriptor, error) {
	index, err := l.index()
	return slices.DeleteFunc(index.Manifests, func(d v1.Descriptor) bool { return d.Annotations[tagAnnotation] != "" }), err
}

func (l layout) tags(context.Context) ([]string, error) {
	index, err := l.index()
	var tags []string
	for _, d := range index.Manifests {
		tags = append(tags, d.Annotations[tagAnnotation])
	}
	return tags, err
}

// lock takes a lock of the operating system, which a killed process gives up. It clears away what such a process was writing.
func (l layout) lock() (func(), error) {
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return nil, err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(l.dir, ".lock")).Lock()
	if err != nil {
		return nil, err
	}
	leftovers, _ := fs.Glob(os.DirFS(l.dir), scratchPrefix+strings.Repeat("[A-Z2-7]", len(rand.Text()))) // The pattern is valid.
	for _, name := range leftovers {
		_ = os.Remove(filepath.Join(l.dir, name)) // One that stays does no harm.
	}
	return unlock, nil
}

func (l layout) upload(_ context.Context, a artifact) error {
	for _, b := range append(slices.Clone(a.blobs), a.manifest) {
		if err := l.write(l.blobFile(b.descriptor().Digest), b.data); err != nil {
			return err
		}
	}
	return l.write(filepath.Join(l.dir, "oci-layout"), []byte(`{"imageLayoutVersion":"1.0.0"}`))
}

func (l layout) tag(_ context.Context, name string, manifest blob) error {
	return l.setTags(map[string]v1.Descriptor{name: manifest.descriptor()})
}

func (l layout) setTags(tags map[string]v1.Descriptor) error {
	index, err := l.index()
	if err != nil {
		return err
	}
	index.Manifests = slices.DeleteFunc(index.Manifests, func(d v1.Descriptor) bool {
		_, replaced := tags[d.Annotations[tagAnnotation]]
		return replaced
	})
	for name, entry := range tags {
		entry.Annotations = map[string]string{tagAnnotation: name}
		index.Manifests = append(index.Manifests, entry)
	}
	slices.SortStableFunc(index.Manifests, func(a, b v1.Descriptor) int {
		return strings.Compare(a.Annotations[tagAnnotation], b.Annotations[tagAnnotation])
	})
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	return l.write(l.indexFile(), append(text, '\n'))
}

// write replaces a file in one step.
func (l layout) write(file string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(file, data, atomicfile.Options{Mode: 0o666, TempPrefix: filepath.Join(l.dir, scratchPrefix)})
}
