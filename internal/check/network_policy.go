package check

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// NetworkPolicy names this rule.
const NetworkPolicy findings.Rule = "network-policy"

var networkPolicyRule = Rule{
	ID: NetworkPolicy, run: networkPolicy,
	Summary: "A NetworkPolicy blocks a connection that the manifests call for.",
}

// networkPolicy gives only warnings, since the cluster may have more policies, or a plugin that enforces none.
func networkPolicy(x *index) {
	policies := x.ofKind(networkingGroup, "NetworkPolicy")
	if len(policies) == 0 {
		return
	}
	p := &networkPolicyCheck{traffic: x.traffic(), selecting: map[*workload][]*objects.Object{}, blamed: map[policyBlame]bool{}}
	unjudged := p.namespacesWithOtherPolicies()
	for _, policy := range policies {
		if unjudged[policy.Namespace()] || unjudged[""] {
			continue
		}
		for _, w := range x.selectable().selectedBy(policy.Namespace(), selectorAt(policy.Get("spec", "podSelector"))) {
			if !w.pod.Get("hostNetwork").IsTrue() {
				p.selecting[w] = append(p.selecting[w], policy)
			}
		}
	}
	for _, policy := range policies {
		if x.isRendered(policy) {
			p.checkPolicy(policy)
		}
	}
	p.followRoutes()
	p.followOutsideClients()
	p.followAPIServerCalls()
	p.followScrapes()
	accounts := sync.OnceValue(p.boundAccounts)
	shared := p.sharedConfigMaps()
	for _, w := range x.allWorkloads() {
		p.followDNS(w)
		p.followAddresses(w, shared)
		p.followMembers(w)
		p.followAPIClient(w, accounts)
		p.checkNeighbour(w)
	}
}

// namespacesWithOtherPolicies returns where policies that are not read may allow more. "" stands for every namespace.
func (p *networkPolicyCheck) namespacesWithOtherPolicies() map[string]bool {
	namespaces := map[string]bool{}
	for kind, all := range p.byKind {
		if kind.Group != networkingGroup && endsWithAny(kind.Kind, "NetworkPolicy") {
			for _, o := range all {
				if containsAny(kind.Kind, "Cluster", "Global", "Admin") {
					namespaces[""] = true
				} else {
					namespaces[o.Namespace()] = true
				}
			}
		}
	}
	for _, id := range p.all(objects.GroupKind{Group: networkingGroup, Kind: "NetworkPolicy"}) {
		if p.get(id) == nil {
			namespaces[id.Namespace] = true
		}
	}
	return namespaces
}

// A blockedFlow is a connection that a workload's policies do not allow.
type blockedFlow struct {
	workload  *workload
	direction policyDirection
	// topic names the kind of connection, and cause is the object that calls for it.
	topic string
	cause *objects.Object
	// problem and outcome are clauses.
	problem, outcome, fix string
}

// reportBlocked blames the policy that is most the workload's own, or else what calls for the connection.
func (p *networkPolicyCheck) reportBlocked(flow blockedFlow) {
	isolating := p.isolating(flow.workload, flow.direction)
	var blamed *objects.Object
	best := 0
	for _, policy := range p.selecting[flow.workload] {
		score := 1 + min(policy.Get("spec", "podSelector").Len(), 1)
		if flow.direction.isolates(policy) {
			score += 2 + 2*min(len(flow.direction.rulesOf(policy)), 1)
		}
		if p.isRendered(policy) && score > best {
			blamed = policy
			best = score
		}
	}
	if blamed == nil && p.isRendered(flow.workload.Object) {
		blamed = flow.workload.Object
	}
	blamed = cmp.Or(blamed, flow.cause)
	key := policyBlame{blamed, flow.direction.rules + flow.topic}
	if p.blamed[key] {
		return
	}
	p.blamed[key] = true
	message := fmt.Sprintf("No policy lets %s, so %s.", flow.problem, flow.outcome)
	if !slices.Contains(isolating, blamed) {
		message += fmt.Sprintf(" The %s denies whatever is not allowed.", isolating[0].Blame())
	}
	at := cmp.Or(blamed.Get("spec", flow.direction.rules), blamed.Get("spec", "policyTypes"), blamed.Get("spec"), blamed.Get("metadata", "name"))
	p.warn(blamed.Errorf(NetworkPolicy, at, "%s", message).WithFix(flow.fix))
}

// requireIngress reports endpoints of which none admits a peer.
func (p *networkPolicyCheck) requireIngress(peers []networkPeer, endpoints []podEndpoint, cause *objects.Object, outcome string) {
	for _, to := range endpoints {
		for _, peer := range peers {
			if p.allows(to.workload, inbound(), peer, to) {
				return
			}
		}
	}
	if len(endpoints) == 0 || p.blamesServicePort(endpoints[0].workload, inbound()) {
		return
	}
	to := endpoints[0]
	peer := peers[0]
	p.reportBlocked(blockedFlow{
		workload: to.workload, direction: inbound(), topic: cause.Kind(), cause: cause, outcome: outcome,
		problem: fmt.Sprintf("%s reach port %d of the %s", peer.title, to.number, to.Blame()),
		fix:     fmt.Sprintf("add an ingress rule for %s port %d %s", to.transport, to.number, peerAdvice(inbound(), peer, to.Namespace())),
	})
}

// requireEgress reports a workload that may reach none of some endpoints. It returns whether the workload may.
func (p *networkPolicyCheck) requireEgress(from *workload, endpoints []podEndpoint, cause *objects.Object, outcome string) bool {
	if len(endpoints) == 0 || slices.ContainsFunc(endpoints, func(to podEndpoint) bool { return p.allows(from, outbound(), peerOf(to.workload), to) }) {
		return true
	}
	if to := endpoints[0]; !p.blamesServicePort(from, outbound()) {
		p.reportBlocked(blockedFlow{
			workload: from, direction: outbound(), topic: to.Name(), cause: cause, outcome: outcome,
			problem: fmt.Sprintf("the %s connect to port %d of the %s", from.Blame(), to.number, to.Blame()),
			fix:     fmt.Sprintf("add an egress rule for %s port %d %s", to.transport, to.number, peerAdvice(outbound(), peerOf(to.workload), from.Namespace())),
		})
	}
	return false
}

// peerAdvice words the from or to of a rule, in a policy of some namespace, that would match a peer.
func peerAdvice(d policyDirection, peer networkPeer, namespace string) string {
	switch {
	case peer.outside || peer.namespace == "" && peer.workload == nil && !peer.elsewhere:
		return "with no `" + d.peers + "`, or with an ipBlock"
	case peer.namespace == "" && peer.workload == nil:
		return "with a namespaceSelector for the namespace of " + peer.title
	case peer.namespace != namespace:
		return fmt.Sprintf("with a namespaceSelector for %s: %s", namespaceNameLabel, peer.namespace)
	}
	return "with a podSelector for " + peer.title + ", or give its pods the labels that a rule asks for"
}

// checkNeighbour finds a rendered policy for a whole namespace that shuts off a Service of the cluster's own.
func (p *networkPolicyCheck) checkNeighbour(w *workload) {
	if p.isRendered(w.Object) {
		return
	}
	policies := p.isolating(w, inbound())
	if len(policies) == 0 || slices.ContainsFunc(policies, func(o *objects.Object) bool { return !p.isRendered(o) || o.Get("spec", "podSelector").Len() > 0 }) {
		return
	}
	reached := p.reached()[w]
	if len(reached) > 0 && !slices.ContainsFunc(reached, func(to reachedPort) bool { return p.allows(w, inbound(), networkPeer{}, to.podEndpoint) }) {
		p.warn(policies[0].Errorf(NetworkPolicy, cmp.Or(policies[0].Get("spec", "podSelector"), policies[0].Get("spec")),
			"This selects every pod of the namespace, so it would also cut off the cluster's own %s.", reached[0].service.Blame()).
			WithFix("select only your own pods, or add ingress rules for the others"))
	}
}
