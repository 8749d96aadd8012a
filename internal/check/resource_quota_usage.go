package check

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A quotaCharge is what an object, its pods or its claims take of a quota.
type quotaCharge struct {
	owner *objects.Object
	// each holds the amounts of one, by the names that a quota uses, and count says how many there are at least.
	each  corev1.ResourceList
	count int64
	// lasting is false for pods that end, and unsure says that the amounts or the count may be less.
	lasting, unsure bool
	// At most one of pod and claim is set.
	pod   *sizedPod
	claim *claim
}

func (c quotaCharge) noun() string {
	switch {
	case c.pod != nil:
		return "pod"
	case c.claim != nil:
		return "claim"
	}
	return c.owner.Kind()
}

// share reads like "2" or "3 times 500m".
func (c quotaCharge) share(name corev1.ResourceName) string {
	if each := c.each[name]; c.count > 1 && each.CmpInt64(1) != 0 {
		return fmt.Sprintf("%d times %s", c.count, amountText(each))
	}
	return amountText(plusTimes(resource.Quantity{}, c.each[name], c.count))
}

// field returns where the owner asks for a resource.
func (c quotaCharge) field(name corev1.ResourceName) *doc.Node {
	switch {
	case c.pod != nil && (name == corev1.ResourcePods || name == "count/pods"):
		return cmp.Or(c.owner.Get("spec", "replicas"), c.pod.pod)
	case c.pod != nil:
		return c.pod.largest(splitQuotaName(name))
	case c.claim != nil:
		return c.claim.spec.Get("resources", "requests", "storage")
	case strings.HasPrefix(string(name), "services."):
		return c.owner.Get("spec", "type")
	}
	return c.owner.Get("metadata", "name")
}

// splitQuotaName turns limits.cpu into "limits" and cpu. A bare name counts requests.
func splitQuotaName(name corev1.ResourceName) (side string, plain corev1.ResourceName) {
	if rest, found := strings.CutPrefix(string(name), "limits."); found {
		return "limits", corev1.ResourceName(rest)
	}
	return "requests", corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))
}

// A quotaLedger holds the charges in each namespace that has a quota.
type quotaLedger struct {
	x        *index
	sizer    podSizer
	scale    scaling
	charges  map[string][]quotaCharge
	released map[objects.ID]*objects.Object
}

func newQuotaLedger(x *index, quotas []*objects.Object) *quotaLedger {
	l := &quotaLedger{x: x, sizer: x.sizer(), scale: x.scaling(), charges: map[string][]quotaCharge{}, released: x.baselineByID()}
	limited := map[string]bool{}
	for _, quota := range quotas {
		limited[quota.Namespace()] = true
	}
	add := func(charge quotaCharge) {
		namespace := charge.owner.Namespace()
		l.charges[namespace] = append(l.charges[namespace], charge)
	}
	nodes := x.placement()
	for _, w := range x.allWorkloads() {
		if limited[w.Namespace()] && makesPods(x, w) {
			add(l.ofPods(nodes, w))
		}
	}
	for _, c := range claimsOf(x) {
		if limited[c.owner.Namespace()] {
			add(l.ofClaims(c))
		}
	}
	for _, o := range x.known {
		// Pods and claims are counted above.
		if limited[o.Namespace()] && !x.unreadable[o] && !o.Is("", "Pod") && !o.Is("", "PersistentVolumeClaim") {
			add(quotaCharge{owner: o, each: objectUsage(x, o), count: 1, lasting: true})
		}
	}
	return l
}

func (l *quotaLedger) ofPods(nodes *placement, w *workload) quotaCharge {
	pod := l.sizer.size(w)
	each := corev1.ResourceList{corev1.ResourcePods: countOf(1), "count/pods": countOf(1)}
	for name, amount := range pod.requests() {
		each["requests."+name] = amount
		if !isExtendedResource(name) {
			each[name] = amount
		}
	}
	for name, amount := range pod.limits() {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			each["limits."+name] = amount
		}
	}
	charge := quotaCharge{owner: w.Object, each: each, count: l.scale.pods(w), lasting: keepsRunning(l.x, w), unsure: pod.unsure, pod: &pod}
	if replicas, stated := w.Get("spec", "replicas").Int(); w.custom && stated {
		charge.count = replicas
		charge.lasting = true
	}
	if w.Is("apps", "DaemonSet") {
		daemons := nodes.sureNodes(w)
		charge.count = max(daemons, 1)
		charge.unsure = charge.unsure || daemons == 0
	}
	return charge
}

func (l *quotaLedger) ofClaims(c claim) quotaCharge {
	size := amountsOf(c.spec.Get("resources", "requests"))[corev1.ResourceStorage]
	each := corev1.ResourceList{
		corev1.ResourceRequestsStorage: size, corev1.ResourcePersistentVolumeClaims: countOf(1), "count/persistentvolumeclaims": countOf(1),
	}
	if c.class != "" {
		prefix := corev1.ResourceName(c.class + ".storageclass.storage.k8s.io/")
		each[prefix+corev1.ResourceRequestsStorage] = size
		each[prefix+corev1.ResourcePersistentVolumeClaims] = countOf(1)
	}
	return quotaCharge{owner: c.owner, each: each, count: c.count, lasting: c.lasting, unsure: c.custom, claim: &c}
}

// objectUsage is what an object takes of the quotas on counts.
func objectUsage(x *index, o *objects.Object) corev1.ResourceList {
	name := corev1.ResourceName(apiResource{GroupKind: o.GroupKind(), plural: x.pluralOf(o.GroupKind())}.String())
	usage := corev1.ResourceList{"count/" + name: countOf(1)}
	switch name {
	case corev1.ResourceConfigMaps, corev1.ResourceSecrets, corev1.ResourceReplicationControllers:
		usage[name] = countOf(1)
	case "deployments.apps":
		usage["count/replicasets.apps"] = countOf(1)
	case corev1.ResourceServices:
		usage[name] = countOf(1)
		usage[corev1.ResourceServicesNodePorts] = countOf(nodePortsTaken(o.Get("spec")))
		if o.Get("spec", "type").Str() == "LoadBalancer" {
			usage[corev1.ResourceServicesLoadBalancers] = countOf(1)
		}
	}
	return usage
}

func nodePortsTaken(service *doc.Node) (count int64) {
	kind := service.Get("type").Str()
	for _, port := range service.Get("ports").Items() {
		allocates := !service.Get("allocateLoadBalancerNodePorts").IsFalse() || port.Get("nodePort").IntOr(0) != 0
		if kind == "NodePort" || kind == "LoadBalancer" && allocates {
			count++
		}
	}
	return count
}
