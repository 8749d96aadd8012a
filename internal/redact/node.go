package redact

import (
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// digestLength is the fewest characters that digestValue matches.
const digestLength = 32

var (
	// A chart restarts pods with a digest of its Secret, which would let a reader test guesses at the values.
	digestName  = regexp.MustCompile(`(?i)checksum|hash|secret`)
	digestValue = regexp.MustCompile(`[0-9a-fA-F]{32}`)
	// secretManifest matches the kind of a Secret that is written out in a string.
	secretManifest = regexp.MustCompile(`(?s)kind\\?"?: *\\?["']?Secret\b.*(data|stringData)\\?"?:|(data|stringData)\\?"?:.*kind\\?"?: *\\?["']?Secret\b`)
	// freeText lists the fields in which people write anything, so that no name or shape need give a credential away.
	freeText = []string{"data", "binaryData", "env", "args", "command", "httpHeaders"}
	// publicKeys hold nothing secret, whatever the keys below them are.
	publicKeys = []string{"labels", "matchLabels", "nodeSelector", "selector", "volumes"}
)

// Value returns the placeholder, unless n is unset.
func Value(n *doc.Node) *doc.Node {
	if !n.IsSet() {
		return n
	}
	return doc.String(Placeholder)
}

// Object redacts a whole object.
func (r *Redactor) Object(root *doc.Node) *doc.Node {
	if root.Kind() != doc.MapKind {
		return r.Node("", root).Update(Value, "sops")
	}
	return r.fields("", root, r.topField).Update(Value, "sops")
}

// fieldName is the key under which a field at the top of an object remembers how it is redacted when no credential is known.
type fieldName string

// topField is [Redactor.Node] for a field such as spec, which environments share, and which may hold megabytes.
func (r *Redactor) topField(name string, n *doc.Node) *doc.Node {
	if n.Len() == 0 || len(r.KnownIn(n)) > 0 {
		return r.Node(name, n)
	}
	return doc.Derive(n, fieldName(name), func() *doc.Node { return new(Redactor).Node(name, n) })
}

// Field returns the redacted field at path in an object, or nil if there is none.
func (r *Redactor) Field(root *doc.Node, path doc.Path) *doc.Node {
	if shown, _ := r.Object(root).Lookup(path); shown != nil {
		return shown
	}
	node, _ := root.Lookup(path) // If there is one, it is inside something that is redacted whole.
	return Value(node)
}

// Node redacts n, whose name is its key, or the name or flag beside it. Only what is redacted whole loses its shape,
// and a node with nothing to redact is returned as it is.
func (r *Redactor) Node(name string, n *doc.Node) *doc.Node {
	switch n.Kind() {
	case doc.MapKind:
		return r.fields(name, n, r.Node)
	case doc.ListKind:
		items := make([]*doc.Node, n.Len())
		beside := name
		for i, item := range n.Items() {
			if strings.HasPrefix(item.Str(), "--") {
				beside = name
			}
			items[i] = r.Node(beside, item)
			beside = name
			if flag := item.Str(); strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ") {
				beside = flag
			}
		}
		if slices.Equal(items, n.Items()) {
			return n
		}
		return doc.List(items...)
	}
	switch text := n.Text(); {
	case objects.IsCiphertext(n), isCredential(name, text), isSecretManifest(text),
		strings.HasSuffix(name, "/last-applied-configuration"), isDigest(name, text):
		return Value(n)
	case n.Kind() == doc.StringKind:
		if shown := r.Text(text); shown != text {
			return doc.String(shown)
		}
	}
	return n
}

// fields redacts a map, and leaves its ordinary fields to redact.
func (r *Redactor) fields(name string, n *doc.Node, redact func(name string, n *doc.Node) *doc.Node) *doc.Node {
	fields := slices.Clone(n.Fields())
	for i, field := range fields {
		switch key := field.Key; {
		case key == "value" && n.Get("name").IsSet():
			fields[i].Value = r.Node(n.Get("name").Str(), field.Value)
		case key == "value":
			fields[i].Value = r.Node(name, field.Value)
		case key == "encryptedData", key == "binaryData", key == "stringData", key == "data" && n.Get("kind").Str() == "Secret":
			fields[i].Value = field.Value.Update(Value, doc.Each)
			if field.Value.Kind() != doc.MapKind {
				fields[i].Value = Value(field.Value)
			}
		default:
			fields[i].Value = redact(key, field.Value)
		}
	}
	redacted := n
	if !slices.Equal(fields, n.Fields()) {
		redacted = doc.Map(fields...)
	}
	if n.Get("kind").Str() != "Secret" {
		return redacted
	}
	// Tools keep copies and digests of a Secret in its metadata, under names of their own.
	return redacted.Update(func(note *doc.Node) *doc.Node {
		if strings.Contains(note.Str(), "{") || digestValue.MatchString(note.Str()) {
			return Value(note)
		}
		return note
	}, "metadata", doc.Each, doc.Each)
}

// MayBeSecret judges the value at path without the rest of its object, and so more warily than [Redactor.Field].
func MayBeSecret(path doc.Path, n *doc.Node) bool {
	for _, step := range path {
		if slices.Contains(publicKeys, step.Key) {
			return false
		}
		if slices.Contains(freeText, step.Key) || credential.Suggests(step.Key) {
			return true
		}
	}
	return !new(Redactor).Node(path.String(), n).Equal(n) ||
		slices.ContainsFunc(n.Items(), func(item *doc.Node) bool { return MayBeSecret(path, item) }) ||
		slices.ContainsFunc(n.Fields(), func(f doc.Field) bool { return MayBeSecret(path.Key(f.Key), f.Value) })
}

func isDigest(name, text string) bool {
	return len(text) >= digestLength && digestName.MatchString(name) && digestValue.MatchString(text)
}

func isSecretManifest(text string) bool {
	return strings.Contains(text, "Secret") && strings.Contains(text, "kind") && secretManifest.MatchString(text)
}
