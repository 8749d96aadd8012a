package values

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

const (
	firstNodePort      = 30000
	lastNodePort       = 32767
	unlessLoadBalancer = "unless `type` is LoadBalancer"
)

var externalName = &format{dnsSubdomain.what, "a host name in lower case, with no scheme, port or path", 254, isHostName}

// serviceName is the format of a Service's name, which may start with a digit from 1.36.
func (v *validator) serviceName() *format {
	if v.minor >= 36 {
		return dnsLabel
	}
	return dns1035Label
}

func (v *validator) service(root *doc.Node) {
	v.text(root.Get("metadata", "name"), v.serviceName())
	spec := root.Get("spec")
	if !v.required(root, "spec") {
		return
	}
	kind := cmp.Or(spec.Get("type").Str(), "ClusterIP")
	if kind == "ExternalName" {
		v.requiredText(spec, "externalName", externalName)
		for _, key := range []string{"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"} {
			v.forbidden(spec.Get(key), "when `type` is ExternalName")
		}
	} else {
		v.clusterIPs(spec, kind)
	}
	v.servicePorts(spec.Get("ports"), kind)
	v.labels(spec.Get("selector"))
	for _, ip := range spec.Get("externalIPs").Items() {
		v.reachableAddress(ip)
	}
	if spec.Get("sessionAffinity").Str() == "ClientIP" {
		v.between(spec.Get("sessionAffinityConfig", "clientIP", "timeoutSeconds"), 1, 86400)
	}
	v.serviceTraffic(spec, kind)
	annotations := root.Get("metadata", "annotations")
	v.loadBalancer(spec, kind, annotations.Get("service.beta.kubernetes.io/load-balancer-source-ranges"))
	mode := annotations.Get("service.kubernetes.io/topology-mode")
	hints := annotations.Get("service.kubernetes.io/topology-aware-hints")
	if mode.IsSet() && hints.IsSet() && !mode.Equal(hints) {
		v.refuse(hints, "The annotations topology-mode and topology-aware-hints differ", "remove topology-aware-hints, the older of the two")
	}
}

func (v *validator) clusterIPs(spec *doc.Node, kind string) {
	first := spec.Get("clusterIP")
	all := spec.Get("clusterIPs")
	families := spec.Get("ipFamilies")
	switch {
	case first.Str() != "None":
		v.required(spec, "ports")
	case kind != "ClusterIP":
		v.refuse(first, "A Service of `type` "+kind+" cannot be headless", "remove `clusterIP`, or use `type` ClusterIP")
	default:
		v.atMostItems(all, 1)
	}
	v.unique(families)
	v.strictlyOneOf(spec.Get("ipFamilyPolicy"), "SingleStack", "PreferDualStack", "RequireDualStack")
	if spec.Get("ipFamilyPolicy").Str() == "SingleStack" {
		v.atMostItems(families, 1)
		v.atMostItems(all, 1)
	}
	addresses := all.Items()
	switch {
	case len(addresses) == 0 && !blank(first):
		addresses = []*doc.Node{first}
	case len(addresses) > 0 && !addresses[0].Equal(first):
		v.refuseField(spec, "clusterIP", "`clusterIP` must be the first of `clusterIPs`", "make the two agree, or remove `clusterIPs`")
		return
	}
	if first.Str() == "None" || !v.atMostItems(all, 2) {
		return
	}
	for i, ip := range addresses {
		switch family := familyOf(ip.Str()); {
		case !v.address(ip):
		case i > 0 && family == familyOf(first.Str()):
			v.refuse(ip, "Both of `clusterIPs` are "+family, "give one address of each family")
		case i < len(families.Items()) && families.Items()[i].Str() != family:
			v.refuse(ip, "The address is "+family+", which `ipFamilies` does not have in that place", "make the two agree")
		}
	}
}

func protocolOf(port *doc.Node) string { return cmp.Or(port.Get("protocol").Str(), "TCP") }

// namedPorts checks what the ports of a Service and of Endpoints have in common.
func (v *validator) namedPorts(ports *doc.Node) {
	for _, port := range ports.Items() {
		if ports.Len() > 1 && blank(port.Get("name")) {
			v.refuseField(port, "name", "Each port needs a `name` when there are several", "name this port")
		}
		v.optionalText(port.Get("name"), dnsLabel)
		v.required(port, "port")
		v.port(port.Get("port"))
		v.text(port.Get("appProtocol"), qualifiedName)
	}
}

func (v *validator) servicePorts(ports *doc.Node, kind string) {
	v.namedPorts(ports)
	v.unique(ports, "name")
	for i, port := range ports.Items() {
		if target := port.Get("targetPort"); !blank(target) && target.IntOr(1) != 0 {
			v.portOrName(target)
		}
		number := port.Get("port")
		node := port.Get("nodePort")
		earlier := ports.Items()[:i]
		if slices.ContainsFunc(earlier, func(p *doc.Node) bool { return p.Get("port").Equal(number) && protocolOf(p) == protocolOf(port) }) {
			v.refuse(number, "Port "+number.Text()+"/"+protocolOf(port)+" is listed twice", "remove or change one of the two")
			continue
		}
		switch {
		case node.IntOr(0) == 0:
		case kind == "ClusterIP":
			v.refuse(node, "`nodePort` may not be set when `type` is ClusterIP, which is the default", "remove `nodePort`, or use `type` NodePort")
		// Two protocols can share a node port only if they share the port too.
		case slices.ContainsFunc(earlier, func(p *doc.Node) bool { return p.Get("nodePort").Equal(node) && !p.Get("port").Equal(number) }):
			v.refuse(node, "Two ports ask for the node port "+node.Text(), "change one of them, or remove `nodePort` to have one chosen")
		case kind != "ExternalName":
			v.nodePort(node)
		}
	}
}

func (v *validator) nodePort(n *doc.Node) {
	if number := n.IntOr(0); v.port(n) && (number < firstNodePort || number > lastNodePort) {
		v.refuse(n, fmt.Sprintf("The node port is %d, but must be from %d to %d", number, firstNodePort, lastNodePort),
			"use a port in that range, or remove the field to have one chosen; if the cluster's --service-node-port-range is wider, waive this finding")
	}
}

func (v *validator) serviceTraffic(spec *doc.Node, kind string) {
	policy := spec.Get("externalTrafficPolicy")
	if kind != "ExternalName" {
		v.strictlyOneOf(spec.Get("internalTrafficPolicy"), "Cluster", "Local")
	}
	if kind == "ExternalName" || kind == "ClusterIP" && blank(spec.Get("externalIPs")) {
		v.forbidden(policy, "unless `type` is NodePort or LoadBalancer, or there are `externalIPs`")
	}
	switch health := spec.Get("healthCheckNodePort"); {
	case health.IntOr(0) == 0:
	case kind == "LoadBalancer" && policy.Str() == "Local":
		v.nodePort(health)
	default:
		v.forbidden(health, unlessLoadBalancer+" and `externalTrafficPolicy` is Local")
	}
	switch distribution := spec.Get("trafficDistribution"); {
	case v.minor >= 34:
		v.strictlyOneOf(distribution, "PreferClose", "PreferSameZone", "PreferSameNode")
	case v.minor >= 31:
		v.strictlyOneOf(distribution, "PreferClose")
	}
}

func (v *validator) loadBalancer(spec *doc.Node, kind string, annotated *doc.Node) {
	ranges := spec.Get("loadBalancerSourceRanges")
	if kind != "LoadBalancer" {
		for _, n := range []*doc.Node{ranges, annotated, spec.Get("loadBalancerClass"), spec.Get("allocateLoadBalancerNodePorts")} {
			v.forbidden(n, unlessLoadBalancer)
		}
		return
	}
	v.text(spec.Get("loadBalancerClass"), qualifiedName)
	for _, n := range ranges.Items() {
		v.addressRange(n)
	}
	if text := strings.TrimSpace(annotated.Str()); text != "" && blank(ranges) &&
		slices.ContainsFunc(strings.Split(text, ","), func(s string) bool { return !cidrRange.allows(s) }) {
		v.refuse(annotated, "The annotation is not a list of address ranges", "write ranges such as 10.0.0.0/16, with commas between them")
	}
}

// SharedNodePorts finds the node ports that several Services ask for. A cluster gives each to one Service, whatever the protocol.
func SharedNodePorts(services []*objects.Object) findings.List {
	var found findings.List
	owners := map[int64]*objects.Object{}
	for _, o := range services {
		if kind := o.Get("spec", "type").Str(); kind != "NodePort" && kind != "LoadBalancer" {
			continue
		}
		for _, n := range append(slices.Collect(o.Root.All("spec", "ports", doc.Each, "nodePort")), o.Get("spec", "healthCheckNodePort")) {
			switch number := n.IntOr(0); {
			case number == 0 || owners[number] == o:
			case owners[number] == nil:
				owners[number] = o
			default:
				found = append(found, o.Errorf(findings.InvalidValue, n,
					"%s also asks for the node port %d. The API server would refuse the later of the two: provided port is already allocated.", owners[number].Blame(), number).
					WithFix("change one of them, or remove the field to have a port chosen"))
			}
		}
	}
	return found
}
