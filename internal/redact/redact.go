// Package redact keeps Secrets' values and likely credentials out of all that Sluice prints.
// It redacts more than the plaintext-secret rule reports: a wrong guess here costs only a detail of the output.
package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// Placeholder stands in for a value, or a line, that may be secret.
const Placeholder = "(hidden)"

// A shorter text than shortestPart would be found inside a secret, or inside other text, by chance.
const shortestPart = 4

// A Redactor recognises credentials by name and shape, and also the values that were added to it. Its zero value is ready.
type Redactor struct {
	known known
	// values holds all that was redacted from the added objects, even what is too short or common to be known.
	values []string
	// shown is what is left of those objects. What it holds is no secret. Each is written out only if it is needed.
	shown []func() string
}

// Add makes credentials known, as they are and in base64.
func (r *Redactor) Add(credentials ...string) {
	for _, text := range credentials {
		r.known.add(text, base64.StdEncoding.EncodeToString([]byte(text)))
	}
}

// AddSecrets makes known the passwords, tokens and keys in the Secrets among all, which may have been copied elsewhere.
func (r *Redactor) AddSecrets(all ...*objects.Object) {
	for _, o := range all {
		if !o.Is("", "Secret") {
			continue
		}
		for _, field := range secretData(o.Root) {
			r.addSecretValue(field.Key, field.Value)
			if isValuesFile(field.Key) {
				documents, _ := yamlio.Read(field.Key, []byte(field.Value.Str())) // What does not parse reaches no chart.
				for _, document := range documents {
					r.addSecretValue("", document.Root)
				}
			}
		}
	}
}

// isValuesFile reports whether a Secret's key may hold values for a chart, which takes them apart and puts each anywhere.
func isValuesFile(key string) bool {
	return strings.Contains(strings.ToLower(key), "values") || strings.HasSuffix(key, ".yaml") || strings.HasSuffix(key, ".yml")
}

func (r *Redactor) addSecretValue(key string, value *doc.Node) {
	text := strings.TrimSpace(value.Text())
	if credential.InSecret(key, text) && len(text) >= 8 && !isWord(text) {
		r.Add(text)
	}
	for _, field := range value.Fields() {
		r.addSecretValue(field.Key, field.Value)
	}
	for _, item := range value.Items() {
		r.addSecretValue(key, item)
	}
}

// AddObject lets [Redactor.Reveals] recognise what is redacted from an object.
func (r *Redactor) AddObject(root *doc.Node) {
	shown := r.Object(root)
	r.shown = append(r.shown, sync.OnceValue(shown.String))
	r.values = append(r.values, Removed(root, shown)...)
	if root.Get("kind").Str() == "Secret" {
		r.values = append(r.values, Removed(doc.Map(secretData(root)...), nil)...)
	}
}

// Reveals reports whether text is a value that is redacted from an added object, is a part of one, or holds one.
func (r *Redactor) Reveals(text string) bool {
	overlaps := func(value string) bool {
		return text == value || len(text) >= shortestPart && strings.Contains(value, text) ||
			len(value) >= shortestPart && strings.Contains(text, value) && !r.Shows(value)
	}
	return text != "" && slices.ContainsFunc(r.values, overlaps) && !r.Shows(text)
}

// Shows reports whether text is in what is not redacted from the added objects.
func (r *Redactor) Shows(text string) bool {
	return slices.ContainsFunc(r.shown, func(object func() string) bool { return strings.Contains(object(), text) })
}

// Removed returns the lines of text in value that shown, its redacted form, does not have as they are.
func Removed(value, shown *doc.Node) []string {
	var texts []string
	eachRedacted(value, shown, func(scalar, shown *doc.Node) {
		visible := strings.Split(shown.Text(), "\n")
		for line := range strings.SplitSeq(scalar.Text(), "\n") {
			if text := strings.TrimSpace(line); text != "" && !slices.Contains(visible, line) {
				texts = append(append(texts, text), credential.Values(text)...)
			}
		}
	})
	return texts
}

// eachRedacted visits the scalars of value that differ in shown, its redacted form.
func eachRedacted(value, shown *doc.Node, visit func(scalar, shown *doc.Node)) {
	if value == shown {
		return
	}
	if value.Text() != shown.Text() && value.Len() == 0 {
		visit(value, shown)
	}
	for _, field := range value.Fields() {
		eachRedacted(field.Value, shown.Get(field.Key), visit)
	}
	for i, item := range value.Items() {
		var other *doc.Node
		if i < len(shown.Items()) {
			other = shown.Items()[i]
		}
		eachRedacted(item, other, visit)
	}
}

// secretData returns a Secret's entries, decoded. What is not base64 is kept as it is.
func secretData(secret *doc.Node) []doc.Field {
	fields := slices.Clone(secret.Get("data").Fields())
	for i, field := range fields {
		if plain, err := base64.StdEncoding.DecodeString(field.Value.Text()); err == nil {
			fields[i].Value = doc.String(string(plain)).At(field.Value.Pos())
		}
	}
	return append(fields, secret.Get("stringData").Fields()...)
}

// isWord reports whether text is a plain word, which other text would hold by chance.
func isWord(text string) bool { return strings.Trim(text, "abcdefghijklmnopqrstuvwxyz") == "" }
