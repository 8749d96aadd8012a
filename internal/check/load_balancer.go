package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// LoadBalancer names this rule.
const LoadBalancer findings.Rule = "load-balancer"

var loadBalancerRule = Rule{
	ID: LoadBalancer, run: loadBalancer,
	Summary: "A Service would get no address, or asks for one that is taken.",
}

// A balancerCheck knows which load balancers show in the manifests and the facts.
type balancerCheck struct {
	*traffic
	// services holds those of type LoadBalancer.
	services         []*objects.Object
	metalLB, kubeVIP *workload
	// kubeVIPPools says that something hands out addresses for kube-vip, and other that any other load balancer may be there.
	kubeVIPPools, other bool
}

func loadBalancer(x *index) {
	b := balancerCheck{traffic: x.traffic()}
	b.checkClusterIPs()
	for _, service := range x.ofKind("", "Service") {
		if serviceTypeOf(service) == "LoadBalancer" {
			b.services = append(b.services, service)
		}
	}
	if len(b.services)+len(b.addressPools()) == 0 {
		return
	}
	b.findBalancers()
	b.checkTakenAddresses()
	b.checkMetalLB()
	for _, service := range b.services {
		b.checkProvider(service)
	}
	if x.facts.LoadBalancer == cluster.HostPortLoadBalancer && !b.hasAddOn() {
		b.checkHostPorts()
	}
}

func (b *balancerCheck) findBalancers() {
	for _, w := range b.allWorkloads() {
		for image := range w.pod.All("containers", doc.Each, "image") {
			switch {
			case strings.Contains(image.Str(), "metallb"):
				b.metalLB = cmp.Or(b.metalLB, w)
			case strings.Contains(image.Str(), "kube-vip-cloud-provider"):
				b.kubeVIPPools = true
			case strings.Contains(image.Str(), "kube-vip"):
				b.kubeVIP = w
			case containsAny(image.Str(), "cloud-provider", "cloud-controller", "purelb", "openelb", "loxilb"):
				b.other = true
			}
		}
	}
	_, hasRanges := b.provide(providedID("", "ConfigMap", "kube-system", "kubevip"))
	b.kubeVIPPools = b.kubeVIPPools || hasRanges
	b.other = b.other || b.servesGroup(metalLBGroup) || len(b.ofKind("cilium.io", "CiliumLoadBalancerIPPool")) > 0
	// A Service of the cluster's own that has an address belies a profile which says that none would.
	if b.facts.LoadBalancer == cluster.NoLoadBalancer {
		b.other = b.other || slices.ContainsFunc(b.services, func(o *objects.Object) bool {
			return !b.isRendered(o) && o.Get("status", "loadBalancer", "ingress").Len() > 0
		})
	}
}

// hasAddOn reports whether a load balancer is there beyond the platform's own.
func (b *balancerCheck) hasAddOn() bool {
	return b.metalLB != nil || b.kubeVIP != nil || b.kubeVIPPools || b.other || len(b.addressPools()) > 0
}

// requestedAddresses returns the node in which a Service asks for addresses, or nil.
func requestedAddresses(service *objects.Object) *doc.Node {
	for _, at := range []*doc.Node{
		metalLBAnnotation(service, "loadBalancerIPs"), annotationAt(service, "kube-vip.io/loadbalancerIPs"), annotationAt(service, "lbipam.cilium.io/ips"), service.Get("spec", "loadBalancerIP"),
	} {
		if at.Str() != "" {
			return at
		}
	}
	return nil
}

func (b *balancerCheck) checkProvider(service *objects.Object) {
	class := service.Get("spec", "loadBalancerClass").Str()
	external := service.Get("spec", "externalIPs")
	onlyKubeVIP := strings.HasPrefix(class, "kube-vip.io/") || class == "" && b.kubeVIP != nil && b.metalLB == nil && !b.other && b.facts.LoadBalancer != cluster.HostPortLoadBalancer
	isManual := b.facts.LoadBalancer == cluster.ManualLoadBalancer || onlyKubeVIP && !b.kubeVIPPools && b.facts.LoadBalancer != cluster.AutomaticLoadBalancer
	switch {
	case isManual && requestedAddresses(service) == nil:
		b.warn(service.Errorf(LoadBalancer, cmp.Or(external, service.Get("spec", "type")),
			"The load balancer has no pool of addresses in sight, and does not read externalIPs, so the Service's address would stay pending.").
			WithFix("set spec.loadBalancerIP, or state `cluster: loadBalancer: \"automatic\"` if something hands out addresses"))
	case external.Len() > 0 && requestedAddresses(service) == nil && (b.facts.LoadBalancer != cluster.NoLoadBalancer || b.hasAddOn()) && !b.servesGroup("cilium.io"):
		b.warn(service.Errorf(LoadBalancer, external, "A load balancer does not read externalIPs, so nothing would announce this address unless a node already has it.").
			WithFix("ask for the address with spec.loadBalancerIP, or use the type ClusterIP if a node has it"))
	case b.facts.LoadBalancer == cluster.NoLoadBalancer && !b.hasAddOn() && class == "" && external.Len() == 0 && !b.frontsIngressClass(service):
		b.warn(service.Errorf(LoadBalancer, service.Get("spec", "type"), "The cluster has no load balancer, so the Service's address would stay pending, and whatever waits for it would time out.").
			WithFix("use the type ClusterIP or NodePort, or install a load balancer and state `cluster: loadBalancer: \"automatic\"`"))
	}
}

// frontsIngressClass reports whether a Service is that of a rendered class's controller, which is commonly reached by its node ports.
func (b *balancerCheck) frontsIngressClass(service *objects.Object) bool {
	behind := b.podsBehind(service)
	return slices.ContainsFunc(b.ofKind(networkingGroup, "IngressClass"), func(class *objects.Object) bool {
		return slices.ContainsFunc(b.podsOfController(b.controllerOfClass(class.Name())), func(pod controllerPod) bool { return slices.Contains(behind, pod.workload) })
	})
}

func (b *balancerCheck) checkClusterIPs() {
	owners := map[string]*objects.Object{}
	for _, service := range b.ofKind("", "Service") {
		address := service.Get("spec", "clusterIP")
		if address.Str() == "" || isHeadless(service) {
			continue
		}
		if owner := owners[address.Str()]; owner != nil {
			b.reportOnce(service.Errorf(LoadBalancer, address, "The %s has the cluster IP %s, so the API server would refuse this Service.", owner.Blame(), address.Str()).
				WithFix("remove clusterIP, to have one chosen").AsWarningIf(!b.isRendered(owner)))
		}
		owners[address.Str()] = service
	}
}

func (b *balancerCheck) checkTakenAddresses() {
	holders := map[string][]*objects.Object{}
	for _, service := range b.services {
		at := requestedAddresses(service)
		addresses := commaList(at)
		if at == nil && !b.isRendered(service) {
			addresses = textsOfItems(service.Get("status", "loadBalancer", "ingress"), "ip")
		}
		for _, address := range addresses {
			for _, holder := range holders[address] {
				if obstacle := b.obstacleToSharing(service, holder); obstacle != "" && address != "0.0.0.0" { // That one asks kube-vip for DHCP.
					b.warn(service.Errorf(LoadBalancer, at, "The %s also has the address %s, and %s, so one of the two would stay pending.", holder.Blame(), address, obstacle).
						WithFix("use another address; to share one, the Services need different ports and, under MetalLB, the same allow-shared-ip annotation"))
					break
				}
			}
			holders[address] = append(holders[address], service)
		}
	}
}

// obstacleToSharing returns why two Services cannot have one address, as a clause, or "".
func (b *balancerCheck) obstacleToSharing(service, other *objects.Object) string {
	for _, port := range service.Get("spec", "ports").Items() {
		if slices.ContainsFunc(other.Get("spec", "ports").Items(), func(theirs *doc.Node) bool { return servicePortKey(theirs) == servicePortKey(port) }) {
			return "both use port " + servicePortKey(port)
		}
	}
	key := metalLBAnnotation(service, "allow-shared-ip").Str()
	theirs := metalLBAnnotation(other, "allow-shared-ip").Str()
	underMetalLB := b.metalLB != nil || len(b.addressPools()) > 0 || b.servesGroup(metalLBGroup) || hasAnnotationUnder(service, "metallb.")
	isLocal := func(o *objects.Object) bool { return o.Get("spec", "externalTrafficPolicy").Str() == "Local" }
	switch {
	case key != theirs || underMetalLB && key == "":
		return "they have no sharing key in common"
	case underMetalLB && (isLocal(service) || isLocal(other)) && !service.Get("spec", "selector").Equal(other.Get("spec", "selector")):
		return "externalTrafficPolicy Local shares an address only between Services with one selector"
	}
	return ""
}

// checkHostPorts follows a load balancer that opens each Service's ports on every node, as that of k3s does.
func (b *balancerCheck) checkHostPorts() {
	holders := map[string]string{}
	traefik := kinds.IngressControllers()["traefik"]
	// The controller that comes with the platform has the web's ports, unless the manifests bring their own.
	if b.facts.Ingress.Class == traefik.Name && len(b.podsOfController(traefik)) == 0 {
		holders["80/TCP"] = "cluster's own Traefik"
		holders["443/TCP"] = "cluster's own Traefik"
	}
	for _, service := range b.services {
		if service.Get("spec", "loadBalancerClass").IsSet() || requestedAddresses(service) != nil || service.Get("metadata", "labels", "svccontroller.k3s.cattle.io/lbpool") != nil {
			continue
		}
		for _, port := range service.Get("spec", "ports").Items() {
			if holder, taken := holders[servicePortKey(port)]; taken {
				b.warn(service.Errorf(LoadBalancer, port.Get("port"), "The load balancer opens port %s on every node, where the %s has it, so the Service's address would stay pending.",
					port.Get("port").Text(), holder).WithFix("use another port or an Ingress, or state `cluster: loadBalancer: \"automatic\"` if the cluster has another load balancer"))
				break
			}
			holders[servicePortKey(port)] = service.Blame().String()
		}
	}
}
