package oci

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/tree"
)

const (
	// maxArchiveBytes leaves room for headers, which the budget of a tree does not see.
	maxArchiveBytes = 2 * guard.MaxBytes
	maxPathBytes    = 1024
)

// pack archives sorted files with fixed modes, owners and times. Each folder comes before its files, which oras needs.
func pack(files []tree.File) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	epoch := time.Unix(0, 0)
	folders := map[string]bool{}
	for _, file := range files {
		for i, c := range file.Path {
			if c != '/' || folders[file.Path[:i]] {
				continue
			}
			folders[file.Path[:i]] = true
			if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: file.Path[:i+1], Mode: 0o755, ModTime: epoch}); err != nil {
				return nil, err
			}
		}
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: file.Path, Mode: 0o644, Size: int64(len(file.Data)), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.Data); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.Close(), compressor.Close()); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// unpack reads an archive into memory. It accepts only plain files and folders that stay inside it.
func unpack(packed []byte) ([]tree.File, error) {
	decompressor, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("the layer is not a gzip archive: %w", err)
	}
	return untar(decompressor, maxArchiveBytes)
}

func untar(stream io.Reader, limit int64) ([]tree.File, error) {
	limited := &io.LimitedReader{R: stream, N: limit}
	archive := tar.NewReader(limited)
	var files []tree.File
	var budget guard.Budget
	for {
		header, err := archive.Next()
		if limited.N == 0 {
			return nil, fmt.Errorf("the archive expands to over %d MiB", limit>>20)
		}
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the layer is damaged: %w", err)
		}
		if len(header.Name) > maxPathBytes {
			return nil, fmt.Errorf("the path %.40q… is longer than %d bytes", header.Name, maxPathBytes)
		}
		name := strings.TrimSuffix(strings.TrimPrefix(header.Name, "./"), "/")
		if header.Name != "./" && !fs.ValidPath(name) {
			return nil, fmt.Errorf("%q is not a safe path inside a tree", header.Name)
		}
		if err := budget.Spend(header.Size); err != nil {
			return nil, err
		}
		switch header.Typeflag {
		case tar.TypeDir, tar.TypeXGlobalHeader: // `git archive` starts with the latter, which names the commit.
		case tar.TypeReg:
			data := make([]byte, header.Size)
			if _, err := io.ReadFull(archive, data); err != nil {
				return nil, fmt.Errorf("the layer is damaged: %w", err)
			}
			files = append(files, tree.File{Path: name, Data: data})
		default:
			return nil, fmt.Errorf("%q is a link or a device, and a tree holds only plain files", header.Name)
		}
	}
}
