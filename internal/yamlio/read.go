// Package yamlio reads YAML and JSON as kubectl does, and writes the one canonical YAML.
package yamlio

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// A Document is one document of a file.
type Document struct {
	Root *doc.Node
	// Duplicates lists the keys that were given twice. Root holds the last value of each.
	Duplicates []Duplicate
	// Text is the document as it was written, in UTF-8 with LF line ends, from its separator on. It may be a part of what [Read] was given.
	Text []byte
	// Line is the line of the file on which Text starts.
	Line int

	// simple says that a blockReader read the document, and ambiguous lists the lines that it found not portable.
	simple    bool
	ambiguous []int
}

// Portable reports whether the values on the lines from first to last are certain to mean the same to YAML 1.1 and
// 1.2, also after being written again as YAML or JSON. That rules out anchors, bare dates and yes, nulls, and more.
func (d Document) Portable(first, last int) bool {
	return d.simple && !slices.ContainsFunc(d.ambiguous, func(line int) bool { return first <= line && line <= last })
}

// A Duplicate is a key that one map has twice.
type Duplicate struct {
	Key       string
	FirstLine int
	Kept      *doc.Node
	// Same says that the two values are equal, so that nothing is lost.
	Same bool
}

// Finding reports the duplicate.
func (d Duplicate) Finding() findings.Finding {
	if d.Same {
		return mistake(d.Kept.Pos(), "The key %q is already set on line %d, to the same value. kubectl and Helm accept that, but kustomize and Flux refuse it.", d.Key, d.FirstLine).
			WithFix("keep one of them")
	}
	return mistake(d.Kept.Pos(), "The key %q is already set on line %d, so one of the two values would be lost.", d.Key, d.FirstLine).
		WithFix("keep one of them")
}

// Read returns the documents of a file that are not empty. It reads on past one that does
// not parse, so there may be both documents and an error, which is a [findings.List].
// Past a limit it stops, with a [LimitError].
func Read(file string, text []byte) ([]Document, error) {
	if err := CheckSize(file, int64(len(text))); err != nil {
		return nil, err
	}
	text, err := normalize(file, text)
	if err != nil {
		return nil, err
	}
	if documents, isJSON := readJSON(file, text); isJSON {
		return documents, nil
	}
	if err := CheckCount(file, bytes.Count(text, []byte("\n---"))); err != nil {
		return nil, err
	}
	var documents []Document
	var found findings.List
	var aliased expansion
	for _, part := range split(text) {
		document, err := part.parse(file, &aliased)
		if errors.As(err, new(LimitError)) {
			return nil, err
		}
		if mistakes, failed := findings.From(err); failed {
			found = append(found, mistakes...)
		} else if document.Root.IsSet() {
			documents = append(documents, document)
		}
	}
	return documents, found.Err()
}

// ReadOne reads a file that holds one document with no key twice. An empty file gives nil.
func ReadOne(file string, text []byte) (*doc.Node, error) {
	documents, err := Read(file, text)
	switch {
	case err != nil || len(documents) == 0:
		return nil, err
	case len(documents) > 1:
		return nil, mistake(documents[1].Root.Pos(), "A second document starts here, and only one is read.").WithFix("merge the two")
	case len(documents[0].Duplicates) > 0:
		return nil, documents[0].Duplicates[0].Finding()
	}
	return documents[0].Root, nil
}

// A part is the text between two separators.
type part struct {
	text []byte
	// offset is the number of lines before it.
	offset int
}

// split cuts at each line that starts with three dashes, before any parsing, as kubectl does.
// The separator stays with the part that it opens, so that `--- {a: b}` loses nothing.
func split(text []byte) []part {
	var parts []part
	start, startLine, at, line := 0, 0, 0, 0
	for content := range bytes.Lines(text) {
		if rest, found := bytes.CutPrefix(content, []byte("---")); found && bytes.IndexByte([]byte(" \t\n"), rest[0]) >= 0 {
			parts = append(parts, part{text[start:at], startLine})
			start = at
			startLine = line
		}
		at += len(content)
		line++
	}
	return append(parts, part{text[start:], startLine})
}

// directives matches a part that holds only what may come before a document's first separator.
var directives = regexp.MustCompile(`\A(?:(?:%YAML .*|[ \t]*(?:#.*)?)\n)*\z`)

func (p part) parse(file string, aliased *expansion) (Document, error) {
	if document, ok := p.readBlock(file); ok {
		return document, nil
	}
	return p.parseAny(file, aliased)
}

// parseAny reads any YAML, with the library.
func (p part) parseAny(file string, aliased *expansion) (Document, error) {
	if directives.Match(p.text) {
		return Document{}, nil
	}
	decoder := yaml.NewDecoder(bytes.NewReader(p.text))
	var root, extra yaml.Node
	if err := decoder.Decode(&root); err != nil {
		return Document{}, p.syntaxError(file, err)
	}
	if err := decoder.Decode(&extra); !errors.Is(err, io.EOF) {
		if err == nil {
			return Document{}, mistake(doc.Pos{File: file, Line: p.offset + extra.Line}, "This text follows the end of the document.").
				WithFix("start a new document with a line of three dashes")
		}
		return Document{}, p.syntaxError(file, err)
	}
	c := converter{file: file, offset: p.offset, aliased: aliased}
	node, err := c.convert(&root, root.Line, 0)
	if c.templated > 0 {
		return Document{}, templateFinding(doc.Pos{File: file, Line: c.templated})
	}
	return Document{Root: node, Duplicates: c.duplicates, Text: p.text, Line: p.offset + 1}, err
}

var (
	parserMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	templateLine  = regexp.MustCompile(`^\s*(?:- +)?(?:[\w./"-]+: +)?\{\{`)
	tabbedLine    = regexp.MustCompile(`^ *\t\s*[^\s#]`)
)

// syntaxError turns the parser's complaint into a finding, naming the cause where it is a common one.
func (p part) syntaxError(file string, err error) error {
	line, problem := 1, err.Error()
	if match := parserMessage.FindStringSubmatch(problem); match != nil {
		number, _ := strconv.Atoi(match[1]) // The parser leaves the number out for line 1.
		line = max(number, 1)
		problem = match[2]
	}
	if strings.HasPrefix(problem, "exceeded max depth") {
		return tooDeep(doc.Pos{File: file, Line: p.offset + line})
	}
	// The parser often blames the start of the enclosing block, so the cause is at or after that line.
	lines := strings.Split(string(p.text), "\n")
	for i := min(line, len(lines)) - 1; i < len(lines); i++ {
		pos := doc.Pos{File: file, Line: p.offset + i + 1}
		switch {
		case templateLine.MatchString(lines[i]):
			return templateFinding(pos)
		case tabbedLine.MatchString(lines[i]) && (strings.Contains(problem, "tab") || strings.Contains(problem, "cannot start any token")):
			return mistake(pos, "This line is indented with a tab, which YAML does not allow.").WithFix("indent with spaces")
		}
	}
	if strings.HasPrefix(problem, "unknown anchor") {
		// The parser quotes the anchor, which may be a password that starts with a star.
		problem = "a value starts with *, but no anchor has that name"
	}
	return mistake(doc.Pos{File: file, Line: p.offset + line}, "This is not valid YAML: %s.", problem).
		WithFix("check the indentation and the quotes on this line and the ones after it")
}

func templateFinding(pos doc.Pos) findings.Finding {
	return mistake(pos, "This line holds {{ ... }}, so the file is a template, such as a Helm chart's, and not YAML yet.").
		WithFix("use a `helm` source or what `helm template` prints, or put the value in quotes if the braces are meant")
}

// mistake returns a finding that never shows its line: text that does not parse may be a Secret.
func mistake(pos doc.Pos, format string, args ...any) findings.Finding {
	finding := findings.Configf(pos, format, args...)
	finding.Sensitive = true
	return finding
}

// ToUTF8 returns a text file's content without its byte order mark, decoding the UTF-16 that PowerShell writes.
// It leaves invalid UTF-8 as it is, so that a reader can name the line.
func ToUTF8(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // Neither decoder can fail.
	return decoded
}

// normalize returns text as UTF-8 with every line ended by a bare newline.
func normalize(file string, text []byte) ([]byte, error) {
	// A byte order mark starts with a byte that ASCII does not have.
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		text = ToUTF8(text)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	// Files joined with cat keep their marks.
	if mark := []byte("\n\ufeff"); bytes.Contains(text, mark) {
		text = bytes.ReplaceAll(text, mark, []byte("\n"))
	}
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return text, nil
	}
	pos := doc.Pos{File: file}
	for line := range bytes.Lines(text) {
		pos.Line++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			break
		}
	}
	return nil, findings.List{mistake(pos, "This line is not UTF-8 text.").WithFix("save the file as UTF-8")}
}
