// Package doc holds JSON-shaped data that remembers where each value was written.
//
// A [Node] never changes. An edit returns a new node that shares all it left
// alone, so a thousand environments can hold one bundle's objects without
// copying them, and an edit that changes nothing returns the very same pointer.
// A nil node is an absent value, and every method accepts it.
package doc

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Kind is the type of a node.
type Kind uint8

// The kinds of node. Absent is the kind of a nil node.
const (
	Absent Kind = iota
	NullKind
	BoolKind
	IntKind
	FloatKind
	StringKind
	ListKind
	MapKind
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "an integer", "a number", "a string", "a list", "a map"}[k]
}

// A Node is a scalar, a list or a map.
type Node struct {
	// What every walk reads comes first, to share a cache line.
	kind   Kind
	line   int32
	text   string
	fields []Field // sorted by key
	items  []*Node
	file   string
	// derived lists what [Derive] has worked out from the node.
	derived atomic.Pointer[derivation]
}

// A Field is one entry of a map.
type Field struct {
	Key   string
	Value *Node
}

// F is short for a Field literal.
func F(key string, value *Node) Field { return Field{key, value} }

// Null returns a null.
func Null() *Node { return &Node{kind: NullKind, text: "null"} }

// Bool returns a boolean.
func Bool(b bool) *Node { return &Node{kind: BoolKind, text: strconv.FormatBool(b)} }

// Int returns an integer.
func Int(i int64) *Node { return &Node{kind: IntKind, text: strconv.FormatInt(i, 10)} }

// Float returns a finite number. A whole one becomes an integer, as it does on its way to the API server.
func Float(f float64) *Node {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		// JSON carries the shortest digits, which above 2^53 are not those of int64(f).
		if i, err := strconv.ParseInt(strconv.FormatFloat(f, 'f', -1, 64), 10, 64); err == nil {
			return Int(i)
		}
	}
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.Contains(text, ".") {
		text = strings.Replace(text, "e", ".0e", 1) // YAML 1.1 wants a dot in every float.
	}
	return &Node{kind: FloatKind, text: text}
}

// String returns a string.
func String(s string) *Node { return &Node{kind: StringKind, text: s} }

// Strings returns a list of strings.
func Strings(values ...string) *Node {
	items := make([]*Node, len(values))
	for i, value := range values {
		items[i] = String(value)
	}
	return List(items...)
}

// List returns a list of the items that are not nil. It keeps the slice.
func List(items ...*Node) *Node {
	return &Node{kind: ListKind, items: slices.DeleteFunc(items, func(n *Node) bool { return n == nil })}
}

// Map returns a map of the fields whose value is not nil. Of equal keys the last wins. It keeps the slice.
func Map(fields ...Field) *Node {
	slices.SortStableFunc(fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	kept := fields[:0]
	for i, field := range fields {
		if field.Value != nil && (i+1 == len(fields) || fields[i+1].Key != field.Key) {
			kept = append(kept, field)
		}
	}
	return &Node{kind: MapKind, fields: kept}
}

// StringMap returns a map of strings.
func StringMap(values map[string]string) *Node {
	fields := make([]Field, 0, len(values))
	for key, value := range values {
		fields = append(fields, Field{key, String(value)})
	}
	return Map(fields...)
}

// At returns n as written at pos. For the value of a field, that is the line of its key.
func (n *Node) At(pos Pos) *Node {
	if n == nil {
		return nil
	}
	return (&Node{kind: n.kind, text: n.text, fields: n.fields, items: n.items}).place(pos)
}

// place is [Node.At] for a node that nobody else has seen yet.
func (n *Node) place(pos Pos) *Node {
	n.file = pos.File
	n.line = int32(pos.Line)
	return n
}

// Pos returns where n was written.
func (n *Node) Pos() Pos {
	if n == nil {
		return Pos{}
	}
	return Pos{File: n.file, Line: int(n.line)}
}

// Kind returns the type of n.
func (n *Node) Kind() Kind {
	if n == nil {
		return Absent
	}
	return n.kind
}

// IsSet reports whether n is neither absent nor null, which Kubernetes treats alike.
func (n *Node) IsSet() bool { return n.Kind() > NullKind }

// Str returns the value of a string, and "" for any other kind.
func (n *Node) Str() string {
	if n.Kind() != StringKind {
		return ""
	}
	return n.text
}

// Text returns any scalar as text, and "" for a list or a map.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Int returns the value of an integer.
func (n *Node) Int() (value int64, ok bool) {
	if n.Kind() != IntKind {
		return 0, false
	}
	value, err := strconv.ParseInt(n.text, 10, 64)
	return value, err == nil
}

// IntOr returns the value of an integer, and fallback for any other kind.
func (n *Node) IntOr(fallback int64) int64 {
	if value, ok := n.Int(); ok {
		return value
	}
	return fallback
}

// IsTrue reports whether n is the boolean true.
func (n *Node) IsTrue() bool { return n.Kind() == BoolKind && n.text == "true" }

// IsFalse reports whether n is the boolean false.
func (n *Node) IsFalse() bool { return n.Kind() == BoolKind && n.text == "false" }

// Items returns the items of a list. The caller must not change the slice.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return slices.Clip(n.items)
}

// Fields returns the fields of a map, sorted by key. The caller must not change the slice.
func (n *Node) Fields() []Field {
	if n == nil {
		return nil
	}
	return slices.Clip(n.fields)
}

// Keys returns the keys of a map, sorted.
func (n *Node) Keys() []string {
	var keys []string
	for _, field := range n.Fields() {
		keys = append(keys, field.Key)
	}
	return keys
}

// Len returns the number of items or fields.
func (n *Node) Len() int { return len(n.Items()) + len(n.Fields()) }

// Any reports whether n, or any value below it, passes test. It tries parents first.
func (n *Node) Any(test func(*Node) bool) bool {
	return n != nil && (test(n) ||
		slices.ContainsFunc(n.items, func(item *Node) bool { return item.Any(test) }) ||
		slices.ContainsFunc(n.fields, func(f Field) bool { return f.Value.Any(test) }))
}

// Holds reports whether n, or any value below it, is the string text.
func (n *Node) Holds(text string) bool { return n.Any(func(v *Node) bool { return v.Str() == text }) }

// Strs returns the strings in a list.
func (n *Node) Strs() []string {
	var values []string
	for _, item := range n.Items() {
		if item.kind == StringKind {
			values = append(values, item.text)
		}
	}
	return values
}

// StrMap returns the scalar fields of a map as text.
func (n *Node) StrMap() map[string]string {
	values := make(map[string]string, len(n.Fields()))
	for _, field := range n.Fields() {
		values[field.Key] = field.Value.text
	}
	return values
}

// Equal reports whether n and other hold the same data, wherever it was written.
func (n *Node) Equal(other *Node) bool {
	if n == other {
		return true
	}
	return n.Kind() == other.Kind() && n.text == other.text &&
		slices.EqualFunc(n.items, other.items, (*Node).Equal) &&
		slices.EqualFunc(n.fields, other.fields, func(a, b Field) bool { return a.Key == b.Key && a.Value.Equal(b.Value) })
}

// A Pos is a line of a source file. The zero Pos is unknown.
type Pos struct {
	File string
	Line int
}

// Known reports whether p names a file.
func (p Pos) Known() bool { return p.File != "" }

// Or returns p if it is known, and otherwise fallback.
func (p Pos) Or(fallback Pos) Pos {
	if p.Known() {
		return p
	}
	return fallback
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}
