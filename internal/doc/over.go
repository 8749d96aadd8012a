package doc

import "slices"

// Over returns n with the positions of written wherever the two agree, and the position start elsewhere.
func (n *Node) Over(written *Node, start Pos) *Node {
	if n.Equal(written) {
		return written
	}
	if n.Kind() != written.Kind() {
		written = nil
	}
	if n.Kind() == MapKind {
		fields := slices.Clone(n.Fields())
		for i, field := range fields {
			fields[i].Value = field.Value.Over(written.Get(field.Key), start)
		}
		return Map(fields...).At(written.Pos().Or(start))
	}
	if n.Kind() == ListKind {
		items := slices.Clone(n.Items())
		for i, item := range items {
			items[i] = item.Over(counterpart(n, i, written), start)
		}
		return List(items...).At(written.Pos().Or(start))
	}
	return n.At(start)
}

// counterpart returns the written item that a built list's item i came from, or nil. Patches reorder lists.
func counterpart(built *Node, i int, written *Node) *Node {
	item, items := built.Items()[i], written.Items()
	if i < len(items) && item.Equal(items[i]) {
		return items[i]
	}
	if j := slices.IndexFunc(items, item.Equal); j >= 0 {
		return items[j]
	}
	var named []*Node
	for _, other := range items {
		if name := item.Get("name"); name != nil && name.Equal(other.Get("name")) {
			named = append(named, other)
		}
	}
	if len(named) == 1 {
		return named[0]
	}
	return nil
}
