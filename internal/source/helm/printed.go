package helm

import (
	"iter"
	"strings"
	"unicode"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// A printedKey is a manifest's text and the template that printed it, which gives it its positions.
type printedKey struct {
	template *byte
	text     digest
}

// printed is one manifest, read. Releases that print the same text share it, so later stages can know its nodes by pointer.
type printed struct {
	documents []document
	// mistakes says why it does not parse.
	mistakes findings.List
	size     int
}

// A document has its template's positions.
type document struct {
	root       *doc.Node
	duplicates []duplicate
}

// A duplicate is a key that a document has twice.
type duplicate struct {
	key  string
	path doc.Path
}

// readPrinted reads each manifest in the text that a template printed, up to the first that does not parse.
func (c *Chart) readPrinted(shared *borrowed, template []byte, text string) (all []printed) {
	top := c.at(template, 1)
	outlined := func() *outline {
		return shared.outlines.get(identity(template), func() (*outline, int) { return outlineOf(top, string(template)), sizeOf(template) })
	}
	for manifest := range manifests(text) {
		read := shared.documents.get(printedKey{identity(template), digestOf(manifest)}, func() (printed, int) {
			read := readManifest(top, template, manifest, outlined)
			return read, read.size
		})
		all = append(all, read)
		if read.mistakes != nil {
			break
		}
	}
	return all
}

func readManifest(top doc.Pos, template []byte, manifest string, outlined func() *outline) printed {
	text := append(append(make([]byte, 0, len(manifest)+1), manifest...), '\n')
	read := printed{size: sizeOf(text)}
	documents, err := yamlio.Read(top.File, text)
	if err != nil {
		mistake := placed(err, top)[0]
		pos := doc.Pos{File: top.File, Line: lineThatPrinted(string(template), string(text), mistake.Line)}
		read.mistakes = findings.List{findings.Configf(pos, "What the template prints here, or soon after, does not parse. %s", mistake.Message).
			WithFix("check the quotes and indentation of what it inserts; `helm template --debug` shows the text")}
		return read
	}
	for _, parsed := range documents {
		one := document{root: outlined().place(parsed.Root)}
		for _, twice := range parsed.Duplicates {
			if path, found := parsed.Root.PathTo(twice.Kept); found {
				one.duplicates = append(one.duplicates, duplicate{twice.Key, path})
			}
		}
		read.documents = append(read.documents, one)
	}
	return read
}

// manifests yields the parts that Helm's SplitManifests gives, whose regular expression takes longer than parsing them.
// Three dashes at the start of a line separate two, whatever follows.
func manifests(text string) iter.Seq[string] {
	const separator = "---"
	return func(yield func(string) bool) {
		rest := strings.TrimPrefix(strings.TrimLeftFunc(text, unicode.IsSpace), separator)
		for rest != "" {
			end := len(rest)
			if at := strings.Index(rest, "\n"+separator); at >= 0 {
				end = at + 1
			}
			manifest := strings.TrimLeftFunc(rest[:end], unicode.IsSpace)
			if manifest != "" && !yield(manifest) {
				return
			}
			rest = strings.TrimPrefix(rest[end:], separator)
		}
	}
}

// A crdFile is a file in crds/, read. Its objects are shared, so a render clones them.
type crdFile struct {
	objects []*objects.Object
	found   findings.List
	size    int
}

func (c *Chart) readCRDs(shared *borrowed, data []byte) crdFile {
	return shared.crds.get(identity(data), func() (crdFile, int) {
		read := crdFile{size: sizeOf(data)}
		read.objects, read.found = objects.Read(c.at(data, 1).File, data)
		return read, read.size
	})
}
