package doc

import (
	"encoding/binary"
	"iter"
	"slices"
)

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
	return func(yield func(Pos) bool) { n.positions(yield) }
}

func (n *Node) positions(yield func(Pos) bool) (more bool) {
	return n == nil || yield(n.pos) &&
		!slices.ContainsFunc(n.items, func(item *Node) bool { return !item.positions(yield) }) &&
		!slices.ContainsFunc(n.fields, func(field Field) bool { return !field.Value.positions(yield) })
}
