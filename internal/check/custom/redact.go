package custom

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/doc"
)

// namesCredential reports whether a key or a path suggests that its value is secret.
func namesCredential(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "key") || slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "credential", "auth"},
		func(word string) bool { return strings.Contains(name, word) })
}

// redact takes out of text every string below n that may be a credential. A CRD can build its messages from any value.
func redact(text string, n *doc.Node, secret bool) string {
	const shortest = 4
	if value := n.Str(); len(value) >= shortest && (secret || credential.In(value) != "") {
		return strings.ReplaceAll(text, value, "(hidden)")
	}
	for _, item := range n.Items() {
		text = redact(text, item, secret)
	}
	for _, f := range n.Fields() {
		text = redact(text, f.Value, secret || namesCredential(f.Key) || f.Key == "value" && namesCredential(n.Get("name").Str()))
	}
	return text
}
