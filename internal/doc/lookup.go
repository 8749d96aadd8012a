package doc

import (
	"iter"
	"slices"
	"strings"
)

// Get follows keys through nested maps.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			break
		}
		n = n.field(key)
	}
	return n
}

// Find returns the first item of a list whose field key is the string value.
func (n *Node) Find(key, value string) *Node {
	for _, item := range n.Items() {
		if field := item.Get(key); field.Kind() == StringKind && field.text == value {
			return item
		}
	}
	return nil
}

// Each stands for every item of a list, or every value of a map, in [Node.All] and [Node.Update].
const Each = "*"

// All yields every value at keys, where [Each] fans out.
func (n *Node) All(keys ...string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.all(keys, yield) }
}

func (n *Node) all(keys []string, yield func(*Node) bool) bool {
	switch {
	case n == nil:
		return true
	case len(keys) == 0:
		return yield(n)
	case keys[0] != Each:
		return n.Get(keys[0]).all(keys[1:], yield)
	}
	for _, item := range n.items {
		if !item.all(keys[1:], yield) {
			return false
		}
	}
	for _, field := range n.fields {
		if !field.Value.all(keys[1:], yield) {
			return false
		}
	}
	return true
}

func (n *Node) field(key string) *Node {
	fields := n.fields
	// Most maps are so small that a scan, which compares lengths first, beats a binary search.
	if len(fields) > 16 {
		i, _ := n.insertionPoint(key)
		fields = fields[i:min(i+1, len(fields))]
	}
	for i := range fields {
		if fields[i].Key == key {
			return fields[i].Value
		}
	}
	return nil
}

func (n *Node) insertionPoint(key string) (index int, found bool) {
	return slices.BinarySearchFunc(n.Fields(), key, func(f Field, key string) int { return strings.Compare(f.Key, key) })
}
