package preflight

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/check/defaults"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/agent"
)

// withoutBookkeeping drops what the server, a controller or an agent writes to keep track of an object.
func withoutBookkeeping(root *doc.Node) *doc.Node {
	root = agent.WithoutTracking(root).Without("status")
	for _, key := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		root = root.Without("metadata", key)
	}
	for _, key := range []string{"kubectl.kubernetes.io/last-applied-configuration", "deprecated.daemonset.template.generation"} {
		root = root.Without("metadata", "annotations", key)
	}
	for _, key := range []string{"labels", "annotations"} {
		if root.Get("metadata", key).Len() == 0 {
			root = root.Without("metadata", key)
		}
	}
	return root
}

// withData moves a Secret's stringData into its data, as the server does.
func withData(root *doc.Node) *doc.Node {
	if root.Get("kind").Str() != "Secret" {
		return root
	}
	return defaults.MoveStringData(root)
}

// statedIn returns the fields of stored that rendered states too. It stands in for a dry run: the rest may be defaults,
// or another manager's.
func statedIn(rendered, stored *doc.Node) *doc.Node {
	switch {
	case rendered.Kind() == doc.MapKind && stored.Kind() == doc.MapKind:
		var fields []doc.Field
		for _, field := range rendered.Fields() {
			value := stored.Get(field.Key)
			// A selector is replaced whole, so a label that it loses is a change.
			if field.Key != "selector" {
				value = statedIn(field.Value, value)
			}
			if value != nil {
				fields = append(fields, doc.F(field.Key, value))
			}
		}
		return doc.Map(fields...)
	case rendered.Kind() == doc.ListKind && stored.Kind() == doc.ListKind:
		return statedItems(rendered, stored)
	case stored == nil && isOmitted(rendered), isSameAmount(rendered, stored):
		return rendered
	}
	return stored
}

// statedItems matches items by name, and those with none by position.
func statedItems(rendered, stored *doc.Node) *doc.Node {
	var items []*doc.Node
	for i, item := range stored.Items() {
		var stated *doc.Node
		switch name := item.Get("name").Str(); {
		case name != "" && namesAreDistinct(stored):
			stated = rendered.Find("name", name)
		case i < rendered.Len():
			stated = rendered.Items()[i]
		}
		items = append(items, statedIn(stated, item))
	}
	return doc.List(items...)
}

func namesAreDistinct(list *doc.Node) bool {
	names := map[string]bool{}
	for _, item := range list.Items() {
		names[item.Get("name").Str()] = true
	}
	return len(names) == list.Len()
}

// isOmitted reports whether the server may store a value by leaving its field out.
func isOmitted(value *doc.Node) bool {
	return value.Len() == 0 && (value.Text() == "" || value.IsFalse())
}

// isSameAmount reports whether stored is the server's spelling of a rendered quantity.
func isSameAmount(rendered, stored *doc.Node) bool {
	amount, err := resource.ParseQuantity(rendered.Text())
	return err == nil && amount.String() == stored.Str()
}
