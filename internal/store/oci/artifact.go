package oci

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/tree"
)

const (
	configType types.MediaType = "application/vnd.cncf.flux.config.v1+json"

	revisionAnnotation = "org.opencontainers.image.revision"
	titleAnnotation    = "org.opencontainers.image.title"
)

// Provenance is what an artifact's annotations say about its origin.
type Provenance struct{ URL, Revision string }

// A blob is content with its media type.
type blob struct {
	mediaType types.MediaType
	data      []byte
}

func (b blob) descriptor() v1.Descriptor {
	sum := sha256.Sum256(b.data)
	return v1.Descriptor{MediaType: b.mediaType, Size: int64(len(b.data)), Digest: v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum[:])}}
}

func (b blob) digest() string { return b.descriptor().Digest.String() }

// An artifact is a manifest and the blobs that it names.
type artifact struct {
	manifest blob
	blobs    []blob
}

// build makes the one shape that Flux, Argo CD, oras and crane all read: Argo CD refuses Flux's own layer type,
// Flux needs gzip, and oras extracts only a layer with these two annotations.
func build(t *tree.Tree, from Provenance) (artifact, error) {
	packed, err := pack(t.Files)
	if err != nil {
		return artifact{}, err
	}
	config := blob{configType, []byte("{}")}
	layer := blob{types.OCILayer, packed}
	manifest := v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        config.descriptor(),
		Layers:        []v1.Descriptor{layer.descriptor()},
		Annotations:   map[string]string{"org.opencontainers.image.created": "1970-01-01T00:00:00Z"},
	}
	manifest.Layers[0].Annotations = map[string]string{titleAnnotation: ".", "io.deis.oras.content.unpack": "true"}
	if from.URL != "" {
		manifest.Annotations["org.opencontainers.image.source"] = from.URL
	}
	if from.Revision != "" {
		manifest.Annotations[revisionAnnotation] = from.Revision
	}
	text, err := json.Marshal(manifest)
	return artifact{blob{types.OCIManifestSchema1, text}, []blob{config, layer}}, err
}
