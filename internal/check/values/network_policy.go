package values

import (
	netutils "k8s.io/utils/net"

	"sluice.dev/sluice/internal/doc"
)

func (v *validator) networkPolicy(root *doc.Node) {
	spec := root.Get("spec")
	v.selector(spec.Get("podSelector"))
	v.atMostItems(spec.Get("policyTypes"), 2)
	for _, kind := range spec.Get("policyTypes").Items() {
		v.strictlyOneOf(kind, "Ingress", "Egress")
	}
	for _, direction := range [...]struct{ rules, peers string }{{"ingress", "from"}, {"egress", "to"}} {
		for _, rule := range spec.Get(direction.rules).Items() {
			for _, port := range rule.Get("ports").Items() {
				v.policyPort(port)
			}
			for _, peer := range rule.Get(direction.peers).Items() {
				v.policyPeer(peer)
			}
		}
	}
}

func (v *validator) policyPort(port *doc.Node) {
	v.strictlyOneOf(port.Get("protocol"), "TCP", "UDP", "SCTP")
	if !v.portOrName(port.Get("port")) {
		return
	}
	if first, isNumber := port.Get("port").Int(); isNumber {
		v.between(port.Get("endPort"), first, 65535)
	} else {
		v.forbidden(port.Get("endPort"), "unless `port` is a number")
	}
}

func (v *validator) policyPeer(peer *doc.Node) {
	pods := peer.Get("podSelector")
	namespaces := peer.Get("namespaceSelector")
	block := peer.Get("ipBlock")
	v.selector(pods)
	v.selector(namespaces)
	switch selects := pods.IsSet() || namespaces.IsSet(); {
	case !selects && !block.IsSet():
		v.refuse(peer, "The peer has no `podSelector`, `namespaceSelector` or `ipBlock`", "set one; an empty selector is written {}")
	case selects && block.IsSet():
		v.refuse(block, "`ipBlock` cannot share a peer with a selector", "make it a list item of its own")
	}
	if !v.required(block, "cidr") || !v.addressRange(block.Get("cidr")) {
		return
	}
	_, whole, err := netutils.ParseCIDRSloppy(block.Get("cidr").Str())
	if err != nil {
		return
	}
	wholeBits, _ := whole.Mask.Size()
	for _, except := range block.Get("except").Items() {
		if _, part, err := netutils.ParseCIDRSloppy(except.Str()); v.addressRange(except) && err == nil {
			if bits, _ := part.Mask.Size(); bits <= wholeBits || !whole.Contains(part.IP) {
				v.refuse(except, "The exception "+part.String()+" is not a smaller range inside "+whole.String(), "remove it, or widen `cidr`")
			}
		}
	}
}
