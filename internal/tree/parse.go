package tree

import (
	"bytes"
	"crypto/sha256"
	"path"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

const (
	// maxParsed bounds the bytes that a [Parser] keeps.
	maxParsed = 64 << 20
	// nodeBytesPerByte is about how much larger a parsed file is than its text.
	nodeBytesPerByte = 8
)

// A Parser parses a file about once, however many trees have it. It is safe for concurrent use, and its zero value is ready.
// A nil Parser parses every time.
type Parser struct {
	once  sync.Once
	files *memo.Bounded[fileKey, parsedFile]
}

type fileKey struct {
	path string
	sum  [sha256.Size]byte
}

type parsedFile struct {
	objects  []*objects.Object
	mistakes findings.List
}

func (p *Parser) parse(file File) ([]*objects.Object, findings.List) {
	if p == nil {
		return objects.Read(file.Path, file.Data)
	}
	p.once.Do(func() { p.files = memo.NewBounded[fileKey, parsedFile](maxParsed) })
	parsed := p.files.Get(fileKey{file.Path, sha256.Sum256(file.Data)}, func() (parsedFile, int) {
		all, mistakes := objects.Read(file.Path, file.Data)
		return parsedFile{all, mistakes}, nodeBytesPerByte * len(file.Data)
	})
	own := make([]*objects.Object, len(parsed.objects))
	for i, o := range parsed.objects {
		own[i] = o.Clone()
	}
	return own, parsed.mistakes
}

// A Reader reads the objects in the files of trees. Its zero value parses every file.
type Reader struct {
	parser *Parser
	// rendered is by [FileName].
	rendered map[string]*objects.Object
}

// NewReader returns a Reader that does not parse a file which is the very text of a rendered object: it shares that object's
// document, positions included. The parser takes the other files.
func NewReader(parser *Parser, rendered []*objects.Object) *Reader {
	r := &Reader{parser: parser, rendered: make(map[string]*objects.Object, len(rendered))}
	for _, o := range rendered {
		// Reading gives an encrypted object its file, and may take a list apart.
		if !o.IsEncrypted() && !strings.HasSuffix(o.Kind(), "List") {
			r.rendered[FileName(o.ID())] = o
		}
	}
	return r
}

// Read is [objects.Read] for a file of a tree. The objects are the caller's to edit, and the findings are not.
func (r *Reader) Read(file File) ([]*objects.Object, findings.List) {
	if rendered := r.rendered[path.Base(file.Path)]; rendered != nil && bytes.Equal(yamlio.AppendObject(nil, rendered.Root), file.Data) {
		if o, err := objects.New(rendered.Root); err == nil {
			return []*objects.Object{o}, nil
		}
	}
	return r.parser.parse(file)
}
