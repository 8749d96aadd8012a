package functions

import (
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/transform"
	"sluice.dev/sluice/internal/yamlio"
)

// An item is one input, and the object that a function sees in its place.
type item struct {
	node *yaml.RNode
	// object is nil for an item that functions leave alone.
	object *objects.Object
	// whole is the item's data, and shown the same without the caller's bookkeeping.
	whole, shown *doc.Node
}

// run returns the items that remain, in their order, and then the new ones.
func run(function *transform.Function, nodes []*yaml.RNode) ([]*yaml.RNode, findings.List, error) {
	set := &transform.Set{Cluster: &cluster.Facts{}}
	items := make([]item, len(nodes))
	for i, node := range nodes {
		var err error
		items[i], err = readItem(node)
		if err != nil {
			return nil, nil, err
		}
		if items[i].object != nil {
			set.Objects = append(set.Objects, items[i].object)
		}
	}
	set.Kinds = objects.WithCRDs(nil, set.Objects)
	given := set.Objects
	err := function.Apply(set)
	mistakes, isMistake := findings.From(err)
	if err != nil && !isMistake {
		return nil, nil, err
	}
	set.Findings = redact.Findings(append(set.Findings, mistakes...), given)
	if err := set.Findings.Err(); err != nil {
		return nil, nil, err
	}

	unwritten := make(map[*objects.Object]bool, len(set.Objects))
	for _, o := range set.Objects {
		unwritten[o] = true
	}
	out := make([]*yaml.RNode, 0, len(nodes))
	for _, it := range items {
		if it.object == nil || unwritten[it.object] {
			out = append(out, it.write())
			delete(unwritten, it.object)
		}
	}
	for _, o := range set.Objects {
		if unwritten[o] {
			out = append(out, yaml.NewRNode(yamlio.ToNode(o.Root)))
		}
	}
	return out, set.Findings, nil
}

func readItem(node *yaml.RNode) (item, error) {
	it := item{node: node}
	if node.IsNilOrEmpty() {
		return it, nil
	}
	var err error
	it.whole, err = yamlio.FromNode("", node.YNode())
	if err != nil {
		found := findings.Of(err)
		for i := range found {
			found[i].Object = findings.Object{APIVersion: node.GetApiVersion(), Kind: node.GetKind(), Namespace: node.GetNamespace(), Name: node.GetName()}
		}
		return it, found
	}
	annotations := it.whole.Get("metadata", "annotations")
	if it.whole.Get("kind").Str() == "" || transform.IsLocalConfig(it.whole) {
		return it, nil
	}
	// Hidden from the function, bookkeeping can be neither patched away nor copied to a new object.
	it.shown = it.whole
	for _, annotation := range annotations.Fields() {
		if transform.IsBookkeeping(annotation.Key) {
			it.shown = it.shown.Without("metadata", "annotations", annotation.Key)
		}
	}
	if it.shown != it.whole && it.shown.Get("metadata", "annotations").Len() == 0 {
		it.shown = it.shown.Without("metadata", "annotations")
	}
	it.object = &objects.Object{Root: it.shown}
	it.object.Former = formerIDs(it.object.GroupKind(), annotations)
	return it, nil
}

func formerIDs(kind objects.GroupKind, annotations *doc.Node) []objects.ID {
	const prefix = "internal.config.kubernetes.io/previous"
	namespaces := strings.Split(annotations.Get(prefix+"Namespaces").Str(), ",")
	var ids []objects.ID
	for i, name := range strings.Split(annotations.Get(prefix+"Names").Str(), ",") {
		if name != "" && i < len(namespaces) {
			ids = append(ids, objects.ID{GroupKind: kind, Namespace: namespaces[i], Name: name})
		}
	}
	return ids
}

func (it item) write() *yaml.RNode {
	if it.object == nil || it.object.Root.Equal(it.shown) {
		return it.node
	}
	root := it.object.Root
	for _, annotation := range it.whole.Get("metadata", "annotations").Fields() {
		if transform.IsBookkeeping(annotation.Key) {
			root = root.Set(annotation.Value, "metadata", "annotations", annotation.Key)
		}
	}
	return yaml.NewRNode(rewrite(it.node.YNode(), it.whole, root))
}
