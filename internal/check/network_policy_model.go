package check

import (
	"cmp"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A policyDirection holds the names that a NetworkPolicy has for one way of traffic.
type policyDirection struct{ policyType, rules, peers string }

func inbound() policyDirection  { return policyDirection{"Ingress", "ingress", "from"} }
func outbound() policyDirection { return policyDirection{"Egress", "egress", "to"} }

func (d policyDirection) rulesOf(policy *objects.Object) []*doc.Node {
	return policy.Get("spec", d.rules).Items()
}

// isolates reports whether a policy denies, in this direction, what no rule allows.
func (d policyDirection) isolates(policy *objects.Object) bool {
	if types := policy.Get("spec", "policyTypes"); types.Len() > 0 {
		return types.Holds(d.policyType)
	}
	return d == inbound() || len(d.rulesOf(policy)) > 0
}

// A networkPeer is the far end of a connection. What is not known of it matches any rule.
type networkPeer struct {
	// title names it in a message.
	title string
	// namespace is "" if it is not known. elsewhere then says that it is not the policy's own.
	namespace string
	elsewhere bool
	// labels are all of its labels if it is a workload in sight, and otherwise those that are known.
	labels   *doc.Node
	workload *workload
	// outside says that it is not a pod, so that only an ipBlock can match it.
	outside bool
}

func peerOf(w *workload) networkPeer {
	if w.pod.Get("hostNetwork").IsTrue() {
		return networkPeer{title: "the " + w.Blame().String()} // Plugins differ in what matches a node's address.
	}
	peer := networkPeer{title: "the " + w.Blame().String(), namespace: w.Namespace(), labels: w.labels}
	if !w.custom {
		peer.workload = w
	}
	return peer
}

// mayMatchLabels reports whether labels, of which only some are known, can meet a selector.
func mayMatchLabels(selector, known *doc.Node) bool {
	parsed := objects.LabelSelector(selector)
	return parsed.Matches(known, parsed.Keys()...)
}

// mayBePeer reports whether one item of a rule's from or to can stand for a peer.
func (t *traffic) mayBePeer(policy *objects.Object, item *doc.Node, peer networkPeer) bool {
	if item.Get("ipBlock").IsSet() {
		return true // No address is known.
	}
	if peer.outside {
		return false
	}
	if namespaces := item.Get("namespaceSelector"); namespaces.IsSet() {
		if !t.maySelectNamespace(namespaces, peer.namespace) {
			return false
		}
	} else if peer.elsewhere || peer.namespace != "" && peer.namespace != policy.Namespace() {
		return false
	}
	if peer.workload != nil {
		return selectorAt(item.Get("podSelector")).matches(peer.labels)
	}
	return mayMatchLabels(item.Get("podSelector"), peer.labels)
}

// ruleOpensPort reports whether a rule covers an endpoint. A port's name may fit any endpoint whose pod is not in sight.
func ruleOpensPort(rule *doc.Node, to podEndpoint) bool {
	ports := rule.Get("ports").Items()
	return len(ports) == 0 || slices.ContainsFunc(ports, func(entry *doc.Node) bool {
		port := entry.Get("port")
		switch {
		case transportOf(entry) != to.transport:
			return false
		case !port.IsSet():
			return true
		case isPortName(port):
			return to.workload == nil || to.endpointAt(port, to.transport).number == to.number
		}
		first := portNumber(port.Text())
		return first <= to.number && to.number <= cmp.Or(entry.Get("endPort").IntOr(0), first)
	})
}

// A networkPolicyCheck holds the NetworkPolicies that select each workload.
type networkPolicyCheck struct {
	*traffic
	selecting map[*workload][]*objects.Object
	// blamed keeps a policy to one finding for each direction and kind of connection.
	blamed map[policyBlame]bool
}

type policyBlame struct {
	object *objects.Object
	topic  string
}

// isolating returns the policies that limit one direction of a workload's traffic.
func (p *networkPolicyCheck) isolating(w *workload, d policyDirection) (policies []*objects.Object) {
	for _, policy := range p.selecting[w] {
		if d.isolates(policy) {
			policies = append(policies, policy)
		}
	}
	return policies
}

// allows reports whether a workload's policies may let a connection to an endpoint through, with a peer at its far end.
func (p *networkPolicyCheck) allows(w *workload, d policyDirection, peer networkPeer, to podEndpoint) bool {
	policies := p.isolating(w, d)
	return len(policies) == 0 || slices.ContainsFunc(policies, func(policy *objects.Object) bool {
		return slices.ContainsFunc(d.rulesOf(policy), func(rule *doc.Node) bool {
			items := rule.Get(d.peers).Items()
			return ruleOpensPort(rule, to) && (len(items) == 0 || slices.ContainsFunc(items, func(item *doc.Node) bool { return p.mayBePeer(policy, item, peer) }))
		})
	})
}
