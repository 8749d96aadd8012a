package check_test

import (
	"fmt"
	"testing"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
)

// TestSelectorsAmongManyPods has more workloads in a namespace than are tried one by one.
func TestSelectorsAmongManyPods(t *testing.T) {
	var crowd []string
	for i := range 20 {
		crowd = append(crowd, variantApp(fmt.Sprint("part", i), "", "", ""))
	}
	among := func(manifests string, want ...string) scenario {
		return finds(join(join(crowd...), manifests), want...)
	}
	runScenarios(t, findings.SelectorMismatch, map[string]scenario{
		"one of them":            among(variantService("app: shop, part: part7", "port: 80")),
		"none of them":           among(variantService("app: shop, part: gone", "port: 80"), "No rendered pod has these labels"),
		"a label of the runtime": among(variantService("part: part7, pod-template-hash: abc", "port: 80")),
	})
	joining := func(selector string) string {
		affinity := `affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, namespaceSelector: {}, labelSelector: ` + selector + `}]}}`
		return edited(variantApp("web", "", affinity, ""), "{name: web}", "{name: web, namespace: other}")
	}
	runScenarios(t, check.Unschedulable, map[string]scenario{
		"a label in any namespace": among(joining("{matchLabels: {part: part7}}")),
		"a label in none":          among(joining("{matchLabels: {part: gone}}"), "matches no known pod"),
		"one value":                among(joining("{matchExpressions: [{key: part, operator: In, values: [part7]}]}")),
		"the second of two values": among(joining("{matchExpressions: [{key: part, operator: In, values: [gone, part7]}]}")),
		"any value but one":        among(joining("{matchExpressions: [{key: part, operator: NotIn, values: [gone]}]}")),
	})
}
