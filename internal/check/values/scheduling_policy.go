package values

import (
	"math"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

func (v *validator) disruptionBudget(root *doc.Node) {
	spec := root.Get("spec")
	v.atMostOne(spec, "minAvailable", "maxUnavailable")
	v.countOrShare(spec.Get("minAvailable"))
	v.countOrShare(spec.Get("maxUnavailable"))
	v.selector(spec.Get("selector"))
	v.strictlyOneOf(spec.Get("unhealthyPodEvictionPolicy"), "IfHealthyBudget", "AlwaysAllow")
}

func (v *validator) priorityClass(root *doc.Node) {
	const highestForUsers = 1_000_000_000
	switch name := v.object.Name(); {
	case name == "system-cluster-critical":
		v.between(root.Get("value"), 2*highestForUsers, 2*highestForUsers)
	case name == "system-node-critical":
		v.between(root.Get("value"), 2*highestForUsers+1000, 2*highestForUsers+1000)
	case strings.HasPrefix(name, "system-"):
		v.refuse(root.Get("metadata", "name"), "Names that start with system- are kept for Kubernetes' own classes", "choose another name")
	default:
		v.between(root.Get("value"), math.MinInt32, highestForUsers)
	}
	v.strictlyOneOf(root.Get("preemptionPolicy"), "PreemptLowerPriority", "Never")
}

func (v *validator) runtimeClass(root *doc.Node) {
	v.requiredText(root, "handler", dnsLabel)
	v.amounts(root.Get("overhead", "podFixed"), computeResource)
	v.labels(root.Get("scheduling", "nodeSelector"))
	v.tolerations(root.Get("scheduling", "tolerations"))
}
