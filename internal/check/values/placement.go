package values

import (
	"math"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

const (
	hardAffinity = "requiredDuringSchedulingIgnoredDuringExecution"
	softAffinity = "preferredDuringSchedulingIgnoredDuringExecution"
)

// scheduling checks the fields of a pod's spec that say where it may run.
func (v *validator) scheduling(spec *doc.Node) {
	v.labels(spec.Get("nodeSelector"))
	v.optionalText(spec.Get("nodeName"), dnsSubdomain)
	v.optionalText(spec.Get("priorityClassName"), dnsSubdomain)
	v.strictlyOneOf(spec.Get("preemptionPolicy"), "PreemptLowerPriority", "Never")
	gates := spec.Get("schedulingGates")
	v.unique(gates, "name")
	for _, gate := range gates.Items() {
		v.requiredText(gate, "name", qualifiedName)
	}
	if gates.Len() > 0 && v.object.Kind() == "Pod" {
		v.forbidden(spec.Get("nodeName"), "while there are scheduling gates")
	}
	v.tolerations(spec.Get("tolerations"))
	v.affinity(spec.Get("affinity"))
	v.topologySpread(spec.Get("topologySpreadConstraints").Items())
}

func (v *validator) tolerations(list *doc.Node) {
	for _, toleration := range list.Items() {
		key := toleration.Get("key")
		operator := toleration.Get("operator")
		effect := toleration.Get("effect")
		v.optionalText(key, qualifiedName)
		switch operator.Str() {
		case "Exists":
			v.forbidden(toleration.Get("value"), "when `operator` is Exists")
		case "", "Equal":
			v.text(toleration.Get("value"), labelValue)
			if blank(key) {
				v.refuseField(toleration, "operator", "A toleration without a key must have the operator Exists", "set `key`, or `operator: Exists` to tolerate every taint")
			}
		default:
			if compares := operator.Str() == "Lt" || operator.Str() == "Gt"; !compares || v.minor < 35 {
				v.oneOf(operator, "Equal", "Exists")
			}
		}
		if v.oneOf(effect, "NoSchedule", "PreferNoSchedule", "NoExecute") && effect.Str() != "NoExecute" {
			v.forbidden(toleration.Get("tolerationSeconds"), "unless `effect` is NoExecute")
		}
	}
}

func (v *validator) affinity(affinity *doc.Node) {
	v.nodeSelector(affinity.Get("nodeAffinity", hardAffinity))
	for _, term := range affinity.Get("nodeAffinity", softAffinity).Items() {
		v.weight(term)
		v.nodeSelectorTerm(term.Get("preference"))
	}
	for _, side := range []string{"podAffinity", "podAntiAffinity"} {
		for _, term := range affinity.Get(side, hardAffinity).Items() {
			v.podAffinityTerm(term)
		}
		for _, term := range affinity.Get(side, softAffinity).Items() {
			v.weight(term)
			v.required(term, "podAffinityTerm")
			v.podAffinityTerm(term.Get("podAffinityTerm"))
		}
	}
}

func (v *validator) weight(term *doc.Node) {
	v.required(term, "weight")
	v.between(term.Get("weight"), 1, 100)
}

func (v *validator) podAffinityTerm(term *doc.Node) {
	v.requiredText(term, "topologyKey", qualifiedName)
	v.selector(term.Get("labelSelector"))
	v.selector(term.Get("namespaceSelector"))
	v.eachText(term.Get("namespaces"), dnsLabel)
	if v.minor < 31 {
		return
	}
	v.labelKeys(term, "matchLabelKeys")
	v.mergedLabelKeys(term)
	v.labelKeys(term, "mismatchLabelKeys")
	for _, key := range term.Get("matchLabelKeys").Items() {
		if slices.ContainsFunc(term.Get("mismatchLabelKeys").Items(), key.Equal) {
			v.refuse(key, quote(key.Str())+" is in both `matchLabelKeys` and `mismatchLabelKeys`", "remove it from one")
		}
	}
}

// labelKeys checks a list of the pod's own labels, which are added to a term's selector.
func (v *validator) labelKeys(term *doc.Node, field string) {
	v.eachText(term.Get(field), qualifiedName)
	if !term.Get("labelSelector").IsSet() {
		v.forbidden(term.Get(field), "without a `labelSelector`")
	}
}

// mergedLabelKeys finds a key that a selector would have twice, once the server has added the pod's own label to it.
func (v *validator) mergedLabelKeys(term *doc.Node) {
	for _, key := range term.Get("matchLabelKeys").Items() {
		if v.object.Template().Get("metadata", "labels", key.Str()) != nil {
			v.withOutcome("The API server would refuse the pod.", func() { v.notInSelector(key, term.Get("labelSelector")) })
		}
	}
}

func (v *validator) notInSelector(key, selector *doc.Node) {
	if selector.Get("matchLabels", key.Str()) != nil || selector.Get("matchExpressions").Find("key", key.Str()) != nil {
		v.refuse(key, quote(key.Str())+" is in both `matchLabelKeys` and `labelSelector`", "remove it from one")
	}
}

func (v *validator) topologySpread(constraints []*doc.Node) {
	for i, c := range constraints {
		v.required(c, "maxSkew", "topologyKey", "whenUnsatisfiable")
		v.atLeast(c.Get("maxSkew"), 1)
		key := c.Get("topologyKey")
		when := c.Get("whenUnsatisfiable")
		v.oneOf(when, "DoNotSchedule", "ScheduleAnyway")
		if v.atLeast(c.Get("minDomains"), 1) && when.Str() == "ScheduleAnyway" {
			v.forbidden(c.Get("minDomains"), "unless `whenUnsatisfiable` is DoNotSchedule")
		}
		v.strictlyOneOf(c.Get("nodeAffinityPolicy"), "Honor", "Ignore")
		v.strictlyOneOf(c.Get("nodeTaintsPolicy"), "Honor", "Ignore")
		selector := c.Get("labelSelector")
		v.selector(selector)
		v.labelKeys(c, "matchLabelKeys")
		for _, label := range c.Get("matchLabelKeys").Items() {
			if v.minor < 34 {
				v.notInSelector(label, selector)
			}
		}
		v.mergedLabelKeys(c)
		if key.IsSet() && slices.ContainsFunc(constraints[:i], func(earlier *doc.Node) bool {
			return earlier.Get("topologyKey").Equal(key) && earlier.Get("whenUnsatisfiable").Equal(when)
		}) {
			v.refuse(key, "Two constraints have this `topologyKey` and `whenUnsatisfiable`", "remove or change one of the two")
		}
	}
}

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
