package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/guard"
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
		"an endless path":    {tar.Header{Name: strings.Repeat("a/", 5000) + "b"}, "longer than 1024"},
		"a device":           {tar.Header{Name: "a", Typeflag: tar.TypeChar}, "a device"},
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

func TestUnpackSkipsTheHeaderOfGitArchive(t *testing.T) {
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "pax_global_header", Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "0123"}}))
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "a.yaml"}))
	require.NoError(t, archive.Close())
	files, err := untar(&stream, maxArchiveBytes)
	require.NoError(t, err)
	assert.Equal(t, []tree.File{{Path: "a.yaml", Data: []byte{}}}, files)
}

func TestUnpackCountsAllFilesTogether(t *testing.T) {
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "a", Size: 1}))
	_, err := archive.Write([]byte("a"))
	require.NoError(t, err)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "b", Size: guard.MaxBytes}))
	_, err = untar(&stream, maxArchiveBytes)
	require.ErrorContains(t, err, "256 MiB")
}

func TestUnpackStopsABombMadeOfHeaders(t *testing.T) {
	var stream bytes.Buffer
	archive := tar.NewWriter(&stream)
	for range 5 {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "a", PAXRecords: map[string]string{"comment": strings.Repeat("0", 1<<19)}}))
	}
	require.NoError(t, archive.Close())
	_, err := untar(&stream, 2<<20)
	require.ErrorContains(t, err, "expands to over 2 MiB")
}
