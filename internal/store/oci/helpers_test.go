package oci

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	distribution "github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/cosign"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

func sample(content string) *tree.Tree {
	return tree.New("prod", []string{"web"}, []tree.File{{Path: "web/object.yaml", Data: []byte(content)}})
}

func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(file, data, 0o600))
	return file
}

func newKey(t *testing.T) *cosign.PrivateKey {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	key, err := cosign.ReadPrivateKey(writeFile(t, "key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), "")
	require.NoError(t, err)
	return key
}

// newHandler is an empty registry, and keeps the user's own logins out of the test.
func newHandler(t *testing.T) http.Handler {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", filepath.Dir(writeFile(t, "config.json", []byte("{}"))))
	return distribution.New(distribution.Logger(log.New(io.Discard, "", 0)))
}

// serve runs a registry. The filter sees each request first, and says whether it has answered.
func serve(t *testing.T, filter func(http.ResponseWriter, *http.Request) bool) location.Location {
	t.Helper()
	handler := newHandler(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if filter == nil || !filter(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return parse(t, "oci://"+server.Listener.Addr().String()+"/prod")
}

func parse(t *testing.T, text string) location.Location {
	t.Helper()
	at, err := location.Parse(text)
	require.NoError(t, err)
	return at
}

func inEachStore(t *testing.T, test func(t *testing.T, at location.Location, s store)) {
	t.Helper()
	for name, at := range map[string]location.Location{"registry": serve(t, nil), "layout": parse(t, "oci-layout://"+t.TempDir()+":prod")} {
		s, err := storeAt(at, Options{})
		require.NoError(t, err)
		t.Run(name, func(t *testing.T) { test(t, at, s) })
	}
}

func try(t *testing.T, to location.Location, content, revision string, options Options) (Outcome, error) {
	t.Helper()
	pending, err := Prepare(t.Context(), to, sample(content).Lazy(), options)
	if err != nil {
		return Outcome{}, err
	}
	return pending.Publish(t.Context(), Provenance{Revision: revision})
}

func mustPublish(t *testing.T, to location.Location, content, revision string, options Options) Outcome {
	t.Helper()
	outcome, err := try(t, to, content, revision, options)
	require.NoError(t, err)
	return outcome
}

func requireHolds(t *testing.T, at location.Location, content string, options Options) {
	t.Helper()
	_, files, err := Pull(t.Context(), at, options)
	require.NoError(t, err)
	require.Equal(t, sample(content).Files, files)
}

func manifestAt(t *testing.T, s store, reference string) blob {
	t.Helper()
	manifest, err := s.manifest(t.Context(), reference)
	require.NoError(t, err)
	return manifest
}
