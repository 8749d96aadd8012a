package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// checkPolicy finds the mistakes that show in a policy itself, whether or not a connection is known to suffer.
func (p *networkPolicyCheck) checkPolicy(policy *objects.Object) {
	p.checkPodSelector(policy, policy.Get("spec", "podSelector"), "the policy would apply to none")
	for _, d := range []policyDirection{inbound(), outbound()} {
		rules := d.rulesOf(policy)
		if !d.isolates(policy) {
			if slices.ContainsFunc(rules, func(rule *doc.Node) bool { return rule.Len() > 0 }) {
				p.warn(policy.Errorf(NetworkPolicy, policy.Get("spec", "policyTypes"), "This does not list %s, so the %s rules would have no effect.", d.policyType, d.rules).
					WithFixf("add %s, or remove those rules", d.policyType))
			}
			continue
		}
		for _, rule := range rules {
			for _, peer := range rule.Get(d.peers).Items() {
				p.checkPeer(policy, peer)
			}
			p.checkServicePorts(policy, d, rule)
		}
	}
}

func (p *networkPolicyCheck) checkPeer(policy *objects.Object, peer *doc.Node) {
	namespaces := peer.Get("namespaceSelector")
	pods := peer.Get("podSelector")
	if !namespaces.IsSet() {
		p.checkPodSelector(policy, pods, "the rule would match none")
		return
	}
	// A namespace has its name as a label, but not under the key that people often guess.
	for _, label := range namespaces.Get("matchLabels").Fields() {
		name := label.Value.Text()
		if label.Key != "name" && label.Key != "namespace" || p.find("", "Namespace", "", name) == nil || p.maySelectNamespace(namespaces, name) {
			continue
		}
		p.warn(policy.Errorf(NetworkPolicy, label.Value, "The namespace %s has no label %s, so the rule would match nothing there.", name, label.Key).
			WithFixf("use %s: %s", namespaceNameLabel, name))
	}
}

// checkPodSelector speaks of a selector that picks nothing only if the pods that were meant are in sight.
func (p *networkPolicyCheck) checkPodSelector(policy *objects.Object, at *doc.Node, outcome string) {
	selector := selectorAt(at)
	if selector.Labels.Len() == 0 || len(p.selectable().selectedBy(policy.Namespace(), selector)) > 0 || len(p.runtime().operands[policy.Namespace()]) > 0 {
		return
	}
	candidates := p.selectable().in(policy.Namespace())
	for _, w := range candidates[:min(len(candidates), maxNearMissCandidates)] {
		lacking := slices.DeleteFunc(slices.Clone(selector.Labels.Fields()), func(label doc.Field) bool { return objects.HasLabel(w.labels, label) })
		if len(lacking) != 1 {
			continue
		}
		if near := slices.IndexFunc(w.labels.Fields(), func(has doc.Field) bool { return isNearLabel(lacking[0], has) }); near >= 0 {
			has := w.labels.Fields()[near]
			p.warn(policy.Errorf(NetworkPolicy, lacking[0].Value, "No pod has these labels, so %s. Those of the %s have %s: %s.", outcome, w.Blame(), has.Key, has.Value.Text()).
				WithFixf("select %s: %s", has.Key, has.Value.Text()))
			return
		}
	}
}

// isNearLabel finds a misspelled value, or the same value under a misspelled key or another key for an application's name.
func isNearLabel(wanted, has doc.Field) bool {
	if wanted.Key == has.Key {
		typed := wanted.Value.Text()
		value := has.Value.Text()
		return len(typed) > 4 && len(value) <= len(typed)+2 && text.Closest(typed, []string{value}) != ""
	}
	names := []string{"app", "name", "k8s-app", "app.kubernetes.io/name"}
	return wanted.Value.Equal(has.Value) && wanted.Value.Text() != "true" &&
		(slices.Contains(names, wanted.Key) && slices.Contains(names, has.Key) || text.Closest(wanted.Key, []string{has.Key}) != "")
}

// checkServicePorts finds a rule that opens a Service's port, while the pods' own stays shut.
func (p *networkPolicyCheck) checkServicePorts(policy *objects.Object, d policyDirection, rule *doc.Node) {
	if rule.Get("ports").Len() == 0 {
		return
	}
	subjects := p.selectable().selectedBy(policy.Namespace(), selectorAt(policy.Get("spec", "podSelector")))
	if len(subjects) == 0 {
		return
	}
	targets := subjects
	if d == outbound() {
		targets = nil
		for _, peer := range rule.Get("to").Items() {
			if pods := peer.Get("podSelector"); pods.Len() > 0 && !peer.Get("namespaceSelector").IsSet() {
				targets = append(targets, p.selectable().selectedBy(policy.Namespace(), selectorAt(pods))...)
			}
		}
	}
	for at := range rule.All("ports", doc.Each, "port") {
		for _, target := range targets {
			subject := target
			if d == outbound() {
				subject = subjects[0]
			}
			for _, to := range p.reached()[target] {
				namesService := at.Equal(to.port.Get("port")) || at.Equal(to.port.Get("name"))
				if !namesService || to.endpointAt(at, to.transport).declared != nil || p.allows(subject, d, networkPeer{}, to.podEndpoint) || at.IntOr(0) == to.number {
					continue
				}
				p.blamed[policyBlame{policy, d.rules}] = true
				p.warn(policy.Errorf(NetworkPolicy, at, "%s is a port of the %s, but a policy sees the pods' port %d, which stays shut.", at.Text(), to.service.Blame(), to.number).
					WithFixf("use port %d", to.number))
			}
		}
	}
}

// blamesServicePort reports whether that mistake already explains why a workload's connections are blocked.
func (p *networkPolicyCheck) blamesServicePort(w *workload, d policyDirection) bool {
	return slices.ContainsFunc(p.selecting[w], func(policy *objects.Object) bool { return p.blamed[policyBlame{policy, d.rules}] })
}
