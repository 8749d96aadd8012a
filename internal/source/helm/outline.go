package helm

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// An outline is the YAML that a template spells out, read by indentation alone. It gives a printed value
// the line that wrote it if only one can have, and otherwise the line of the nearest field around it.
type outline struct {
	pos    doc.Pos
	indent int
	// key is empty for a document and for a list's item.
	key, value string
	children   []*outline
}

// outlineOf returns an outline whose children are the template's documents.
func outlineOf(top doc.Pos, template string) *outline {
	whole := &outline{pos: top}
	var open []*outline
	for i, line := range strings.Split(withHoles(template), "\n") {
		pos := doc.Pos{File: top.File, Line: i + 1}
		unindented := strings.TrimLeft(line, " ")
		text := strings.TrimSpace(unindented)
		// Columns count double, so that a dash can lie between its list's key and its own fields.
		indent := 2 * (len(line) - len(unindented))
		push := func(node *outline) {
			if open == nil {
				open = []*outline{{pos: pos, indent: -1}}
				whole.children = append(whole.children, open[0])
			}
			for open[len(open)-1].indent >= node.indent {
				open = open[:len(open)-1]
			}
			parent := open[len(open)-1]
			parent.children = append(parent.children, node)
			open = append(open, node)
		}
		if strings.HasPrefix(line, "---") {
			open = nil
			continue
		}
		if text == "-" || strings.HasPrefix(text, "- ") {
			rest := strings.TrimSpace(text[1:])
			push(&outline{pos: pos, indent: indent + 1, value: rest})
			indent += 2 * (len(text) - len(rest))
			text = rest
		}
		if key := keyOf(text); key != "" {
			_, value, _ := strings.Cut(text[len(key):], ":")
			push(&outline{pos: pos, indent: indent, key: key, value: value})
		}
	}
	return whole
}

// place returns a printed document with the template's positions.
func (o *outline) place(root *doc.Node) *doc.Node {
	fitting := o.only(func(document *outline) bool {
		return document.spells("kind") && document.allows(root, "kind") && document.allows(root, "metadata", "name")
	})
	return o.applyOne(fitting, root)
}

func (o *outline) apply(n *doc.Node) *doc.Node {
	switch n.Kind() {
	case doc.MapKind:
		fields := slices.Clone(n.Fields())
		for i, field := range fields {
			fitting := o.only(func(line *outline) bool { return line.hasKey(field.Key) && line.canPrint(field.Value) })
			fields[i].Value = o.applyOne(fitting, field.Value)
		}
		return doc.Map(fields...).At(o.pos)
	case doc.ListKind:
		items := slices.Clone(n.Items())
		fitting := make([]*outline, len(items))
		uses := map[*outline]int{}
		for i, item := range items {
			fitting[i] = o.only(func(line *outline) bool {
				fits := line.canBeItem(item)
				if fits {
					uses[line]++
				}
				return fits
			})
		}
		for i, item := range items {
			if uses[fitting[i]] > 1 {
				fitting[i] = nil // Some of them may come from the values.
			}
			items[i] = o.applyOne(fitting[i], item)
		}
		return doc.List(items...).At(o.pos)
	default:
		return n.At(o.pos)
	}
}

func (o *outline) applyOne(fitting *outline, n *doc.Node) *doc.Node {
	if fitting == nil {
		return n.AllAt(o.pos)
	}
	return fitting.apply(n)
}

// only tests every child, and returns the one that passes. It returns nil if several do.
func (o *outline) only(test func(*outline) bool) (passed *outline) {
	count := 0
	for _, child := range o.children {
		if test(child) {
			passed = child
			count++
		}
	}
	if count != 1 {
		return nil
	}
	return passed
}

func (o *outline) hasKey(key string) bool { return o.key == key && key != "" }

// spells reports whether one of o's children has a key.
func (o *outline) spells(key string) bool {
	return slices.ContainsFunc(o.children, func(child *outline) bool { return child.hasKey(key) })
}

// allows reports whether the value at keys can be what o spells out there, if it spells out anything.
func (o *outline) allows(n *doc.Node, keys ...string) bool {
	if len(keys) == 0 {
		return o.canPrint(n)
	}
	return !o.spells(keys[0]) || slices.ContainsFunc(o.children, func(line *outline) bool {
		return line.hasKey(keys[0]) && line.allows(n.Get(keys[0]), keys[1:]...)
	})
}

func (o *outline) canBeItem(item *doc.Node) bool {
	switch {
	case o.key != "":
		return false
	case len(o.children) == 0:
		return o.canPrint(item)
	}
	first := o.children[0].key
	return item.Get(first) != nil && o.allows(item, first)
}

// canPrint reports whether the text after the key can give n.
func (o *outline) canPrint(n *doc.Node) bool {
	value, _, _ := strings.Cut(o.value, " #")
	value = strings.TrimSpace(value)
	switch {
	case value == "" || strings.ContainsAny(value[:1], "|>[{&*!") || strings.Contains(value, `\`):
		return true
	case n.Kind() == doc.MapKind || n.Kind() == doc.ListKind:
		return strings.HasPrefix(value, hole)
	}
	value = strings.Trim(value, `"'`)
	start, _, hasHole := strings.Cut(value, hole)
	if !hasHole {
		return value == n.Text()
	}
	end := value[strings.LastIndex(value, hole)+len(hole):]
	return strings.HasPrefix(n.Text(), strings.TrimSpace(start)) && strings.HasSuffix(n.Text(), strings.TrimSpace(end))
}

// lineThatPrinted is for text that does not parse. Going back from a line of it, it finds
// the first key that the template spells out only once, and returns the template's line.
func lineThatPrinted(template, printed string, line int) int {
	lines := strings.Split(printed, "\n")
	for _, text := range slices.Backward(lines[:min(line, len(lines))]) {
		key, _, isField := strings.Cut(text, ":")
		if before, after, found := strings.Cut("\n"+template, "\n"+key+":"); isField && found && !strings.Contains(after, "\n"+key+":") {
			return strings.Count(before, "\n") + 1
		}
	}
	return 1
}
