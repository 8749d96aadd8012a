package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func endsWithAny(text string, ends ...string) bool {
	return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(text, end) })
}

// saysAny reports whether a string somewhere in n contains one of parts.
func saysAny(n *doc.Node, parts ...string) bool {
	return n.Any(func(value *doc.Node) bool { return containsAny(value.Str(), parts...) })
}

// textsOfItems returns one field of each item that has it.
func textsOfItems(list *doc.Node, field string) (texts []string) {
	for _, item := range list.Items() {
		if text := item.Get(field).Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
