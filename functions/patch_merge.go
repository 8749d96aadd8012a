package functions

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

const patchDirective = "$patch"

// validateDirectives refuses the directives that would otherwise end up in an object as data.
func validateDirectives(n *doc.Node) error {
	for _, field := range n.Fields() {
		name, _, _ := strings.Cut(field.Key, "/")
		switch {
		case field.Key == patchDirective && !slices.Contains([]string{"delete", "merge", "replace"}, field.Value.Str()):
			return findings.Configf(field.Value.Pos(), "$patch has a value that means nothing.").WithFix("use delete, replace or merge")
		case name == "$retainKeys", name == "$setElementOrder", name == "$deleteFromPrimitiveList":
			return findings.Configf(field.Value.Pos(), "The directive %s is not supported.", name).WithFix("use $patch: replace, or spec.operations")
		}
	}
	for child := range n.All(doc.Each) {
		if err := validateDirectives(child); err != nil {
			return err
		}
	}
	return nil
}

// A strategicMerge merges one patch into objects. What it leaves keeps its position, and what it sets has the patch's.
type strategicMerge struct {
	object *objects.Object
	// embedded says that the document is in one of the object's strings, so Kubernetes' merge keys do not apply.
	embedded bool
	// deleted says of each deletion of a list item whether it found the item in any object.
	deleted map[*doc.Node]bool
}

// value returns old with change merged in, or nil if that deletes it.
func (m *strategicMerge) value(old, change *doc.Node, keys []string) (*doc.Node, error) {
	switch change.Kind() {
	case doc.NullKind:
		return nil, nil
	case doc.MapKind:
		return m.fields(old, change, keys)
	case doc.ListKind:
		return m.items(old, change, keys)
	default:
		return old.Set(change), nil
	}
}

func (m *strategicMerge) fields(old, change *doc.Node, keys []string) (*doc.Node, error) {
	directive := change.Get(patchDirective).Str()
	if directive == "delete" {
		return nil, nil
	}
	merged := old
	if directive == "replace" || old.Kind() != doc.MapKind {
		merged = doc.Map().At(change.Pos())
	}
	for _, field := range change.Without(patchDirective).Fields() {
		value, err := m.value(merged.Get(field.Key), field.Value, append(slices.Clip(keys), field.Key))
		if err != nil {
			return nil, err
		}
		merged = merged.Set(value, field.Key)
	}
	return merged, nil
}

func (m *strategicMerge) items(old, change *doc.Node, keys []string) (*doc.Node, error) {
	key, merges := m.object.MergeKey(keys...)
	changes := slices.DeleteFunc(slices.Clone(change.Items()), func(item *doc.Node) bool {
		return item.Len() == 1 && item.Get(patchDirective).Str() == "replace"
	})
	if !merges || m.embedded || len(changes) < change.Len() {
		return m.replaceItems(changes, keys, change.Pos())
	}
	items := slices.Clone(old.Items())
	for _, item := range changes {
		if key.Of(item) == "" {
			return nil, unidentifiedItem(item, key, keys)
		}
		id := idInList(item, key, items, changes)
		same := func(other *doc.Node) bool { return key.Of(other) == id }
		i := slices.IndexFunc(items, same)
		if item.Get(patchDirective).Str() == "delete" {
			m.deleted[item] = m.deleted[item] || i >= 0
			items = slices.DeleteFunc(items, same)
			continue
		}
		// Items may share a key, as two spread constraints do. Kubernetes keeps them all in a list that is new.
		if i < 0 || !old.IsSet() {
			if err := checkNewItem(item, old, keys); err != nil {
				return nil, err
			}
			i = len(items)
			items = append(items, nil)
		} else if slices.ContainsFunc(items, item.Equal) {
			continue // A second run must not merge them either.
		}
		var err error
		items[i], err = m.value(items[i], item, keys)
		if err != nil {
			return nil, err
		}
	}
	if old == nil && len(items) == 0 {
		return nil, nil
	}
	return doc.List(items...).At(old.Pos().Or(change.Pos())), nil
}

// idInList returns the identity of the item that change is for. A patch need not repeat a port's protocol,
// unless another of its changes names that port.
func idInList(change *doc.Node, key objects.MergeKey, items, changes []*doc.Node) string {
	holds := func(list []*doc.Node, item *doc.Node) bool {
		return slices.ContainsFunc(list, func(other *doc.Node) bool { return key.Of(other) == key.Of(item) })
	}
	if key.ByProtocol && !change.Get("protocol").IsSet() && !holds(items, change) {
		for _, port := range items {
			if port.Get(key.Field).Equal(change.Get(key.Field)) && !holds(changes, port) {
				return key.Of(port)
			}
		}
	}
	return key.Of(change)
}

func (m *strategicMerge) replaceItems(items []*doc.Node, keys []string, pos doc.Pos) (*doc.Node, error) {
	for i, item := range items {
		if item.Get(patchDirective).Str() == "delete" {
			return nil, findings.Configf(item.Pos(), "%s is replaced whole, so one item cannot be deleted from it.", strings.Join(keys, ".")).
				WithFix("list the items to keep, or use spec.operations")
		}
		if item.IsSet() {
			var err error
			items[i], err = m.value(nil, item, keys)
			if err != nil {
				return nil, err
			}
		}
	}
	return doc.List(items...).At(pos), nil
}

// checkNewItem refuses to add a container with no image, which is what a mistyped name would do.
func checkNewItem(item, list *doc.Node, keys []string) error {
	if field := keys[len(keys)-1]; field != "containers" && field != "initContainers" || item.Get("image").IsSet() {
		return nil
	}
	var names []string
	for _, container := range list.Items() {
		names = append(names, container.Get("name").Str())
	}
	name, fix := item.Get("name").Str(), "give the new container an image"
	if len(names) > 0 {
		fix = text.Fix(name, names)
	}
	return findings.Configf(item.Pos(), "There is no container %q, so the patch would add one with no image.", name).WithFix(fix)
}

func unidentifiedItem(item *doc.Node, key objects.MergeKey, keys []string) error {
	if key.Field == "" {
		return findings.Configf(item.Pos(), "An item of %s is not a name.", strings.Join(keys, ".")).WithFix("write a string")
	}
	return findings.Configf(item.Pos(), "An item of %s has no %s, by which that list is merged.", strings.Join(keys, "."), key.Field).
		WithFixf("add %s, or replace the list by adding the item {\"$patch\": \"replace\"}", key.Field)
}

// idleDeletions warns of deletions that found nothing. They are no error, so that a patch can run twice.
func (m *strategicMerge) idleDeletions() findings.List {
	var idle findings.List
	for item, found := range m.deleted {
		if !found {
			idle = append(idle, findings.Configf(item.Pos(), "The list item that this patch deletes is not there.").
				WithFix("check its name, or take the deletion out").AsWarning())
		}
	}
	return idle.Sorted()
}
