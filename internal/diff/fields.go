package diff

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
)

// A value is compared as it is, and reported as it may be shown. The two have one shape, down to what is redacted.
type value struct{ real, shown *doc.Node }

func (v value) get(key string) value { return value{v.real.Get(key), v.shown.Get(key)} }

func (v value) item(i int) value { return value{v.real.Items()[i], v.shown.Items()[i]} }

func (v value) redacted() bool { return v.shown.Str() == redact.Placeholder }

// Fields compares the field at from in one version of an object with the field at to in a later one, as a diff would.
func Fields(r *redact.Redactor, before, after *doc.Node, from, to doc.Path) []Field {
	at := func(root *doc.Node, path doc.Path) value {
		node, _ := root.Lookup(path)
		return value{node, r.Field(root, path)}
	}
	walk := walker{object: &objects.Object{Root: after}}
	walk.compare(to, at(before, from), at(after, to))
	return walk.fields
}

// A walker collects the fields in which two versions of an object differ.
type walker struct {
	object *objects.Object
	fields []Field
}

func (w *walker) add(path doc.Path, field Field) {
	field.path = path
	field.Path = path.String()
	field.Impact = None
	w.fields = append(w.fields, field)
}

func (w *walker) compare(path doc.Path, before, after value) {
	if before.real.Equal(after.real) || !before.real.IsSet() && !after.real.IsSet() {
		return
	}
	field := Field{Before: before.shown, After: after.shown}
	switch both := func(kind doc.Kind) bool { return before.real.Kind() == kind && after.real.Kind() == kind }; {
	case before.redacted() || after.redacted():
		// What replaces a credential, or is replaced by one, is likely to be one too.
		field = Field{Before: redact.Value(before.shown), After: redact.Value(after.shown)}
	case both(doc.MapKind) || opensUp(path, before.real, after.real):
		keys := slices.Concat(before.real.Keys(), after.real.Keys())
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			w.compare(slices.Clip(path).Key(key), before.get(key), after.get(key))
		}
		return
	case both(doc.ListKind):
		w.lists(path, before, after)
		return
	case both(doc.StringKind) && strings.Contains(before.real.Str()+after.real.Str(), "\n"):
		field.Lines = textDiff(before, after)
	}
	w.add(path, field)
}

// opensUp reports whether a map that comes or goes is told key by key, so that a new label
// reads the same whether or not the object had others.
func opensUp(path doc.Path, before, after *doc.Node) bool {
	isOnOneSide := !before.IsSet() && len(after.Fields()) > 0 || !after.IsSet() && len(before.Fields()) > 0
	return isOnOneSide && slices.Contains([]string{"metadata", "labels", "annotations", "data", "stringData"}, path[len(path)-1].Key) &&
		path[len(path)-1].Kind == doc.ByKey
}

func (w *walker) lists(path doc.Path, before, after value) {
	keys := keysOf(path)
	key, merges := w.object.MergeKey(keys...)
	if !merges {
		key = objects.MergeKey{Field: "name"}
	}
	from, to := identities(key, before.real), identities(key, after.real)
	isCollection := func(n *doc.Node) bool { return n.Kind() == doc.MapKind || n.Kind() == doc.ListKind }
	switch {
	case !slices.ContainsFunc(slices.Concat(before.real.Items(), after.real.Items()), isCollection):
		if !merges || from == nil || !slices.Equal(slices.Sorted(slices.Values(from)), slices.Sorted(slices.Values(to))) {
			w.add(path, Field{Before: before.shown, After: after.shown, Lines: lineDiff(itemLines(before), itemLines(after))})
		}
	case from == nil || to == nil || !namesShow(key, before) || !namesShow(key, after):
		w.byPosition(path, before, after)
	default:
		w.byKey(path, key, before, after, !merges || w.orderMatters(keys))
	}
}

// identities returns each item's, or nil unless they tell all the items apart.
func identities(key objects.MergeKey, list *doc.Node) []string {
	all := []string{}
	seen := map[string]bool{"": true}
	for _, item := range list.Items() {
		id := key.Of(item)
		if seen[id] {
			return nil
		}
		all = append(all, id)
		seen[id] = true
	}
	return all
}

// namesShow reports whether the identities of a list's items are fit for a path.
func namesShow(key objects.MergeKey, list value) bool {
	return slices.Equal(identities(key, list.real), identities(key, list.shown))
}

// orderMatters is for a list that Kubernetes merges. Any order in a pod template does: it is part of the template's hash.
func (w *walker) orderMatters(keys []string) bool {
	last := keys[len(keys)-1]
	return inTemplate(w.object, keys) || last == "variables" || last == "webhooks" && w.object.Kind() == "MutatingWebhookConfiguration"
}

func (w *walker) byKey(path doc.Path, key objects.MergeKey, before, after value, ordered bool) {
	from, to := identities(key, before.real), identities(key, after.real)
	step := func(id string) doc.Path {
		if key.ByProtocol {
			id = strings.TrimSuffix(id, "/TCP")
		}
		return append(slices.Clip(path), doc.Step{Kind: doc.ByMatch, Key: key.Field, Value: id})
	}
	var keptFrom, keptTo []string
	remains := setOf(to)
	was := make(map[string]value, len(from))
	for i, id := range from {
		was[id] = before.item(i)
		if remains[id] {
			keptFrom = append(keptFrom, id)
		} else {
			w.compare(step(id), before.item(i), value{})
		}
	}
	for j, id := range to {
		old, isKept := was[id]
		w.compare(step(id), old, after.item(j))
		if isKept {
			keptTo = append(keptTo, id)
		}
	}
	if ordered && !slices.Equal(keptFrom, keptTo) {
		w.add(path, Field{Before: doc.Strings(keptFrom...), After: doc.Strings(keptTo...), Reordered: true})
	}
}

// byPosition lines up the items that are equal, so that one insertion is one field, and pairs off those between.
func (w *walker) byPosition(path doc.Path, before, after value) {
	var gone, come []int
	step := func(i int) doc.Path { return append(slices.Clip(path), doc.Step{Kind: doc.ByIndex, Index: i}) }
	flush := func() {
		for ; len(gone) > 0 && len(come) > 0; gone, come = gone[1:], come[1:] {
			w.compare(step(come[0]), before.item(gone[0]), after.item(come[0]))
		}
		for _, i := range gone {
			w.add(step(i), Field{Before: before.item(i).shown})
		}
		for _, j := range come {
			w.add(step(j), Field{After: after.item(j).shown})
		}
		gone, come = nil, nil
	}
	for _, e := range edits(itemLines(before).real, itemLines(after).real) {
		switch e.op {
		case Deleted:
			gone = append(gone, e.index)
		case Added:
			come = append(come, e.index)
		default:
			flush()
		}
	}
	flush()
}

// keysOf leaves out the list items on a path.
func keysOf(path doc.Path) []string {
	var keys []string
	for _, step := range path {
		if step.Kind == doc.ByKey {
			keys = append(keys, step.Key)
		}
	}
	return keys
}

func inTemplate(o *objects.Object, keys []string) bool {
	template, found := o.TemplatePath()
	return found && len(keys) >= len(template) && slices.Equal(keys[:len(template)], template)
}

// overlap reports whether one path may lead to or through the other. They need not pick list items in the same way.
func overlap(a, b doc.Path) bool {
	for i := range min(len(a), len(b)) {
		sameWay := a[i].Kind == b[i].Kind && (a[i].Kind != doc.ByMatch || a[i].Key == b[i].Key)
		if sameWay && a[i] != b[i] {
			return false
		}
	}
	return true
}
