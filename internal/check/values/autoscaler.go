package values

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

var metricSources = []string{"containerResource", "external", "object", "pods", "resource"}

func (v *validator) autoscaler(root *doc.Node) {
	spec := root.Get("spec")
	v.required(root, "spec")
	target := spec.Get("scaleTargetRef")
	v.requiredText(target, "kind", pathSegment)
	v.requiredText(target, "name", pathSegment)
	if version := target.Get("apiVersion").Str(); v.minor >= 34 && target.IsSet() && target.Get("kind").Str() != "ReplicationController" &&
		(strings.Count(version, "/") != 1 || version[0] == '/') {
		v.refuseField(target, "apiVersion", "The target's `apiVersion` must be a group and a version", "set it, such as apps/v1")
	}
	least := spec.Get("minReplicas")
	most := spec.Get("maxReplicas")
	floor := int64(1)
	if metrics := spec.Get("metrics"); metrics.Find("type", "Object") != nil || metrics.Find("type", "External") != nil {
		floor = 0
		if v.minor < 37 && least.IntOr(1) == 0 {
			v.warn(least, "`minReplicas` is 0. Before Kubernetes 1.37 the API server refuses that, unless it has the feature gate HPAScaleToZero.", "use 1 or more, or turn the gate on")
		}
	}
	if v.atLeast(least, floor) && v.atLeast(most, 1) && most.IsSet() && most.IntOr(0) < least.IntOr(0) {
		v.refuse(most, fmt.Sprintf("`maxReplicas` is %s, below `minReplicas`, which is %s", most.Text(), least.Text()), "raise `maxReplicas`, or lower `minReplicas`")
	}
	v.atLeast(spec.Get("targetCPUUtilizationPercentage"), 1)
	for _, metric := range spec.Get("metrics").Items() {
		v.metric(metric)
	}
	for _, direction := range spec.Get("behavior").Fields() {
		v.scalingRules(direction.Value)
	}
}

func (v *validator) metric(metric *doc.Node) {
	kind := metric.Get("type")
	if !v.required(metric, "type") || !v.oneOf(kind, "ContainerResource", "External", "Object", "Pods", "Resource") || kind.Str() == "" {
		return
	}
	key := lowerFirst(kind.Str())
	if !v.required(metric, key) {
		return
	}
	for _, f := range metric.Fields() {
		if f.Key != key && slices.Contains(metricSources, f.Key) {
			v.forbidden(f.Value, "when `type` is "+kind.Str())
		}
	}
	source := metric.Get(key)
	target := source.Get("target")
	v.required(target, "type")
	v.oneOf(target.Get("type"), "Utilization", "Value", "AverageValue")
	v.atLeast(target.Get("averageUtilization"), 1)
	for _, amount := range []*doc.Node{target.Get("value"), target.Get("averageValue")} {
		v.positiveQuantity(amount, "set the level to hold the metric at")
	}
	v.requiredText(source.Get("metric"), "name", pathSegment)
	switch key {
	case "resource", "containerResource":
		v.required(source, "name")
		v.exactlyOne(target, "averageUtilization", "averageValue")
		if key == "containerResource" {
			v.requiredText(source, "container", dnsLabel)
			v.text(source.Get("name"), computeResource)
		}
	case "external":
		v.exactlyOne(target, "value", "averageValue")
	case "pods":
		v.required(target, "averageValue")
	case "object":
		v.requiredText(source.Get("describedObject"), "kind", pathSegment)
		v.requiredText(source.Get("describedObject"), "name", pathSegment)
		if version := source.Get("describedObject", "apiVersion"); v.minor >= 34 && strings.Count(version.Str(), "/") > 1 {
			v.refuse(version, "`apiVersion` has more than one '/'", "write a group and a version, such as apps/v1")
		}
		if blank(target.Get("averageValue")) {
			v.required(target, "value")
		}
	}
}

func (v *validator) scalingRules(rules *doc.Node) {
	v.between(rules.Get("stabilizationWindowSeconds"), 0, 3600)
	v.strictlyOneOf(rules.Get("selectPolicy"), "Max", "Min", "Disabled")
	if v.minor >= 35 {
		v.quantity(rules.Get("tolerance"))
	}
	policies := rules.Get("policies")
	if policies.Kind() == doc.ListKind && policies.Len() == 0 {
		v.refuse(policies, "`policies` is empty", "add a policy, or remove the field to have the default ones")
	}
	for _, policy := range policies.Items() {
		v.strictlyOneOf(policy.Get("type"), "Pods", "Percent")
		v.atLeast(policy.Get("value"), 1)
		v.between(policy.Get("periodSeconds"), 1, 1800)
	}
}
