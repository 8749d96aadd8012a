package doc

import "slices"

// Set returns n with value at keys, making the maps on the way. A nil value removes the field.
// Where something other than a map or null is in the way, n is returned as it is.
func (n *Node) Set(value *Node, keys ...string) *Node {
	if len(keys) == 0 {
		if n.Equal(value) {
			return n
		}
		return value
	}
	return n.with(keys[0], n.Get(keys[0]).Set(value, keys[1:]...))
}

// SetString is [Node.Set] for a string, which keeps the position of the value that it replaces.
func (n *Node) SetString(value string, keys ...string) *Node {
	return n.Set(String(value).At(n.Get(keys...).Pos()), keys...)
}

// Without returns n without the field at keys.
func (n *Node) Without(keys ...string) *Node { return n.Set(nil, keys...) }

// Update returns n with edit applied to every value at keys, where [Each] fans out.
// It visits only values that are there. An edit that returns nil removes the value.
func (n *Node) Update(edit func(*Node) *Node, keys ...string) *Node {
	switch {
	case n == nil:
		return nil
	case len(keys) == 0:
		return n.Set(edit(n))
	}
	return n.update(edit, keys)
}

func (n *Node) update(edit func(*Node) *Node, keys []string) *Node {
	if keys[0] != Each {
		return n.with(keys[0], n.Get(keys[0]).Update(edit, keys[1:]...))
	}
	result := n
	for _, field := range n.fields {
		result = result.with(field.Key, field.Value.Update(edit, keys[1:]...))
	}
	var items []*Node
	for i, item := range n.items {
		if edited := item.Update(edit, keys[1:]...); edited != item {
			if items == nil {
				items = slices.Clone(n.items)
			}
			items[i] = edited
		}
	}
	if items != nil {
		return List(items...).place(n.Pos())
	}
	return result
}

// UpdateStrings is [Node.Update] for strings. It leaves other kinds alone, and keeps each string's position.
func (n *Node) UpdateStrings(edit func(string) string, keys ...string) *Node {
	return n.Update(func(value *Node) *Node {
		if value.kind != StringKind {
			return value
		}
		if text := edit(value.text); text != value.text {
			return String(text).place(value.Pos())
		}
		return value
	}, keys...)
}

// Append returns the list n with items added. An absent or null n counts as empty.
func (n *Node) Append(items ...*Node) *Node {
	if len(items) == 0 || n.IsSet() && n.kind != ListKind {
		return n
	}
	return List(slices.Concat(n.Items(), items)...).At(n.Pos())
}

func (n *Node) with(key string, value *Node) *Node {
	if n.Get(key) == value || n.IsSet() && n.kind != MapKind {
		return n
	}
	old := n.Fields()
	i, found := n.insertionPoint(key)
	before, after := old[:i], old[i:]
	if found {
		after = after[1:]
	}
	fields := append(make([]Field, 0, len(before)+1+len(after)), before...)
	if value != nil {
		fields = append(fields, Field{key, value})
	}
	return (&Node{kind: MapKind, fields: append(fields, after...)}).place(n.Pos())
}

// AllAt returns n with every value in it placed at pos.
func (n *Node) AllAt(pos Pos) *Node { return n.Moved(func(Pos) Pos { return pos }) }

// Moved returns n with each value where move puts it, parents first. What stays in place is shared.
func (n *Node) Moved(move func(Pos) Pos) *Node {
	if n == nil {
		return nil
	}
	pos, items, fields, changed := move(n.Pos()), n.items, n.fields, false
	for i, item := range n.items {
		if moved := item.Moved(move); moved != item {
			if !changed {
				items = slices.Clone(items)
				changed = true
			}
			items[i] = moved
		}
	}
	for i, field := range n.fields {
		if moved := field.Value.Moved(move); moved != field.Value {
			if !changed {
				fields = slices.Clone(fields)
				changed = true
			}
			fields[i].Value = moved
		}
	}
	if !changed && pos == n.Pos() {
		return n
	}
	return (&Node{kind: n.kind, text: n.text, items: items, fields: fields}).place(pos)
}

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
