package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish/guard"
	"sluice.dev/sluice/internal/tree"
)

func TestPackPutsFoldersBeforeTheirFiles(t *testing.T) {
	packed, err := pack([]tree.File{{Path: "a.yaml"}, {Path: "a/b/c"}, {Path: "a/d"}})
	require.NoError(t, err)
	decompressor, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	archive := tar.NewReader(decompressor)
	for _, want := range []string{"-rw-r--r-- a.yaml", "drwxr-xr-x a/", "drwxr-xr-x a/b/", "-rw-r--r-- a/b/c", "-rw-r--r-- a/d"} {
		header, err := archive.Next()
		require.NoError(t, err)
		assert.Equal(t, want, header.FileInfo().Mode().String()+" "+header.Name)
		assert.Zero(t, header.ModTime.Unix())
	}
	_, err = archive.Next()
	require.ErrorIs(t, err, io.EOF)
}

func TestUnpackRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		header tar.Header
		want   string
	}{
		"a path that climbs": {tar.Header{Name: "a/../../b"}, "safe path"},
		"an absolute path":   {tar.Header{Name: "/b"}, "safe path"},
		"a symbolic link":    {tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "b"}, "is a link"},
		"a hard link":        {tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"}, "is a link"},
		"a huge file":        {tar.Header{Name: "a", Size: guard.MaxBytes + 1}, "256 MiB"},
		"a file cut short":   {tar.Header{Name: "a", Size: 10}, "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			var packed bytes.Buffer
			compressor := gzip.NewWriter(&packed)
			require.NoError(t, tar.NewWriter(compressor).WriteHeader(&test.header))
			require.NoError(t, compressor.Close())
			_, err := unpack(packed.Bytes())
			require.ErrorContains(t, err, test.want)
		})
	}
}

var errSent = errors.New("sent")

// noNetwork stands where the real transport would, and opens no connection.
type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, errSent }

func TestPlainHTTPIsOnlyForLoopback(t *testing.T) {
	for url, sent := range map[string]bool{
		"http://127.0.0.1:5000": true, "http://localhost": true, "http://[::1]:5000": true, "https://registry.example.com": true,
		"http://10.0.0.1:5000": false, "http://localhost.example.com": false,
	} {
		_, err := tlsOnly{noNetwork{}}.RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)) //nolint:bodyclose // There is never a response.
		assert.Equal(t, sent, errors.Is(err, errSent), url)
	}
}
