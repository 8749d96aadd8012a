package transform

import (
	"cmp"
	"strconv"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// indexAnnotation tells which object an item was, even if the program renames it.
// KRM functions must keep the annotations that have this prefix.
const indexAnnotation = "internal.config.kubernetes.io/sluice-index"

func tagged(all []*objects.Object) *doc.Node {
	items := make([]*doc.Node, len(all))
	for i, o := range all {
		items[i] = o.Root.Set(doc.String(strconv.Itoa(i)), "metadata", "annotations", indexAnnotation)
	}
	return doc.List(items...)
}

// untagged returns root without the bookkeeping that it gained since it was before.
func untagged(root, before *doc.Node) *doc.Node {
	annotations, own := root.Get("metadata", "annotations"), before.Get("metadata", "annotations")
	for _, field := range annotations.Fields() {
		if IsBookkeeping(field.Key) {
			annotations = annotations.Set(own.Get(field.Key), field.Key)
		}
	}
	if annotations.Len() == 0 && (annotations.Kind() == doc.MapKind || !annotations.IsSet()) {
		annotations = nil
		if own.Len() == 0 {
			annotations = own
		}
	}
	return root.Set(annotations, "metadata", "annotations")
}

// reconcile returns the objects that a program's items stand for: the set's own, updated, and new ones.
// It counts the former.
func (e *external) reconcile(set *Set, items []*objects.Object) (all []*objects.Object, survivors int) {
	originals := originalsOf(items, set.Objects)
	for i, item := range items {
		if o := originals[i]; o != nil {
			o.Root = untagged(item.Root, o.Root).Over(o.Root, e.pos)
			all = append(all, o)
			survivors++
		} else if !IsLocalConfig(item.Root) {
			all = append(all, &objects.Object{Root: untagged(item.Root, nil).AllAt(e.pos), Bundle: cmp.Or(set.Bundle, homeOf(item, set.Objects))})
		}
	}
	return all, survivors
}

// originalsOf pairs each item with the object that it was, or with nil. A copy carries the tag
// of its original, and a program may drop tags, so the surest evidence goes first.
func originalsOf(items, sent []*objects.Object) []*objects.Object {
	byID := make(map[objects.ID]*objects.Object, len(sent))
	for _, o := range sent {
		byID[o.ID()] = o
	}
	originals, taken := make([]*objects.Object, len(items)), make(map[*objects.Object]bool, len(sent))
	for _, candidate := range []func(item *objects.Object) *objects.Object{
		func(item *objects.Object) *objects.Object {
			if o := taggedAs(item, sent); o != nil && o.ID() == item.ID() {
				return o
			}
			return nil
		},
		func(item *objects.Object) *objects.Object { return taggedAs(item, sent) },
		func(item *objects.Object) *objects.Object { return byID[item.ID()] },
	} {
		for i, item := range items {
			if o := candidate(item); originals[i] == nil && o != nil && !taken[o] {
				originals[i] = o
				taken[o] = true
			}
		}
	}
	return originals
}

func taggedAs(item *objects.Object, sent []*objects.Object) *objects.Object {
	if i, err := strconv.Atoi(item.Get("metadata", "annotations", indexAnnotation).Text()); err == nil && i >= 0 && i < len(sent) {
		return sent[i]
	}
	return nil
}

// homeOf picks the bundle for an object that an environment's function made: that of the object
// which it was copied from, or else the first by name in its namespace, or else the first of all.
func homeOf(item *objects.Object, sent []*objects.Object) string {
	if item.Is("", "Namespace") {
		return objects.NamespacesBundle
	}
	first := func(fits func(*objects.Object) bool) (bundle string) {
		for _, o := range sent {
			if o.Bundle != objects.NamespacesBundle && (bundle == "" || o.Bundle < bundle) && fits(o) {
				bundle = o.Bundle
			}
		}
		return bundle
	}
	source := taggedAs(item, sent)
	return cmp.Or(
		first(func(o *objects.Object) bool { return o == source }),
		first(func(o *objects.Object) bool { return o.Namespace() == item.Namespace() }),
		first(func(*objects.Object) bool { return true }),
	)
}
