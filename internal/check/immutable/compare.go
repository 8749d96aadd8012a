package immutable

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/check/defaults"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
)

// A comparison holds two versions of an object, which each kind edits until they are as the server would see them.
// Fields are named by keys joined with dots, where * is every item.
type comparison struct {
	before, after *doc.Node
	kind          string
	facts         *cluster.Facts
	changes       []Change
}

func keysOf(field string) []string { return strings.Split(field, ".") }

func pathOf(field string) doc.Path { return doc.Path{}.Key(keysOf(field)...) }

func (c *comparison) get(field string) (before, after *doc.Node) {
	keys := keysOf(field)
	return c.before.Get(keys...), c.after.Get(keys...)
}

// edit changes a field in both versions.
func (c *comparison) edit(field string, edit func(*doc.Node) *doc.Node) {
	keys := keysOf(field)
	c.before = c.before.Update(edit, keys...)
	c.after = c.after.Update(edit, keys...)
}

// fill gives a field its default in both versions.
func (c *comparison) fill(field string, value *doc.Node) {
	c.before = defaults.Fill(c.before, field, value)
	c.after = defaults.Fill(c.after, field, value)
}

// allow hides any change to some fields.
func (c *comparison) allow(fields ...string) {
	for _, field := range fields {
		c.edit(field, func(*doc.Node) *doc.Node { return nil })
	}
}

// fixed notes a change within each of fields.
func (c *comparison) fixed(fields ...string) {
	for _, field := range fields {
		c.fixedBecause(field, "")
	}
}

// fixedOr is fixed for a field with a default.
func (c *comparison) fixedOr(field string, value *doc.Node) {
	c.fill(field, value)
	c.fixed(field)
}

func (c *comparison) fixedBecause(field, reason string) {
	before, after := c.get(field)
	if change, differs := firstDifference(pathOf(field), before, after); differs {
		change.Reason = cmp.Or(reason, fmt.Sprintf("%s is fixed once the %s exists", field, c.kind))
		c.add(change)
	}
}

// note records a change to the whole of a field.
func (c *comparison) note(field string, outcome Outcome, reason string) {
	before, after := c.get(field)
	c.add(Change{Path: pathOf(field), Old: before, New: after, Outcome: outcome, Reason: reason})
}

func (c *comparison) add(change Change) { c.changes = append(c.changes, change.redacted()) }

func firstDifference(path doc.Path, before, after *doc.Node) (change Change, differs bool) {
	switch {
	case before.Equal(after) || defaults.IsEmpty(before) && defaults.IsEmpty(after):
		return Change{}, false
	case before.Kind() == doc.MapKind && after.Kind() == doc.MapKind:
		for _, field := range slices.Concat(after.Fields(), before.Fields()) {
			if change, differs := firstDifference(path.Key(field.Key), before.Get(field.Key), after.Get(field.Key)); differs {
				return change, true
			}
		}
		return Change{}, false
	case before.Kind() == doc.ListKind && after.Kind() == doc.ListKind && before.Len() == after.Len():
		for i, item := range after.Items() {
			if change, differs := firstDifference(path.Item(after, i), before.Items()[i], item); differs {
				return change, true
			}
		}
		return Change{}, false
	}
	if order, ok := compareQuantities(before, after); ok && order == 0 && holdsQuantity(path) {
		return Change{}, false
	}
	return Change{Path: path, Old: before, New: after}, true
}

// differences counts the fields in which two values differ, taking a list as one.
func differences(before, after *doc.Node) (count int) {
	if before.Equal(after) {
		return 0
	}
	if before.Kind() != doc.MapKind || after.Kind() != doc.MapKind {
		return 1
	}
	for _, field := range before.Fields() {
		count += differences(field.Value, after.Get(field.Key))
	}
	for _, field := range after.Fields() {
		if before.Get(field.Key) == nil {
			count++
		}
	}
	return count
}

func holdsQuantity(path doc.Path) bool {
	return slices.ContainsFunc(path, func(step doc.Step) bool {
		return slices.Contains([]string{"requests", "limits", "overhead", "sizeLimit", "divisor"}, step.Key)
	})
}

func compareQuantities(a, b *doc.Node) (order int, ok bool) {
	first, errA := resource.ParseQuantity(a.Text())
	second, errB := resource.ParseQuantity(b.Text())
	return first.Cmp(second), errA == nil && errB == nil
}

// decodeAs passes a field through its Go type, which knows where false, 0 and "" are the same as nothing.
// If either version does not fit, the mistake is another rule's, and the field is left out.
func decodeAs[T any](c *comparison, field string) {
	fits := true
	c.edit(field, func(n *doc.Node) *doc.Node {
		var typed T
		if err := json.Unmarshal(n.AppendJSON(nil), &typed); err != nil {
			fits = false
		}
		stored, err := doc.FromUnstructured(&typed)
		fits = fits && err == nil
		return stored
	})
	if !fits {
		c.allow(field)
	}
}
