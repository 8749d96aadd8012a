package helm

import (
	"bytes"
	"crypto/sha256"

	"sluice.dev/sluice/internal/cache/memo"
)

// The limits on what a [Shared] keeps, in bytes by [sizeOf]. A render counts all its documents, though it shares most of them.
const (
	maxRenders   = 256 << 20
	maxDocuments = 128 << 20
	maxOutlines  = 32 << 20
	maxEngines   = 128 << 20
)

// A Shared holds the work that releases have in common, within one bound for all charts. It is safe for concurrent use.
type Shared struct {
	renders *memo.Bounded[renderKey, result]
	// fresh holds the renders with real secrets for good, since a second render would give others.
	fresh     memo.Value[renderKey, result]
	documents *memo.Bounded[printedKey, printed]
	crds      *memo.Bounded[*byte, crdFile]
	outlines  *memo.Bounded[*byte, *outline]
	engines   *memo.Bounded[engineKey, *idleEngines]
}

// NewShared returns a Shared that holds nothing.
func NewShared() *Shared { return newShared(maxRenders, maxDocuments) }

func newShared(renders, documents int) *Shared {
	return &Shared{
		renders:   memo.NewBounded[renderKey, result](renders),
		documents: memo.NewBounded[printedKey, printed](documents),
		crds:      memo.NewBounded[*byte, crdFile](documents),
		outlines:  memo.NewBounded[*byte, *outline](maxOutlines),
		engines:   memo.NewBounded[engineKey, *idleEngines](maxEngines),
	}
}

// borrowed is what one release takes from a [Shared], which keeps what is asked for twice. A chart with random values
// is rendered in several trials, so they ask for each thing only once between them.
type borrowed struct {
	documents loan[printedKey, printed]
	crds      loan[*byte, crdFile]
	outlines  loan[*byte, *outline]
	engines   loan[engineKey, *idleEngines]
	// firstToParse marks the engines that no earlier release has asked for.
	firstToParse map[engineKey]bool
}

func (s *Shared) lend() *borrowed {
	b := &borrowed{firstToParse: map[engineKey]bool{}}
	b.documents.from = s.documents
	b.crds.from = s.crds
	b.outlines.from = s.outlines
	b.engines.from = s.engines
	return b
}

// A loan asks a bounded memo at most once for each key.
type loan[K comparable, V any] struct {
	from  *memo.Bounded[K, V]
	taken memo.Value[K, V]
}

func (l *loan[K, V]) get(key K, work func() (value V, size int)) V {
	return l.taken.Get(key, func() V { return l.from.Get(key, work) })
}

type digest = [sha256.Size]byte

// digestOf hashes a text piece by piece, to spare a copy of megabytes.
func digestOf(text string) digest {
	sum := sha256.New()
	var piece [4 << 10]byte
	for text != "" {
		n := copy(piece[:], text)
		sum.Write(piece[:n])
		text = text[n:]
	}
	return digest(sum.Sum(nil))
}

// identity tells a chart's file from all others by its first byte. Helm renames files under aliases, but never copies their content.
func identity(data []byte) *byte {
	if len(data) == 0 {
		return nil
	}
	return &data[0]
}

// sizeOf estimates the memory that some YAML takes once it is read.
func sizeOf(text []byte) int {
	const perValue = 128
	return len(text) + perValue*(1+bytes.Count(text, []byte(":"))+bytes.Count(text, []byte("- ")))
}
