package yamlio

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// Limits far above real manifests, which stop a wrong file, or one that refers to itself or multiplies itself.
// All but the depth are for a whole file.
const (
	maxFileSize     = 64 << 20
	maxDepth        = 200
	maxAliasedNodes = 1_000_000

	// MaxObjects is the most that a file or a bundle may hold.
	MaxObjects = 100_000
)

// A LimitError is the finding for input that is past a limit. No other parser should be given that input.
type LimitError struct{ findings.Finding }

func (e LimitError) Unwrap() error { return e.Finding }

func pastLimit(pos doc.Pos, fix, format string, args ...any) error {
	return LimitError{mistake(pos, format, args...).WithFix(fix)}
}

func tooDeep(pos doc.Pos) error {
	return pastLimit(pos, "look for an anchor that contains itself, or brackets that are never closed", "The document is nested more than %d levels deep.", maxDepth)
}

// CheckSize refuses a file that is too large to read.
func CheckSize(file string, size int64) error {
	if size <= maxFileSize {
		return nil
	}
	return pastLimit(doc.Pos{File: file}, "check that it is the right file, and split it if so", "The file is larger than the limit of %d MiB.", maxFileSize>>20)
}

// CheckCount refuses a file with too many documents or objects.
func CheckCount(file string, count int) error {
	if count <= MaxObjects {
		return nil
	}
	return pastLimit(doc.Pos{File: file}, "split it between bundles", "The file holds more than the limit of %d objects.", MaxObjects)
}

// An inMemory file hands over what is left to read of it, which spares a copy.
type inMemory interface{ Rest() []byte }

// ReadAll is [io.ReadAll] that stops at the limit on a file's size.
func ReadAll(file string, from io.Reader) ([]byte, error) {
	if held, ok := from.(inMemory); ok {
		text := held.Rest()
		if err := CheckSize(file, int64(len(text))); err != nil {
			return nil, err
		}
		return text, nil
	}
	var text bytes.Buffer
	if opened, ok := from.(fs.File); ok {
		if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
			if err := CheckSize(file, info.Size()); err != nil {
				return nil, err
			}
			text.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	size, err := text.ReadFrom(io.LimitReader(from, maxFileSize+1))
	if err := cmp.Or(err, CheckSize(file, size)); err != nil {
		return nil, err
	}
	return text.Bytes(), nil
}

// ReadFile is [os.ReadFile] that stops at the limit on a file's size, also in a pipe that never ends.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return ReadAll(name, file)
}

// An expansion counts what a file's aliases have made.
type expansion struct{ nodes, bytes int }
