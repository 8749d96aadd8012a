package values

import (
	"bytes"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
)

const (
	// maxStoredBytes is etcd's default limit on a request.
	maxStoredBytes = 1536 << 10
	// escapeBytes is the most that one byte grows to in JSON: \u003c.
	escapeBytes = 6
	// valueOverhead is about what the punctuation around one value takes.
	valueOverhead = 5
)

var (
	serverSideApply = agent.SyncOptions("ServerSideApply=true")
	serverSideFix   = "apply on the server's side, as Flux does: use `kubectl apply --server-side`, or the annotation " + serverSideApply.String()
)

// NeedsServerSideApply reports whether f is the warning that an object is too large for client-side apply.
func NeedsServerSideApply(f findings.Finding) bool { return f.Fix == serverSideFix }

// size finds an object that is too large to store, or to apply from the client's side.
func (v *validator) size() {
	o := v.object
	if v.found.Count(findings.Error) > 0 || weighObject(o.Root)*escapeBytes <= maxAnnotationBytes {
		return
	}
	text := measureObject(o.Root)
	// ConfigMaps and Secrets are stored in less than their JSON, and have a lower limit of their own.
	if !o.Is("", "ConfigMap") && !o.Is("", "Secret") && text.bytes > maxStoredBytes && text.bytes-sharedSchemaBytes(o.Root) > maxStoredBytes {
		v.fail(o.Root, fmt.Sprintf("This object is %d KiB, and etcd takes %d KiB at most. Applying it would fail with \"request is too large\".",
			text.bytes>>10, maxStoredBytes>>10), "split it, or drop what it does not need, such as a CRD's descriptions")
		return
	}
	size := text.bytes + text.escaped*(escapeBytes-1)
	if size > maxAnnotationBytes && !serverSideApply.IsOn(o) && !agent.SyncOptions("Replace=true").IsOn(o) {
		v.warn(o.Root, fmt.Sprintf("This object is %d KiB, and client-side apply copies it into an annotation that holds %d KiB. "+
			"Plain `kubectl apply` and Argo CD would fail with \"metadata.annotations: Too long\".", size>>10, maxAnnotationBytes>>10), serverSideFix)
	}
}

// A jsonSize is the length of some JSON, and the number of its characters that kubectl escapes.
type jsonSize struct{ bytes, escaped int }

// The keys under which a field at the top of an object remembers its weight and its size.
type (
	weightKey struct{}
	sizeKey   struct{}
)

// measureObject adds up the fields, since environments that give an object other metadata still share the rest.
func measureObject(root *doc.Node) jsonSize {
	total := jsonSize{bytes: len("{")}
	for _, field := range root.Fields() {
		key := measure(doc.String(field.Key))
		value := doc.Derive(field.Value, sizeKey{}, func() jsonSize { return measure(field.Value) })
		total.bytes += key.bytes + len(":") + value.bytes + len(",") // The last comma stands for the closing brace.
		total.escaped += key.escaped + value.escaped
	}
	return total
}

func measure(n *doc.Node) jsonSize {
	weight := weigh(n)
	text := n.AppendJSON(make([]byte, 0, weight+weight/8))
	size := jsonSize{bytes: len(text)}
	for _, escaped := range []string{"<", ">", "&"} {
		size.escaped += bytes.Count(text, []byte(escaped))
	}
	return size
}

// weighObject is [weigh] for a whole object.
func weighObject(root *doc.Node) int {
	size := valueOverhead
	for _, field := range root.Fields() {
		size += len(field.Key)
		if field.Key == "metadata" || field.Value.Len() == 0 {
			size += weigh(field.Value)
		} else {
			size += doc.Derive(field.Value, weightKey{}, func() int { return weigh(field.Value) })
		}
	}
	return size
}

// weigh estimates the bytes of n, cheaply. Its JSON is at most escapeBytes times that.
func weigh(n *doc.Node) int {
	size := valueOverhead + len(n.Str())
	for _, field := range n.Fields() {
		size += len(field.Key) + weigh(field.Value)
	}
	for _, item := range n.Items() {
		size += weigh(item)
	}
	return size
}

// sharedSchemaBytes is what the server saves by storing a CRD's schema once, when all its versions have the same one.
func sharedSchemaBytes(crd *doc.Node) int {
	schemas := slices.Collect(crd.All("spec", "versions", doc.Each, "schema"))
	if len(schemas) < 2 || slices.ContainsFunc(schemas, func(schema *doc.Node) bool { return !schema.Equal(schemas[0]) }) {
		return 0
	}
	return (len(schemas) - 1) * len(schemas[0].AppendJSON(nil))
}
