package check

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

func metalLBAnnotation(service *objects.Object, name string) *doc.Node {
	return cmp.Or(annotationAt(service, "metallb.io/"+name), annotationAt(service, "metallb.universe.tf/"+name))
}

func (b *balancerCheck) addressPools() []*objects.Object {
	return b.ofKind(metalLBGroup, "IPAddressPool")
}

func (b *balancerCheck) checkMetalLB() {
	pools := b.addressPools()
	if len(b.all(objects.GroupKind{Group: metalLBGroup, Kind: "IPAddressPool"})) > len(pools) {
		return // The facts list a pool, but not its addresses.
	}
	var names []string
	for _, pool := range pools {
		names = append(names, pool.Name())
		b.checkAddressPool(pool)
	}
	for _, service := range b.services {
		if class := service.Get("spec", "loadBalancerClass").Str(); class != "" && !strings.Contains(class, "metallb") {
			continue
		}
		if len(pools) > 0 {
			b.checkPoolFor(service, names)
		} else if b.metalLB != nil && b.isRendered(b.metalLB.Object) {
			b.warn(service.Errorf(LoadBalancer, service.Get("spec", "type"), "MetalLB has no IPAddressPool, so the Service's address would stay pending.").
				WithFix("add an IPAddressPool and an L2Advertisement; since 0.13, MetalLB reads no ConfigMap"))
		}
	}
}

func (b *balancerCheck) checkAddressPool(pool *objects.Object) {
	for _, at := range pool.Get("spec", "addresses").Items() {
		if _, valid := parseAddressRange(at.Str()); !valid && !strings.Contains(at.Str(), "$") {
			b.reportOnce(pool.Errorf(LoadBalancer, at, "%q is neither a CIDR range nor FIRST-LAST, so MetalLB would refuse the pool.", at.Str()).
				WithFix("write it as 192.0.2.10/32 or 192.0.2.10-192.0.2.20"))
		}
	}
	if b.metalLB != nil && b.metalLB.Namespace() != pool.Namespace() && pool.Namespace() != "" && b.metalLB.Namespace() != "" {
		b.warn(pool.Errorf(LoadBalancer, pool.Get("metadata", "namespace"), "MetalLB reads pools only in its own namespace, so it would refuse or ignore this one.").
			WithFix("use the namespace " + b.metalLB.Namespace()))
		return
	}
	for _, kind := range []string{"L2Advertisement", "BGPAdvertisement"} {
		for _, id := range b.all(objects.GroupKind{Group: metalLBGroup, Kind: kind}) {
			if advertisement := b.get(id); advertisement == nil || id.Namespace == pool.Namespace() && advertises(advertisement, pool) {
				return
			}
		}
	}
	b.warn(pool.Errorf(LoadBalancer, pool.Get("metadata", "name"), "No advertisement in sight covers this pool, so its addresses would be given out but never announced.").
		WithFixf("add an L2Advertisement or a BGPAdvertisement beside it, with ipAddressPools: [%s]", pool.Name()))
}

func advertises(advertisement, pool *objects.Object) bool {
	names := advertisement.Get("spec", "ipAddressPools")
	selectors := advertisement.Get("spec", "ipAddressPoolSelectors")
	return names.Len()+selectors.Len() == 0 || names.Holds(pool.Name()) ||
		slices.ContainsFunc(selectors.Items(), func(selector *doc.Node) bool {
			return objects.LabelSelector(selector).Matches(pool.Get("metadata", "labels"))
		})
}

func (b *balancerCheck) checkPoolFor(service *objects.Object, names []string) {
	pools := b.addressPools()
	named := metalLBAnnotation(service, "address-pool")
	requested := requestedAddresses(service)
	if named != nil {
		i := slices.Index(names, named.Str())
		if i < 0 {
			b.warn(service.Errorf(LoadBalancer, named, "MetalLB has no pool named %q, so the Service's address would stay pending.", named.Str()).WithFix(text.Fix(named.Str(), names)))
			return
		}
		pools = pools[i : i+1]
	}
	for _, item := range commaList(requested) {
		address, err := netip.ParseAddr(item)
		if err == nil && !slices.ContainsFunc(pools, func(pool *objects.Object) bool { return poolMayHold(pool, address) }) {
			b.warn(service.Errorf(LoadBalancer, requested, "%s is in no pool that the Service may use, so its address would stay pending.", item).
				WithFixf("use an address in %s, or add this one to a pool", text.Some(pools[0].Get("spec", "addresses").Strs())))
		}
	}
	if metalLBAnnotation(service, "loadBalancerIPs") != nil && service.Get("spec", "loadBalancerIP").Str() != "" {
		b.warn(service.Errorf(LoadBalancer, service.Get("spec", "loadBalancerIP"), "MetalLB refuses a Service that has both this and its loadBalancerIPs annotation.").WithFix("remove loadBalancerIP"))
	}
	if named == nil && requested == nil && !slices.ContainsFunc(pools, func(pool *objects.Object) bool { return !pool.Get("spec", "autoAssign").IsFalse() }) {
		b.warn(service.Errorf(LoadBalancer, service.Get("spec", "type"), "Every pool has autoAssign: false and the Service asks for none, so its address would stay pending.").
			WithFixf("add the annotation metallb.io/address-pool: %s", names[0]))
	}
}

func poolMayHold(pool *objects.Object, address netip.Addr) bool {
	return slices.ContainsFunc(pool.Get("spec", "addresses").Strs(), func(item string) bool {
		contains, valid := parseAddressRange(item)
		return !valid || contains(address)
	})
}

// parseAddressRange reads a CIDR range or FIRST-LAST.
func parseAddressRange(item string) (contains func(netip.Addr) bool, valid bool) {
	if prefix, err := netip.ParsePrefix(item); err == nil {
		return prefix.Contains, true
	}
	from, to, _ := strings.Cut(item, "-")
	first, firstErr := netip.ParseAddr(strings.TrimSpace(from))
	last, lastErr := netip.ParseAddr(strings.TrimSpace(to))
	contains = func(address netip.Addr) bool { return first.Compare(address) <= 0 && address.Compare(last) <= 0 }
	return contains, firstErr == nil && lastErr == nil && first.Compare(last) <= 0
}
