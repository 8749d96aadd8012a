package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// Fields returns the paths that go at most one step beyond typed, of the fields that the object has or once had.
func (e *Explainer) Fields(ref objects.Ref, typed string) []string {
	found, _ := e.find(ref) // An object that is not there has no fields.
	var names []string
	for _, o := range found {
		for _, version := range e.versions(o) {
			walk(version, nil, func(path doc.Path, _ *doc.Node) {
				if name := path.String(); strings.HasPrefix(name, typed) && len(path[:len(path)-1].String()) <= len(typed) {
					names = append(names, name)
				}
			})
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// walk visits everything below node.
func walk(node *doc.Node, path doc.Path, visit func(doc.Path, *doc.Node)) {
	below := func(path doc.Path, child *doc.Node) {
		visit(path, child)
		walk(child, path, visit)
	}
	for _, field := range node.Fields() {
		below(path.Key(field.Key), field.Value)
	}
	for i, item := range node.Items() {
		below(path.Item(node, i), item)
	}
}

// findField returns the field that typed means in the latest version that has one, as findings spell it.
// The end of a path will do, if only one field ends so.
func (e *Explainer) findField(o *objects.Object, typed doc.Path) (doc.Path, error) {
	versions := e.versions(o)
	slices.Reverse(versions)
	for _, version := range versions {
		if path, rest := resolve(version, nil, typed); len(rest) == 0 {
			return path, nil
		}
	}
	for _, version := range versions {
		var matches []string
		var match doc.Path
		walk(version, nil, func(above doc.Path, node *doc.Node) {
			if path, rest := resolve(node, above, typed); len(rest) == 0 {
				match = path
				matches = append(matches, path.String())
			}
		})
		if len(matches) == 1 {
			return match, nil
		} else if len(matches) > 1 {
			return nil, e.unknown(fmt.Sprintf("%s has more than one field %s.", o.Blame(), typed), "name one of "+text.Some(matches))
		}
	}
	return nil, e.unknown(fmt.Sprintf("%s has no field %s, and had none before its functions ran.", o.Blame(), typed), fieldFix(o.Root, typed))
}

// resolve follows typed from node, which is at path, as far as it leads. It also takes
// a key with dots that is not quoted, and an index after a dot.
func resolve(node *doc.Node, path, typed doc.Path) (found, rest doc.Path) {
	if len(typed) == 0 {
		return path, nil
	}
	step := typed[0]
	if node.Kind() == doc.ListKind {
		if index, err := strconv.Atoi(step.Key); step.Kind == doc.ByKey && err == nil {
			step = doc.Step{Kind: doc.ByIndex, Index: index}
		}
		if i := indexOf(node, step); i >= 0 {
			return resolve(node.Items()[i], path.Item(node, i), typed[1:])
		}
		return path, typed
	}
	found = path
	rest = typed
	var keys []string
	for i := 0; i < len(typed) && typed[i].Kind == doc.ByKey; i++ {
		keys = append(keys, typed[i].Key)
		if key := strings.Join(keys, "."); node.Get(key) != nil {
			if longer, left := resolve(node.Get(key), path.Key(key), typed[i+1:]); len(left) < len(rest) {
				found = longer
				rest = left
			}
		}
	}
	return found, rest
}

// indexOf returns the index of the item that step picks, or -1.
func indexOf(list *doc.Node, step doc.Step) int {
	item, _ := list.Lookup(doc.Path{step})
	if item != nil && step.Kind == doc.ByIndex {
		return step.Index
	}
	return slices.Index(list.Items(), item)
}

// fieldFix suggests what was meant at the step where typed goes wrong.
func fieldFix(root *doc.Node, typed doc.Path) string {
	path, rest := resolve(root, nil, typed)
	parent, _ := root.Lookup(path)
	var names []string
	steps := map[string]doc.Step{}
	add := func(step doc.Step) {
		name := doc.Path{step}.String()
		names = append(names, name)
		steps[name] = step
	}
	for _, field := range parent.Fields() {
		add(doc.Step{Key: field.Key})
	}
	for i := range parent.Items() {
		add(doc.Path{}.Item(parent, i)[0])
	}
	if len(names) == 0 {
		return path.String() + " has no fields"
	}
	if closest := text.Closest(rest[:1].String(), names); closest != "" && rest[0].Kind != doc.ByIndex {
		meant, _ := resolve(root, nil, slices.Concat(path, doc.Path{steps[closest]}, rest[1:]))
		return fmt.Sprintf("did you mean %s?", meant)
	}
	if len(path) == 0 {
		return "it has " + text.Some(names)
	}
	return fmt.Sprintf("%s has %s", path, text.Some(names))
}

// earlier returns where the field at path in after was in before. Functions insert, reorder and rename list items.
func earlier(path doc.Path, after, before *doc.Node) doc.Path {
	moved := slices.Clone(path)
	for i, step := range path {
		if at := indexOf(after, step); at >= 0 {
			if j := counterpart(after, at, before); j >= 0 {
				moved[i] = doc.Path{}.Item(before, j)[0]
			} else if step.Kind == doc.ByIndex {
				moved[i].Index = -1 // Whatever had this index was another item.
			}
		}
		after, _ = after.Lookup(path[i : i+1])
		before, _ = before.Lookup(moved[i : i+1])
	}
	return moved
}

// counterpart returns the index of the item of before that became item i of after, or -1.
func counterpart(after *doc.Node, i int, before *doc.Node) int {
	item, was := after.Items()[i], before.Items()
	if i < len(was) && was[i].Equal(item) {
		return i
	}
	if j := slices.IndexFunc(was, item.Equal); j >= 0 {
		return j
	}
	if step := (doc.Path{}).Item(after, i)[0]; step.Kind == doc.ByMatch && indexOf(before, step) >= 0 {
		return indexOf(before, step)
	}
	// An item that was edited in place has the same rank among those that the other list lacks.
	gone, come := unmatched(before, after), unmatched(after, before)
	if rank := slices.Index(come, i); rank >= 0 && rank < len(gone) && (len(gone) == len(come) || gone[rank] == i) {
		return gone[rank]
	}
	return -1
}

// unmatched returns the indexes of the items that have no equal in other.
func unmatched(list, other *doc.Node) []int {
	var indexes []int
	for i, item := range list.Items() {
		if !slices.ContainsFunc(other.Items(), item.Equal) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
