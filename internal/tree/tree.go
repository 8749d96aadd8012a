// Package tree turns an environment's objects into the files of a hydrated tree,
// and keeps such trees on disk.
package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/yamlio"
)

// MarkerName is the file that marks a folder as one environment's tree.
const MarkerName = ".sluice"

// Format is the newest tree format that this build reads, and the one that it writes.
const Format = 1

// ErrNoMarker says that a set of files is not a hydrated tree.
var ErrNoMarker = errors.New("there is no " + MarkerName + " file, so this is not a tree that Sluice wrote")

// A File is one file of a tree. Path is relative and uses forward slashes.
type File struct {
	Path string
	Data []byte
}

// A Marker is the content of the marker file.
type Marker struct {
	Format      int      `json:"format"`
	Environment string   `json:"environment"`
	Bundles     []string `json:"bundles"`
	// Digest covers the path and content of every other file.
	Digest string `json:"digest"`
}

// A Tree is one environment's render: the same bytes on disk, in git and in an OCI layer.
type Tree struct {
	Marker
	// Files is sorted by path, and includes the marker file.
	Files []File
}

// New makes a tree of files, adding the marker.
func New(environment string, bundles []string, files []File) *Tree {
	files = sorted(files)
	marker := Marker{Format: Format, Environment: environment, Bundles: bundles, Digest: digest(files)}
	text, _ := json.MarshalIndent(marker, "", "  ") // Strings and an int always encode.
	place, _ := slices.BinarySearchFunc(files, MarkerName, comparePath)
	return &Tree{Marker: marker, Files: slices.Insert(files, place, File{MarkerName, append(text, '\n')})}
}

// Open reads stored files as a tree. It does not compare them with the digest: see [Tree.Verify].
func Open(files []File) (*Tree, error) {
	t := &Tree{Files: sorted(files)}
	for i, file := range t.Files {
		if !fs.ValidPath(file.Path) || file.Path == "." || strings.ContainsAny(file.Path, "\\:\x00") {
			return nil, fmt.Errorf("%q is not a safe path inside a tree", file.Path)
		}
		if i > 0 && t.Files[i-1].Path == file.Path {
			return nil, fmt.Errorf("%q is in the tree twice", file.Path)
		}
	}
	text, found := t.Read(MarkerName)
	if !found {
		return nil, ErrNoMarker
	}
	var err error
	t.Marker, err = ParseMarker(text)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ParseMarker reads a marker file, and refuses a format newer than this build's.
func ParseMarker(text []byte) (Marker, error) {
	// The format is read alone first, as a newer one may have changed the other fields.
	var version struct {
		Format int `json:"format"`
	}
	text = yamlio.ToUTF8(text)
	if err := json.Unmarshal(text, &version); err != nil {
		return Marker{}, fmt.Errorf("%s is damaged: %w", MarkerName, err)
	}
	if version.Format > Format {
		return Marker{}, fmt.Errorf("the tree has format %d, and this Sluice reads up to %d: upgrade Sluice", version.Format, Format)
	}
	var marker Marker
	if err := json.Unmarshal(text, &marker); err != nil {
		return Marker{}, fmt.Errorf("%s is damaged: %w", MarkerName, err)
	}
	if marker.Format < 1 || marker.Environment == "" {
		return Marker{}, fmt.Errorf("%s is damaged: it names no format or no environment", MarkerName)
	}
	return marker, nil
}

// Read returns the content of one file.
func (t *Tree) Read(path string) (data []byte, found bool) {
	i, found := slices.BinarySearchFunc(t.Files, path, comparePath)
	if !found {
		return nil, false
	}
	return t.Files[i].Data, true
}

// Verify reports an error if the files are not the ones that the marker's digest covers.
func (t *Tree) Verify() error {
	if got := digest(t.Files); got != t.Digest {
		return fmt.Errorf("the files of %q were changed after the render: their digest is %s, and %s says %q", t.Environment, got, MarkerName, t.Digest)
	}
	return nil
}

func comparePath(file File, path string) int { return strings.Compare(file.Path, path) }

func sorted(files []File) []File {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return comparePath(a, b.Path) })
	return files
}

// digest hashes the lines that sha256sum prints for the sorted files, so that anyone can check it by hand.
func digest(files []File) string {
	whole := sha256.New()
	var line []byte
	for _, file := range files {
		if file.Path == MarkerName {
			continue
		}
		sum := sha256.Sum256(file.Data)
		line = append(hex.AppendEncode(line[:0], sum[:]), "  "...)
		line = append(append(line, file.Path...), '\n')
		whole.Write(line)
	}
	return "sha256:" + hex.EncodeToString(whole.Sum(nil))
}
