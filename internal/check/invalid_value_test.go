package check_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice.dev/sluice/internal/findings"
)

func TestInvalidValue(t *testing.T) {
	largeCRD := func(plural string) string {
		return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: %[1]ss, kind: X%[1]s}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, description: %[2]s}}}`, plural, strings.Repeat("x", 300<<10))
	}
	pod := func(container string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {containers: [{name: web, image: web, " + container + "}]}}"
	}
	runScenarios(t, findings.InvalidValue, map[string]scenario{
		"a finding says what, why and how to fix it": {
			manifests: pod("resources: {requests: {memory: 1Gi}, limits: {memory: 1000M}}"),
			want: []string{"error Pod/web spec.containers[name=web].resources.requests.memory: The request for memory, 1Gi, is above its limit, 1000M. " +
				"The API server would refuse this Pod. lower the request, or raise the limit"},
		},
		"the cluster's version decides": {
			facts:     `kubernetes: "1.31"`,
			manifests: pod("env: [{name: 1st}]"),
			want:      []string{"before Kubernetes 1.32"},
		},
		"what the schema reported is not said again": {manifests: pod("imagePullPolicy: Sometimes")},
		"large CRDs share one warning": {
			manifests: join(largeCRD("apple"), largeCRD("pear"), largeCRD("plum")),
			want:      []string{"It is the first of 3 such CRDs."},
		},
	})
}

func TestSizeIsCountedToTheByte(t *testing.T) {
	const limit, escapedBracket = 256 << 10, len(`\u003c`) - len("<")
	sized := func(size int) string {
		const empty = `{"apiVersion":"v1","data":{"a":"<"},"kind":"ConfigMap","metadata":{"name":"big"}}`
		return edited(empty, "<", "<"+strings.Repeat("x", size-len(empty)-escapedBracket))
	}
	runScenarios(t, findings.InvalidValue, map[string]scenario{
		"at the limit":  finds(sized(limit)),
		"one byte more": finds(sized(limit+1), "client-side apply copies it"),
	})
}
