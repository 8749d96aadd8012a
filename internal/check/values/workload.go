package values

import (
	"fmt"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// maxStatefulSetName leaves room in a label's 63 characters for a dash and the hash of a revision.
const maxStatefulSetName = 52

// statefulSetName leaves the length to a check that can say why.
var statefulSetName = &format{dnsLabel.what, dnsLabel.rule, 253, isDNSLabel}

func (v *validator) barePod(root *doc.Node) {
	v.required(root, "spec")
	v.podAnnotations(root)
	v.podSpec(root.Get("spec"), nil)
}

func (v *validator) podTemplateObject(root *doc.Node) {
	v.required(root, "template")
	v.podTemplate(root.Get("template"), nil)
}

// podTemplate is given the claim templates of a StatefulSet, which count as volumes.
func (v *validator) podTemplate(template, claims *doc.Node) {
	key := templateSurroundings{v.object.Kind(), v.minor, claims, v.object.Template(), v.hasImageTrigger()}
	unlessValid(v, template, key, func(v *validator) {
		v.labelsAndAnnotations(template.Get("metadata"))
		v.podAnnotations(template)
		v.required(template, "spec")
		v.podSpec(template.Get("spec"), claims)
	})
}

// templateSurroundings holds all that the checks of a pod template read outside it.
type templateSurroundings struct {
	kind  string
	minor int
	// claims are the claim templates, and template is the one that the table of kinds names.
	claims, template *doc.Node
	hasImageTrigger  bool
}

// controller checks what all the workloads that keep their pods running have in common, and returns the spec.
func (v *validator) controller(root *doc.Node) *doc.Node {
	spec := root.Get("spec")
	v.required(root, "spec")
	v.required(spec, "template")
	v.atLeast(spec.Get("replicas"), 0)
	v.atLeast(spec.Get("minReadySeconds"), 0)
	pod := spec.Get("template", "spec")
	if policy := pod.Get("restartPolicy"); policy.Str() != "" && policy.Str() != "Always" {
		v.refuse(policy, "`restartPolicy` is "+quote(policy.Str())+", but this kind's pods must have Always",
			"remove `restartPolicy`, or use a Job for work that ends")
	}
	v.forbidden(pod.Get("activeDeadlineSeconds"), "on pods that are kept running")
	return spec
}

func (v *validator) replicationController(root *doc.Node) {
	spec := v.controller(root)
	selector := spec.Get("selector")
	template := spec.Get("template")
	if template.IsSet() && selector.Len() == 0 && template.Get("metadata", "labels").Len() == 0 {
		v.refuseField(spec, "selector", "There is no selector, and the pod template has no labels to make one from", "give the pod template labels")
	}
	v.selectsLabels(selector, template)
	v.podTemplate(template, nil)
}

func (v *validator) replicaSet(root *doc.Node) {
	spec := v.controller(root)
	v.ownSelector(spec)
	v.podTemplate(spec.Get("template"), nil)
}

func (v *validator) deployment(root *doc.Node) {
	v.replicaSet(root)
	spec := root.Get("spec")
	v.atLeast(spec.Get("revisionHistoryLimit"), 0)
	deadline := spec.Get("progressDeadlineSeconds")
	ready := spec.Get("minReadySeconds").IntOr(0)
	if seconds := deadline.IntOr(600); v.atLeast(deadline, 0) && seconds <= ready {
		v.refuseField(spec, "progressDeadlineSeconds",
			fmt.Sprintf("`progressDeadlineSeconds` is %d, but must be more than `minReadySeconds`, which is %d", seconds, ready),
			fmt.Sprintf("set `progressDeadlineSeconds` above %d", ready))
	}
	strategy := spec.Get("strategy")
	rolling := strategy.Get("rollingUpdate")
	if !v.oneOf(strategy.Get("type"), "RollingUpdate", "Recreate") {
		return
	}
	if strategy.Get("type").Str() == "Recreate" {
		v.forbidden(rolling, "when `type` is Recreate")
		return
	}
	unavailable, hasUnavailable := v.countOrShare(rolling.Get("maxUnavailable"))
	surge, hasSurge := v.countOrPercent(rolling.Get("maxSurge"))
	if hasUnavailable && hasSurge && unavailable == 0 && surge == 0 {
		v.refuseStandstill(rolling)
	}
}

func (v *validator) refuseStandstill(rolling *doc.Node) {
	v.refuse(rolling.Get("maxUnavailable"), "`maxUnavailable` and `maxSurge` are both 0, so no pod could ever be replaced", "set one of them to 1 or more")
}

func (v *validator) daemonSet(root *doc.Node) {
	v.replicaSet(root)
	v.atLeast(root.Get("spec", "revisionHistoryLimit"), 0)
	strategy := root.Get("spec", "updateStrategy")
	if !v.oneOf(strategy.Get("type"), "RollingUpdate", "OnDelete") || strategy.Get("type").Str() == "OnDelete" {
		return
	}
	rolling := strategy.Get("rollingUpdate")
	unavailable, hasUnavailable := v.countOrShare(rolling.Get("maxUnavailable"))
	surge, hasSurge := v.countOrShare(rolling.Get("maxSurge"))
	switch {
	case hasSurge && surge > 0 && (unavailable > 0 || !rolling.Get("maxUnavailable").IsSet()):
		v.refuse(rolling.Get("maxSurge"), "A DaemonSet can surge only when `maxUnavailable` is 0, and that defaults to 1",
			"set `maxUnavailable: 0`, or remove `maxSurge`")
	case hasUnavailable && unavailable == 0 && surge == 0 && (hasSurge || !rolling.Get("maxSurge").IsSet()):
		v.refuseStandstill(rolling)
	}
}

func (v *validator) statefulSet(root *doc.Node) {
	spec := v.controller(root)
	if name := root.Get("metadata", "name"); len(name.Str()) > maxStatefulSetName {
		v.fail(name, fmt.Sprintf("The name has %d characters. Past %d, it and a revision's hash do not fit in the label controller-revision-hash, "+
			"so the StatefulSet would report FailedCreate and never have a pod.", len(name.Str()), maxStatefulSetName),
			fmt.Sprintf("shorten it to %d characters", maxStatefulSetName))
	}
	v.ownSelector(spec)
	v.oneOf(spec.Get("podManagementPolicy"), "OrderedReady", "Parallel")
	v.atLeast(spec.Get("ordinals", "start"), 0)
	for _, policy := range spec.Get("persistentVolumeClaimRetentionPolicy").Fields() {
		v.oneOf(policy.Value, "Retain", "Delete")
	}
	strategy := spec.Get("updateStrategy")
	v.oneOf(strategy.Get("type"), "RollingUpdate", "OnDelete")
	if strategy.Get("type").Str() == "OnDelete" {
		v.forbidden(strategy.Get("rollingUpdate"), "when `type` is OnDelete")
	}
	v.atLeast(strategy.Get("rollingUpdate", "partition"), 0)

	const noPods = "The StatefulSet would be refused, or report FailedCreate and never have a pod."
	v.withOutcome(noPods, func() {
		v.optionalText(spec.Get("serviceName"), dnsLabel)
		claims := spec.Get("volumeClaimTemplates")
		for _, claim := range claims.Items() {
			if v.required(claim, "metadata", "spec") {
				v.requiredText(claim.Get("metadata"), "name", dnsLabel)
			}
			v.labelsAndAnnotations(claim.Get("metadata"))
			v.claimSpec(claim.Get("spec"))
		}
		v.podTemplate(spec.Get("template"), claims)
	})
}

// withOutcome words the refusals that check finds as another object's, such as the pods'.
func (v *validator) withOutcome(outcome string, check func()) {
	previous := v.outcome
	v.outcome = outcome
	check()
	v.outcome = previous
}

// ownSelector checks the selector by which a workload finds its pods.
func (v *validator) ownSelector(spec *doc.Node) {
	selector := spec.Get("selector")
	if !v.required(spec, "selector") || selector.Kind() != doc.MapKind {
		return
	}
	if selector.Get("matchLabels").Len()+selector.Get("matchExpressions").Len() == 0 {
		v.refuse(selector, "The selector is empty, so it would claim every pod", "put the pod template's labels under `matchLabels`")
	}
	v.selectsTemplate(selector, spec.Get("template"))
}

func (v *validator) selectsTemplate(selector, template *doc.Node) {
	before := len(v.found)
	v.selector(selector)
	if len(v.found) > before || !template.IsSet() || !v.selectsLabels(selector.Get("matchLabels"), template) {
		return
	}
	for _, term := range selector.Get("matchExpressions").Items() {
		if !objects.ExpressionSelector(term).Matches(template.Get("metadata", "labels")) {
			v.refuse(term, "The pod template's labels do not meet the selector's condition on "+quote(term.Get("key").Str()),
				"make the selector and the template's labels agree")
			return
		}
	}
}

// selectsLabels refuses the first of the wanted labels that the template lacks.
func (v *validator) selectsLabels(wanted, template *doc.Node) bool {
	for _, want := range wanted.Fields() {
		got := template.Get("metadata", "labels", want.Key)
		if !template.IsSet() || got != nil && (got.Text() == want.Value.Text() || !labelValue.allows(got.Text())) {
			continue
		}
		has := "no such label"
		if got != nil {
			has = quote(got.Text())
		}
		v.refuse(want.Value, fmt.Sprintf("The selector asks for the label %s to be %s, but the pod template has %s", quote(want.Key), quote(want.Value.Text()), has),
			"give the pod template that label, since a selector cannot change once it is applied")
		return false
	}
	return true
}
