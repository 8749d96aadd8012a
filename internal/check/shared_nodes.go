package check

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// An objectValue is a value in one object. Two uses of a chart or a bundle may hold the very same node.
type objectValue struct {
	object *objects.Object
	at     *doc.Node
}

// A topic is the key of a judgement that needs nothing but its node.
type topic string

// unlessSound runs judge, unless that has reported nothing for the same node and key, in this environment or another.
// Whether it reports must depend on nothing else. What it reports may, since a judge that has found something always runs again.
func unlessSound[K comparable](x *index, n *doc.Node, key K, judge func()) {
	hasRun := false
	isSound := doc.Derive(n, key, func() bool {
		before := len(x.findings)
		judge()
		hasRun = true
		return len(x.findings) == before
	})
	if !isSound && !hasRun {
		judge()
	}
}

// holdsOf returns what test says of n, and asks it once for all the environments that share n. The test must read nothing else.
func holdsOf(n *doc.Node, question topic, test func(*doc.Node) bool) bool {
	return doc.Derive(n, question, func() bool { return test(n) })
}
