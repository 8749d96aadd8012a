package check

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// followRoutes follows each route from its controller to the pods.
func (p *networkPolicyCheck) followRoutes() {
	for _, route := range p.routes() {
		for _, backend := range p.backendsOf(route) {
			p.requireIngress(p.proxiesOf(route), p.endpointsOf(backend.service, backend.port), route, "requests through the "+route.Blame().String()+" would time out")
		}
	}
}

// proxiesOf returns what may send a route's requests on to the pods.
func (p *networkPolicyCheck) proxiesOf(route *objects.Object) (peers []networkPeer) {
	if route.GroupKind().Group == gatewayGroup {
		// Some implementations run a Gateway's proxy beside it, and others in their own namespace.
		beside := slices.ContainsFunc(route.Get("spec", "parentRefs").Items(), func(parent *doc.Node) bool { return parentID(route, parent).Namespace == route.Namespace() })
		return []networkPeer{{title: "the Gateway's proxy", elsewhere: !beside}}
	}
	controller := p.controllerOf(route)
	if controller != nil && controller.External {
		return []networkPeer{{title: "the cloud's load balancer", outside: true}}
	}
	for _, pod := range p.podsOfController(controller) {
		peers = append(peers, peerOf(pod.workload))
	}
	if peers != nil {
		return peers
	}
	peer := networkPeer{title: "the ingress controller", elsewhere: true}
	if namespace := p.facts.Ingress.Namespace; namespace != "" && controller != nil && controller == p.controllerOfClass(p.facts.Ingress.Class) {
		peer = networkPeer{title: peer.title, namespace: namespace}
	}
	return []networkPeer{peer}
}

// followOutsideClients follows a load balancer or a node port to the pods.
func (p *networkPolicyCheck) followOutsideClients() {
	for _, service := range p.ofKind("", "Service") {
		if kind := serviceTypeOf(service); kind != "LoadBalancer" && kind != "NodePort" {
			continue
		}
		endpoints := p.allEndpointsOf(service)
		p.requireIngress([]networkPeer{{title: "clients outside the cluster", outside: true}}, endpoints, service, fmt.Sprintf("the %s would not answer them", service.Blame()))
		if len(endpoints) > 0 && service.Get("spec", "externalTrafficPolicy").Str() != "Local" {
			p.checkRewrittenSource(service, endpoints[0])
		}
	}
}

// checkRewrittenSource finds a port that is open only to ipBlocks which a node's address, put in the client's place, would not match.
func (p *networkPolicyCheck) checkRewrittenSource(service *objects.Object, to podEndpoint) {
	var blamed *objects.Object
	var at *doc.Node
	for _, policy := range p.isolating(to.workload, inbound()) {
		for _, rule := range inbound().rulesOf(policy) {
			if !ruleOpensPort(rule, to) {
				continue
			}
			if rule.Get("from").Len() == 0 {
				return
			}
			for cidr := range rule.All("from", doc.Each, "ipBlock", "cidr") {
				// Cilium matches no node against an ipBlock.
				if block, err := netip.ParsePrefix(cidr.Str()); !p.servesGroup("cilium.io") && (err != nil || block.Bits() < 8 || block.Addr().IsPrivate()) {
					return
				}
				blamed = policy
				at = cidr
			}
		}
	}
	if blamed != nil {
		p.warn(blamed.Errorf(NetworkPolicy, at, "Connections through the %s may arrive with a node's address, which this block would not match, so they would be dropped.", service.Blame()).
			WithFix("set externalTrafficPolicy: Local on the Service, or open the port with no `from`"))
	}
}

// followAPIServerCalls follows webhooks and aggregated APIs. On a managed cluster the calls come through a pod of the system's.
func (p *networkPolicyCheck) followAPIServerCalls() {
	callers := slices.Concat(p.ofKind(admissionGroup, "ValidatingWebhookConfiguration"), p.ofKind(admissionGroup, "MutatingWebhookConfiguration"),
		p.ofKind(apiServiceGroup, "APIService"), p.ofKind(crdGroup, "CustomResourceDefinition"))
	for _, caller := range callers {
		for _, backend := range p.backendsOf(caller) {
			peers := []networkPeer{{title: "the API server", outside: true}, {namespace: "kube-system"}}
			if p.facts.HasSCCs() {
				peers = append(peers, networkPeer{elsewhere: true})
			}
			p.requireIngress(peers, p.endpointsOf(backend.service, backend.port), caller, fmt.Sprintf("its calls for the %s would time out", caller.Blame()))
		}
	}
}

// followScrapes follows the monitors that look in their own namespace. With no Prometheus in sight, any peer may be it.
func (p *networkPolicyCheck) followScrapes() {
	peers := []networkPeer{{title: "Prometheus"}}
	if servers := p.ofKind(prometheusGroup, "Prometheus"); len(servers) > 0 {
		peers = nil
		for _, server := range servers {
			peers = append(peers, networkPeer{title: "the " + server.Blame().String(), namespace: server.Namespace(), labels: doc.StringMap(map[string]string{"app.kubernetes.io/name": "prometheus"})})
		}
	}
	const outcome = "its scrapes would time out"
	byLabel := sync.OnceValue(func() *labelIndex[*objects.Object] {
		return newLabelIndex(p.ofKind("", "Service"), ownLabels)
	})
	for _, monitor := range p.ofKind(prometheusGroup, "ServiceMonitor") {
		services := byLabel().selectedBy(monitor.Namespace(), selectorAt(monitor.Get("spec", "selector")))
		for name := range monitor.Root.All("spec", "endpoints", doc.Each, "port") {
			for _, service := range services {
				p.requireIngress(peers, p.endpointsOf(service, servicePortNamed(service, name.Str())), monitor, outcome)
			}
		}
	}
	for _, monitor := range p.ofKind(prometheusGroup, "PodMonitor") {
		for name := range monitor.Root.All("spec", "podMetricsEndpoints", doc.Each, "port") {
			for _, w := range p.selectable().selectedBy(monitor.Namespace(), selectorAt(monitor.Get("spec", "selector"))) {
				if endpoint := w.endpointAt(name, "TCP"); endpoint.number != 0 {
					p.requireIngress(peers, []podEndpoint{endpoint}, monitor, outcome)
				}
			}
		}
	}
}

// followDNS requires DNS of pods that show a need for it: they name a host, have members, or may reach more than fixed addresses.
func (p *networkPolicyCheck) followDNS(w *workload) {
	policies := p.isolating(w, outbound())
	if len(policies) == 0 || slices.Contains([]string{"None", "Default"}, w.pod.Get("dnsPolicy").Str()) {
		return
	}
	namespace := "kube-system"
	port := int64(53)
	names := []string{"kube-dns", "coredns", "node-local-dns"}
	if p.facts.HasSCCs() {
		namespace = "openshift-dns"
		port = 5353
	}
	for _, name := range names {
		server := networkPeer{namespace: namespace, labels: doc.StringMap(map[string]string{"k8s-app": name})}
		if p.allows(w, outbound(), server, podEndpoint{number: port, transport: "UDP"}) {
			return
		}
	}
	needs := p.memberService(w) != nil || slices.ContainsFunc(p.addressesOf(w), func(a podAddress) bool { return !isLoopback(a.host) })
	for _, policy := range policies {
		for _, rule := range outbound().rulesOf(policy) {
			peers := rule.Get("to").Items()
			needs = needs || len(peers) == 0 || slices.ContainsFunc(peers, func(peer *doc.Node) bool {
				return !peer.Get("ipBlock").IsSet() || peer.Get("ipBlock", "cidr").Str() == "0.0.0.0/0"
			})
		}
	}
	if needs {
		p.reportBlocked(blockedFlow{
			workload: w, direction: outbound(), topic: "DNS", cause: w.Object,
			problem: fmt.Sprintf("the %s reach the cluster's DNS", w.Blame()), outcome: "every name that it looks up would time out",
			fix: fmt.Sprintf("add an egress rule for UDP and TCP port %d with a namespaceSelector for %s: %s", port, namespaceNameLabel, namespace),
		})
	}
}

// followAddresses follows the Services that a pod's settings name.
func (p *networkPolicyCheck) followAddresses(w *workload, shared map[*objects.Object]bool) {
	for _, address := range p.addressesOf(w) {
		// Several programs may share a ConfigMap, and each use a part of it.
		if shared[address.holder] {
			continue
		}
		endpoints := slices.DeleteFunc(p.dialledEndpoints(w, address), func(e podEndpoint) bool { return e.workload == w })
		outcome := "its connections to " + address.host + " would time out"
		if p.requireEgress(w, endpoints, w.Object, outcome) {
			p.requireIngress([]networkPeer{peerOf(w)}, endpoints, w.Object, outcome)
		}
	}
}

// sharedConfigMaps returns the ConfigMaps with addresses that several workloads read.
func (p *networkPolicyCheck) sharedConfigMaps() map[*objects.Object]bool {
	firstReader := map[*objects.Object]*workload{}
	shared := map[*objects.Object]bool{}
	for _, w := range p.allWorkloads() {
		for _, address := range p.addressesOf(w) {
			firstReader[address.holder] = cmp.Or(firstReader[address.holder], w)
			shared[address.holder] = firstReader[address.holder] != w
		}
	}
	return shared
}

// memberService returns the headless Service of a StatefulSet with several pods, or nil.
func (p *networkPolicyCheck) memberService(w *workload) *objects.Object {
	if !w.Is("apps", "StatefulSet") || w.Get("spec", "replicas").IntOr(1) < 2 {
		return nil
	}
	if service := p.find("", "Service", w.Namespace(), w.Get("spec", "serviceName").Str()); service != nil && isHeadless(service) {
		return service
	}
	return nil
}

// followMembers requires that a StatefulSet's pods reach each other on some port, and on each that is named for that.
func (p *networkPolicyCheck) followMembers(w *workload) {
	service := p.memberService(w)
	if service == nil {
		return
	}
	groups := [][]podEndpoint{slices.DeleteFunc(p.allEndpointsOf(service), func(e podEndpoint) bool { return e.workload != w })}
	for port := range w.pod.All("containers", doc.Each, "ports", doc.Each) {
		if containsAny(port.Get("name").Str(), "peer", "cluster", "gossip", "raft", "transport", "election", "follower", "quorum", "memberlist", "epmd", "intra", "internode") {
			groups = append(groups, []podEndpoint{w.endpointAt(port.Get("name"), transportOf(port))})
		}
	}
	const outcome = "its pods could not form a cluster"
	for _, endpoints := range groups {
		if p.requireEgress(w, endpoints, w.Object, outcome) {
			p.requireIngress([]networkPeer{peerOf(w)}, endpoints, w.Object, outcome)
		}
	}
}

// boundAccounts returns the accounts, as NAMESPACE/NAME, that a binding gives rights in the API.
func (p *networkPolicyCheck) boundAccounts() map[string]bool {
	accounts := map[string]bool{}
	for _, binding := range p.roleBindings() {
		id := p.roleOf(binding)
		role := p.get(id)
		// The right to use an SCC calls for no request.
		if strings.HasPrefix(id.Name, rbac.SCCRolePrefix) || role != nil && !slices.ContainsFunc(role.Get("rules").Items(), func(rule *doc.Node) bool { return !rule.Get("verbs").Holds("use") }) {
			continue
		}
		for _, subject := range binding.Get("subjects").Items() {
			accounts[subject.Get("namespace").Str()+"/"+subject.Get("name").Str()] = true
		}
	}
	return accounts
}

// followAPIClient requires the API server of pods whose account has rights there. A policy sees the server's own port, not the Service's.
func (p *networkPolicyCheck) followAPIClient(w *workload, accounts func() map[string]bool) {
	if len(p.isolating(w, outbound())) == 0 {
		return
	}
	account := objects.ServiceAccount(w.pod)
	if account == "default" || !accounts()[w.Namespace()+"/"+account] || w.pod.Get("automountServiceAccountToken").IsFalse() {
		return
	}
	ports := []int64{6443, 8443, 16443}
	if _, ownsControlPlane := p.facts.Nodes["control-plane"]; !ownsControlPlane {
		ports = slices.Insert(ports, 0, 443)
	}
	for _, port := range ports {
		to := podEndpoint{number: port, transport: "TCP"}
		if p.allows(w, outbound(), networkPeer{outside: true}, to) || p.facts.HasSCCs() && p.allows(w, outbound(), networkPeer{elsewhere: true}, to) {
			return
		}
	}
	p.reportBlocked(blockedFlow{
		workload: w, direction: outbound(), topic: "API", cause: w.Object,
		problem: fmt.Sprintf("the %s reach the API server, where its account has rights", w.Blame()), outcome: "its requests there would time out",
		fix: fmt.Sprintf("add an egress rule for the server's own port, commonly %d, with no `to`, or with an ipBlock", ports[0]),
	})
}
