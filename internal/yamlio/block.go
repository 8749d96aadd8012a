package yamlio

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// Nearly all manifests are block maps and lists of simple scalars, which can be read line by line, ten times faster
// than by the library. A blockReader reads only that. It gives up on all else, every mistake included, so the library
// alone decides what anchors, tags and flow collections mean, and what is wrong with a file.

// maxKeyLength is below the library's limit on a key.
const maxKeyLength = 1000

// A blockReader's methods return nil to give up.
type blockReader struct {
	// pos is the current line, content is what is left to read of it, and indent is the column where that starts.
	// At the end of the text, indent is -1.
	pos     doc.Pos
	content string
	indent  int
	// rest is the lines after the current one.
	rest string

	// fields and items are stacks that hold the entries of the collections being read.
	fields []doc.Field
	items  []*doc.Node
	// buffer is where each block scalar is put together.
	buffer []byte
	// ambiguous lists the lines of the values that are not portable.
	ambiguous []int
}

// readBlock reads a part, if it is in simple block style.
func (p part) readBlock(file string) (document Document, ok bool) {
	r := blockReader{pos: doc.Pos{File: file, Line: p.offset}, rest: string(p.text)}
	if holdsSpecial(r.rest) {
		return Document{}, false
	}
	if after, separated := strings.CutPrefix(r.rest, "---"); separated {
		line, _ := r.line()
		if !endsLine(line[len("---"):]) || after[0] == '#' {
			return Document{}, false
		}
	}
	r.next()
	if _, _, isMap := r.key(); !isMap {
		return Document{}, false
	}
	root := r.node(-1, 0, r.pos)
	return Document{Root: root, Text: p.text, Line: p.offset + 1, simple: true, ambiguous: r.ambiguous}, root != nil && r.indent < 0
}

func holdsSpecial(text string) bool {
	for _, r := range text {
		if (r < ' ' || r > '~') && isSpecial(r) {
			return true
		}
	}
	return false
}

// isSpecial reports whether YAML forbids r, or takes it for a line's end.
func isSpecial(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return r < 0xa0 || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r == '\ufffe' || r == '\uffff'
}

// peek returns the next line without its indentation. At the end of the text, indent is -1.
func (r *blockReader) peek() (content string, indent int) {
	line, _, found := strings.Cut(r.rest, "\n")
	if !found {
		return "", -1
	}
	content = trimIndent(line)
	return content, len(line) - len(content)
}

// line is peek that also moves on.
func (r *blockReader) line() (content string, indent int) {
	content, indent = r.peek()
	if indent >= 0 {
		r.rest = r.rest[indent+len(content)+1:]
		r.pos.Line++
	}
	return content, indent
}

// next moves to the next line that is neither blank nor a comment.
func (r *blockReader) next() {
	for r.content, r.indent = r.line(); r.indent >= 0 && (r.content == "" || r.content[0] == '#'); {
		r.content, r.indent = r.line()
	}
}

// trimIndent takes long strides first, since half of a CRD is indentation.
func trimIndent(text string) string {
	const stride = "        "
	for len(text) >= len(stride) && text[:len(stride)] == stride {
		text = text[len(stride):]
	}
	return strings.TrimLeft(text, " ")
}

// endsLine reports whether text, which follows a token, is only spaces and perhaps a comment.
func endsLine(text string) bool {
	comment := trimIndent(text)
	return comment == "" || comment[0] == '#' && text[0] == ' '
}

func (r *blockReader) atItem() bool { return strings.HasPrefix(r.content, "- ") }

// node reads the value that starts at content, inside a collection that is indented by parent, and places it at pos.
func (r *blockReader) node(parent, depth int, pos doc.Pos) *doc.Node {
	if depth >= maxDepth {
		return nil
	}
	if r.atItem() {
		return r.list(depth, pos)
	}
	if _, _, isMap := r.key(); isMap {
		return r.mapping(depth, pos)
	}
	return r.scalar(parent, pos)
}

func (r *blockReader) list(depth int, pos doc.Pos) *doc.Node {
	indent, start := r.indent, len(r.items)
	for r.indent == indent && r.atItem() {
		content := trimIndent(r.content[1:])
		r.indent = indent + len(r.content) - len(content)
		r.content = content
		item := r.node(indent, depth+1, r.pos)
		if item == nil || r.indent > indent {
			return nil
		}
		r.items = append(r.items, item)
	}
	items := slices.Clone(r.items[start:])
	r.items = r.items[:start]
	return placed(doc.List(items...), pos)
}

func (r *blockReader) mapping(depth int, pos doc.Pos) *doc.Node {
	indent, start := r.indent, len(r.fields)
	for r.indent == indent {
		key, after, ok := r.key()
		if !ok {
			return nil
		}
		value := r.value(after, depth+1)
		if value == nil || r.indent > indent {
			return nil
		}
		r.fields = append(r.fields, doc.F(key, value))
	}
	fields := slices.Clone(r.fields[start:])
	r.fields = r.fields[:start]
	if node := doc.Map(fields...); node.Len() == len(fields) {
		return placed(node, pos)
	}
	return nil // A key is there twice.
}

// value reads a field's value, given what follows its colon.
func (r *blockReader) value(after string, depth int) *doc.Node {
	indent, pos := r.indent, r.pos
	if !endsLine(after) {
		r.content = trimIndent(after)
		return r.scalar(indent, pos)
	}
	r.next()
	if r.indent > indent || r.indent == indent && r.atItem() {
		return r.node(indent, depth, pos)
	}
	r.ambiguous = append(r.ambiguous, pos.Line)
	return placed(doc.Null(), pos)
}

// key splits content at the colon after a key, if it starts with one that is a string.
func (r *blockReader) key() (key, after string, ok bool) {
	if strings.HasPrefix(r.content, `"`) || strings.HasPrefix(r.content, "'") {
		key, after, _ = strings.Cut(r.content[1:], r.content[:1])
		after, ok = strings.CutPrefix(after, ":")
		ok = ok && !strings.Contains(key, `\`)
	} else {
		key, _, ok = strings.Cut(r.content, ": ")
		if !ok {
			key, ok = strings.CutSuffix(r.content, ":")
		}
		ok = ok && isPlain(key)
		if ok {
			after = r.content[len(key)+1:]
		}
	}
	return key, after, ok && key != "<<" && len(key) < maxKeyLength && (after == "" || after[0] == ' ')
}

// placed gives a node its position, if the text has a file.
func placed(node *doc.Node, pos doc.Pos) *doc.Node {
	if !pos.Known() {
		pos = doc.Pos{}
	}
	return node.At(pos)
}
