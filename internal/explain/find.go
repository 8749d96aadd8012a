package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
	"sluice.dev/sluice/internal/suggest"
)

// maxListed is how many choices a message names.
const maxListed = 8

// An UnknownError says that a name means no object or field, or more than one.
type UnknownError struct{ findings.Finding }

func (e UnknownError) Unwrap() error { return e.Finding }

// Names returns the shortest name that tells each object from the others, sorted.
func (e *Explainer) Names() []string { return shortNames(e.seen.Objects) }

func shortNames(all []*objects.Object) []string {
	meanings := map[objects.Ref]map[objects.ID]bool{}
	for _, o := range all {
		for _, ref := range refsTo(o.ID()) {
			if meanings[ref] == nil {
				meanings[ref] = map[objects.ID]bool{}
			}
			meanings[ref][o.ID()] = true
		}
	}
	var names []string
	for _, o := range all {
		name := o.ID().String()
		for _, ref := range slices.Backward(refsTo(o.ID())) {
			if len(meanings[ref]) == 1 {
				name = ref.String()
			}
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// refsTo returns the ways to name id, shortest first.
func refsTo(id objects.ID) []objects.Ref {
	kind := objects.GroupKind{Kind: id.Kind}
	return []objects.Ref{
		{GroupKind: kind, Name: id.Name}, {GroupKind: kind, Namespace: id.Namespace, Name: id.Name},
		{GroupKind: id.GroupKind, Name: id.Name}, objects.Ref(id),
	}
}

// find returns the object that ref means: several only if they are duplicates.
func (e *Explainer) find(ref objects.Ref) ([]*objects.Object, error) {
	found := ref.Select(e.seen.Objects)
	if len(found) == 0 {
		found = ref.Select(e.seen.Removed)
	}
	if len(found) == 0 {
		return nil, e.notFound(ref)
	}
	// The core group cannot be spelled, so a full name without a group means it.
	if exact := slices.DeleteFunc(slices.Clone(found), func(o *objects.Object) bool { return o.ID() != objects.ID(ref) }); len(exact) > 0 {
		return exact, nil
	}
	if slices.ContainsFunc(found, func(o *objects.Object) bool { return o.ID() != found[0].ID() }) {
		var names []string
		for _, o := range found {
			names = append(names, o.ID().String())
		}
		slices.Sort(names)
		return nil, e.unknown(fmt.Sprintf("%s can mean more than one object.", ref), "name one of "+listed(slices.Compact(names)))
	}
	return found, nil
}

func (e *Explainer) notFound(ref objects.Ref) error {
	if e.seen.Unconnected != nil {
		return e.seen.Unconnected // It may be one of the agent's.
	}
	missing := fmt.Sprintf("The environment has no object %s.", ref)
	var renamed, sameKind, sameName []*objects.Object
	for _, o := range e.seen.Objects {
		switch {
		case slices.ContainsFunc(e.formerIDs(o), ref.Matches):
			renamed = append(renamed, o)
		case o.Name() == ref.Name:
			sameName = append(sameName, o)
		case strings.EqualFold(o.Kind(), ref.Kind):
			sameKind = append(sameKind, o)
		}
	}
	if len(renamed) > 0 {
		return e.unknown(missing, fmt.Sprintf("it was renamed or moved: did you mean %q?", renamed[0].ID()))
	}
	if closest := suggest.Closest(ref.String(), ref.Alternatives(slices.Concat(sameKind, sameName))); closest != "" {
		return e.unknown(missing, fmt.Sprintf("did you mean %q?", closest))
	}
	choices := slices.Concat(shortNames(sameName), shortNames(sameKind))
	if len(choices) == 0 {
		return e.unknown(missing, suggest.Fix(ref.String(), e.Names()))
	}
	return e.unknown(missing, "name one of "+listed(choices))
}

func (e *Explainer) formerIDs(o *objects.Object) []objects.ID {
	ids := slices.Clone(o.Former)
	for _, change := range o.History {
		if change.Before != nil {
			ids = append(ids, (&objects.Object{Root: change.Before}).ID())
		}
	}
	return ids
}

func (e *Explainer) unknown(message, fix string) error {
	finding := findings.Configf(doc.Pos{}, "%s", message).WithFix(fix)
	finding.Environment = e.seen.Environment.Name
	return UnknownError{finding}
}

func listed(names []string) string {
	if len(names) <= maxListed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
}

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
				match, matches = path, append(matches, path.String())
			}
		})
		if len(matches) == 1 {
			return match, nil
		} else if len(matches) > 1 {
			return nil, e.unknown(fmt.Sprintf("%s has more than one field %s.", o.Blame(), typed), "name one of "+listed(matches))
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
	found, rest = path, typed
	var keys []string
	for i := 0; i < len(typed) && typed[i].Kind == doc.ByKey; i++ {
		keys = append(keys, typed[i].Key)
		if key := strings.Join(keys, "."); node.Get(key) != nil {
			if longer, left := resolve(node.Get(key), path.Key(key), typed[i+1:]); len(left) < len(rest) {
				found, rest = longer, left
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
		names, steps[name] = append(names, name), step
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
	if closest := suggest.Closest(rest[:1].String(), names); closest != "" && rest[0].Kind != doc.ByIndex {
		meant, _ := resolve(root, nil, slices.Concat(path, doc.Path{steps[closest]}, rest[1:]))
		return fmt.Sprintf("did you mean %s?", meant)
	}
	if len(path) == 0 {
		return "it has " + listed(names)
	}
	return fmt.Sprintf("%s has %s", path, listed(names))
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
