package transform

import "sluice.dev/sluice/internal/doc"

// commandFields are where a container holds text that its programs read.
var commandFields = [][]string{
	{"command", doc.Each},
	{"args", doc.Each},
	{"env", doc.Each, "value"},
	{"livenessProbe", "exec", "command", doc.Each},
	{"readinessProbe", "exec", "command", doc.Each},
	{"startupProbe", "exec", "command", doc.Each},
	{"lifecycle", doc.Each, "exec", "command", doc.Each},
}

// updateCommands edits a container's command, arguments, variables, probes and hooks.
func updateCommands(container *doc.Node, edit func(string) string) *doc.Node {
	for _, keys := range commandFields {
		container = container.UpdateStrings(edit, keys...)
	}
	return container
}

// setString is [doc.Node.Set] for a string, which keeps the position of the value that it replaces.
func setString(n *doc.Node, value string, keys ...string) *doc.Node {
	return n.Set(doc.String(value).At(n.Get(keys...).Pos()), keys...)
}
