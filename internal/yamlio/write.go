package yamlio

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice.dev/sluice/internal/doc"
)

// maxSimpleKey stays under YAML's limit of 1,024 characters on a key written before its colon.
const maxSimpleKey = 1000

// leadingKeys say what a thing is, and come first. The other keys follow, sorted.
var leadingKeys = [...]string{"apiVersion", "kind", "name", "namespace", "metadata"}

// Append appends n as one canonical YAML document, with no separator.
// Equal data gives equal bytes, and YAML 1.1 and 1.2 readers both read that data back.
func Append(out []byte, n *doc.Node) []byte {
	w := writer{out}
	switch {
	case n.Len() == 0:
		w.flat(n)
	case n.Kind() == doc.MapKind:
		w.fields(n, 0)
	default:
		w.items(n, 0)
	}
	return w.out
}

// A fieldText is the key under which a value remembers the text of the top-level field that holds it.
type fieldText string

// AppendObject is [Append] for an object. Environments mostly share all but its metadata, so each other field's text is made once.
func AppendObject(out []byte, root *doc.Node) []byte {
	if root.Kind() != doc.MapKind || root.Len() == 0 {
		return Append(out, root)
	}
	w := writer{out}
	for field := range inOrder(root) {
		if field.Value.Len() == 0 || field.Key == "metadata" {
			w.field(field.Key, field.Value, 0)
			continue
		}
		w.out = append(w.out, doc.Derive(field.Value, fieldText(field.Key), func() []byte {
			var own writer
			own.field(field.Key, field.Value, 0)
			return own.out
		})...)
	}
	return w.out
}

// A writer's methods start where the last one stopped, and finish their line.
type writer struct{ out []byte }

func (w *writer) text(text string) { w.out = append(w.out, text...) }

// indent pads the line, unless a list's dash has opened it already.
func (w *writer) indent(width int) {
	const spaces = "                                "
	if len(w.out) > 0 && w.out[len(w.out)-1] != '\n' {
		return
	}
	for ; width > len(spaces); width -= len(spaces) {
		w.text(spaces)
	}
	w.text(spaces[:width])
}

func (w *writer) fields(n *doc.Node, indent int) {
	for field := range inOrder(n) {
		w.field(field.Key, field.Value, indent)
	}
}

// inOrder yields a map's fields as they are written.
func inOrder(n *doc.Node) iter.Seq[doc.Field] {
	return func(yield func(doc.Field) bool) {
		for _, key := range leadingKeys {
			if value := n.Get(key); value != nil && !yield(doc.F(key, value)) {
				return
			}
		}
		for _, field := range n.Fields() {
			if !slices.Contains(leadingKeys[:], field.Key) && !yield(field) {
				return
			}
		}
	}
}

func (w *writer) field(key string, value *doc.Node, indent int) {
	w.indent(indent)
	start := len(w.out)
	w.inlineString(key)
	if len(w.out)-start > maxSimpleKey {
		w.out = slices.Insert(w.out, start, '?', ' ')
		w.text("\n")
		w.indent(indent)
	}
	switch {
	case value.Len() == 0:
		w.text(": ")
		w.leaf(value, indent+2)
	case value.Kind() == doc.MapKind:
		w.text(":\n")
		w.fields(value, indent+2)
	default:
		w.text(":\n")
		w.items(value, indent)
	}
}

func (w *writer) items(n *doc.Node, indent int) {
	for _, item := range n.Items() {
		w.indent(indent)
		w.text("- ")
		switch {
		case item.Len() == 0:
			w.leaf(item, indent+2)
		case item.Kind() == doc.MapKind:
			w.fields(item, indent+2)
		default:
			w.items(item, indent+2)
		}
	}
}

func (w *writer) leaf(n *doc.Node, indent int) {
	switch text := n.Str(); {
	case isPlain(text):
		w.out = append(append(w.out, text...), '\n')
	case fitsBlock(text):
		w.block(text, indent)
	default:
		w.flat(n)
	}
}

// flat writes a scalar or an empty collection on one line.
func (w *writer) flat(n *doc.Node) {
	if n.Kind() == doc.StringKind {
		w.inlineString(n.Str())
	} else {
		w.out = n.AppendJSON(w.out)
	}
	w.text("\n")
}

func fitsBlock(text string) bool {
	// kustomize writes a block again without the hint that a leading tab needs, and then fails to read it.
	return strings.Contains(text, "\n") && strings.TrimSpace(text) != "" && text[0] != '\t' &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !isPrintable(r) })
}

func (w *writer) block(text string, indent int) {
	w.text("|")
	if first := strings.TrimLeft(text, "\n")[0]; first == ' ' || first == '\t' {
		w.text("2") // A reader would otherwise take this for indentation.
	}
	switch {
	case strings.HasSuffix(text, "\n\n"):
		w.text("+")
	case !strings.HasSuffix(text, "\n"):
		w.text("-")
	}
	w.text("\n")
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		if line != "" {
			w.indent(indent)
			w.text(line)
		}
		w.text("\n")
	}
}

func (w *writer) inlineString(text string) {
	if isPlain(text) {
		w.text(text)
		return
	}
	w.text(`"`)
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			w.out = append(w.out, '\\', byte(r))
		case r == '\n':
			w.text(`\n`)
		case r == '\r':
			w.text(`\r`)
		case r == '\t':
			w.text(`\t`)
		case isPrintable(r):
			w.out = utf8.AppendRune(w.out, r)
		case r <= 0xffff:
			w.out = fmt.Appendf(w.out, `\u%04X`, r)
		default:
			w.out = fmt.Appendf(w.out, `\U%08X`, r)
		}
	}
	w.text("\"")
}
