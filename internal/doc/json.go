package doc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"iter"
	"unicode/utf8"
)

// AppendJSON appends n as compact JSON. Equal nodes give equal bytes, so the result can key a cache.
func (n *Node) AppendJSON(out []byte) []byte {
	switch n.Kind() {
	case Absent:
		return append(out, "null"...)
	case StringKind:
		return appendJSONString(out, n.text)
	case ListKind:
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.AppendJSON(out)
		}
		return append(out, ']')
	case MapKind:
		out = append(out, '{')
		for i, field := range n.fields {
			if i > 0 {
				out = append(out, ',')
			}
			out = field.Value.AppendJSON(append(appendJSONString(out, field.Key), ':'))
		}
		return append(out, '}')
	default:
		return append(out, n.text...)
	}
}

func appendJSONString(out []byte, text string) []byte {
	out = append(out, '"')
	for {
		plain := 0
		for plain < len(text) && isPlainInJSON(text[plain]) {
			plain++
		}
		out = append(out, text[:plain]...)
		if plain == len(text) {
			return append(out, '"')
		}
		r, size := utf8.DecodeRuneInString(text[plain:])
		out = appendJSONRune(out, r)
		text = text[plain+size:]
	}
}

func isPlainInJSON(c byte) bool { return ' ' <= c && c < utf8.RuneSelf && c != '"' && c != '\\' }

func appendJSONRune(out []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	switch {
	case r == '"' || r == '\\':
		return append(out, '\\', byte(r))
	case r == '\n':
		return append(out, '\\', 'n')
	case r < ' ':
		return append(out, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
	}
	return utf8.AppendRune(out, r)
}

// String returns n as compact JSON.
func (n *Node) String() string { return string(n.AppendJSON(nil)) }

// MarshalJSON implements [json.Marshaler].
func (n *Node) MarshalJSON() ([]byte, error) { return n.AppendJSON(nil), nil }

// UnmarshalJSON implements [json.Unmarshaler]. It is only for a node that nothing else holds yet.
func (n *Node) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	node, err := FromUnstructured(value)
	if err == nil {
		*n = Node{kind: node.kind, text: node.text, fields: node.fields, items: node.items}
	}
	return err
}

// AppendKey appends bytes that two nodes share only if they are equal. Positions have no part in them.
func (n *Node) AppendKey(key []byte) []byte {
	key = appendText(append(key, byte(n.Kind())), n.Text())
	key = binary.AppendUvarint(key, uint64(len(n.Items())+len(n.Fields())))
	for _, item := range n.Items() {
		key = item.AppendKey(key)
	}
	for _, field := range n.Fields() {
		key = field.Value.AppendKey(appendText(key, field.Key))
	}
	return key
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendUvarint(key, uint64(len(text))), text...)
}

// Positions yields the position of every value in n, parents first.
func (n *Node) Positions() iter.Seq[Pos] {
	return func(yield func(Pos) bool) { n.Any(func(v *Node) bool { return !yield(v.Pos()) }) }
}
