package functions

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

// rewrite returns a node that holds after, and looks as much as it can like old, which holds before.
func rewrite(old *yaml.Node, before, after *doc.Node) *yaml.Node {
	if usesAlias(old) {
		// An edit to an anchor would show through its aliases, so they are spelled out.
		return yamlio.ToNode(after)
	}
	return rewriteNode(old, before, after)
}

func usesAlias(node *yaml.Node) bool {
	return node.Kind == yaml.AliasNode || node.Tag == yaml.MergeTag || slices.ContainsFunc(node.Content, usesAlias)
}

func rewriteNode(old *yaml.Node, before, after *doc.Node) *yaml.Node {
	node := *old
	switch {
	case before.Equal(after):
		return yaml.CopyYNode(old)
	case old.Kind == yaml.MappingNode && after.Kind() == doc.MapKind:
		node.Content = rewriteFields(old.Content, before, after)
	case old.Kind == yaml.SequenceNode && after.Kind() == doc.ListKind:
		node.Content = rewriteItems(old.Content, before.Items(), after.Items())
	default:
		node = *yamlio.ToNode(after)
		node.HeadComment = old.HeadComment
		node.LineComment = old.LineComment
		node.FootComment = old.FootComment
	}
	return &node
}

func rewriteFields(old []*yaml.Node, before, after *doc.Node) []*yaml.Node {
	var content []*yaml.Node
	written := map[string]bool{}
	for pair := range slices.Chunk(old, 2) {
		if key := pair[0].Value; before.Get(key) != nil && after.Get(key) != nil {
			content = append(content, yaml.CopyYNode(pair[0]), rewriteNode(pair[1], before.Get(key), after.Get(key)))
			written[key] = true
		}
	}
	for _, field := range after.Fields() {
		if !written[field.Key] {
			content = append(content, yamlio.ToNode(doc.String(field.Key)), yamlio.ToNode(field.Value))
		}
	}
	return content
}

// rewriteItems pairs items by place if the list kept its length, and otherwise by content or name.
func rewriteItems(old []*yaml.Node, before, after []*doc.Node) []*yaml.Node {
	content := make([]*yaml.Node, len(after))
	for i, item := range after {
		from := i
		if len(before) != len(after) {
			from = slices.IndexFunc(before, func(other *doc.Node) bool {
				return other.Equal(item) || item.Get("name").IsSet() && other.Get("name").Equal(item.Get("name"))
			})
		}
		if from < 0 {
			content[i] = yamlio.ToNode(item)
		} else {
			content[i] = rewriteNode(old[from], before[from], item)
		}
	}
	return content
}
