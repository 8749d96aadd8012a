package publish_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
)

func TestRegistryAndLayoutHoldTheSameArtifact(t *testing.T) {
	dir, repository := t.TempDir(), "oci://"+serveRegistry(t, nil)+"/one"
	mustPublish(t, sample("one", "old", "web"), "oci-layout://"+dir+":one")
	results, err := publish.Run(t.Context(), []publish.Release{release(t, sample("one", "a", "web"), repository, "oci-layout://"+dir+":one")},
		publish.Options{Source: publish.Source{URL: "https://example.com/source.git", Revision: "main@sha1:abc"}})
	require.NoError(t, err)
	require.Equal(t, results[0].Digest, results[1].Digest)
	requireHolds(t, repository+"@"+results[0].Digest, sample("one", "a", "web"))

	index, err := layout.ImageIndexFromPath(dir)
	require.NoError(t, err)
	entries, err := index.IndexManifest()
	require.NoError(t, err)
	require.Len(t, entries.Manifests, 3, "the moving tag, and one for each content")
	image, err := index.Image(entries.Manifests[0].Digest)
	require.NoError(t, err)
	manifest, err := image.Manifest()
	require.NoError(t, err)
	assert.EqualValues(t, "application/vnd.cncf.flux.config.v1+json", manifest.Config.MediaType)
	assert.Equal(t, map[string]string{
		"org.opencontainers.image.created":  "1970-01-01T00:00:00Z",
		"org.opencontainers.image.source":   "https://example.com/source.git",
		"org.opencontainers.image.revision": "main@sha1:abc",
	}, manifest.Annotations)
	require.Len(t, manifest.Layers, 1)
	layer := manifest.Layers[0]
	assert.EqualValues(t, "application/vnd.oci.image.layer.v1.tar+gzip", layer.MediaType)
	assert.Equal(t, map[string]string{"org.opencontainers.image.title": ".", "io.deis.oras.content.unpack": "true"}, layer.Annotations)

	require.NoError(t, os.WriteFile(blobFile(dir, layer.Digest), []byte("rot"), 0o600))
	_, err = publish.Pull(t.Context(), results[1].Location, publish.Options{})
	require.ErrorContains(t, err, "is damaged")
}

func blobFile(dir string, digest v1.Hash) string {
	return filepath.Join(dir, "blobs", digest.Algorithm, digest.Hex)
}

func TestATagThatHoldsAnImageIsNotReplaced(t *testing.T) {
	tag, err := name.NewTag(serveRegistry(t, nil) + "/app:latest")
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, empty.Image))
	_, err = try(t, release(t, sample("one", "a", "web"), "oci://"+tag.String()))
	require.ErrorAs(t, err, new(*publish.RefusedError))
	require.ErrorContains(t, err, "Sluice did not write")
}

func TestRegistryCredentialsComeFromDocker(t *testing.T) {
	host := serveRegistry(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, password, _ := r.BasicAuth(); password != "s3cret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	_, err := try(t, release(t, sample("one", "a", "web"), "oci://"+host+"/one"))
	require.ErrorContains(t, err, "docker login")

	config := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("me:s3cret")))
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), config, 0o600))
	assert.Equal(t, publish.Published, mustPublish(t, sample("one", "a", "web"), "oci://"+host+"/one").Status)
}
