package doc

// maxDerivations bounds what one node remembers, so that keys which differ in every environment cannot make a shared node grow.
const maxDerivations = 24

// A derivation is one link in a node's list. Its result is a *result[K, V].
type derivation struct {
	result any
	next   *derivation
}

// A result holds its own link, so that a search reads one place in memory for each.
type result[K comparable, V any] struct {
	link  derivation
	key   K
	value V
}

// Derive returns what work gives, and remembers it for as long as n lives. Environments share the nodes that they have
// in common, so that work is done about once for a fleet.
//
// The result must depend on nothing but n and key, and nobody may change it. As with a context's keys, each caller has a
// type of key of its own. Calls that overlap may each run work.
func Derive[K comparable, V any](n *Node, key K, work func() V) V {
	if n == nil {
		return work()
	}
	count := 0
	for d := n.derived.Load(); d != nil; d = d.next {
		if known, ok := d.result.(*result[K, V]); ok && known.key == key {
			return known.value
		}
		count++
	}
	value := work()
	if count < maxDerivations {
		added := &result[K, V]{key: key, value: value}
		added.link = derivation{result: added, next: n.derived.Load()}
		n.derived.CompareAndSwap(added.link.next, &added.link) // Losing a race costs only the work.
	}
	return value
}
