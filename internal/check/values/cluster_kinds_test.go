package values_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check/values"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

func builtinObject(t *testing.T, kind, name, fields string) *objects.Object {
	t.Helper()
	apiVersion, known := kinds.BuiltinAPIVersion(kind)
	require.True(t, known)
	all, found := objects.Read("in.yaml", []byte("{apiVersion: "+apiVersion+", kind: "+kind+", metadata: {name: "+name+"}, "+fields+"}"))
	require.Empty(t, found)
	return all[0]
}

// Each case is a valid object, and one edit that has it refused at one field.
func TestKindsWithoutPods(t *testing.T) {
	const hook = `webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://a/b"},
		rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods, "*/scale"]}]}]`
	const hpa = `spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, minReplicas: 2, maxReplicas: 3,
		metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]}`
	const ingress = `spec: {rules: [{host: "*.example.com", http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}`
	const service = `spec: {type: NodePort, ports: [{name: a, port: 53, nodePort: 30053}, {name: b, protocol: UDP, port: 53, nodePort: 30053}]}`
	for title, c := range map[string]struct{ kind, name, valid, from, to, field string }{
		"node port on a ClusterIP":   {"Service", "", `spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}`, "NodePort", "ClusterIP", "spec.ports[0].nodePort"},
		"node port for two ports":    {"Service", "", service, "UDP, port: 53", "UDP, port: 54", "spec.ports[name=b].nodePort"},
		"unnamed port":               {"Service", "", service, "name: b, ", "", "spec.ports[1].name"},
		"no ports":                   {"Service", "", `spec: {clusterIP: None}`, "None", `""`, "spec.ports"},
		"URL as an external name":    {"Service", "", `spec: {type: ExternalName, externalName: "a.example."}`, "a.example.", "https://a", "spec.externalName"},
		"loopback endpoint":          {"Endpoints", "", `subsets: [{addresses: [{ip: 10.0.0.1}]}]`, "10.", "127.", "subsets[0].addresses[0].ip"},
		"address of another family":  {"EndpointSlice", "", `addressType: IPv4, endpoints: [{addresses: [10.0.0.1]}]`, "IPv4", "IPv6", "endpoints[0].addresses[0]"},
		"relative path":              {"Ingress", "", ingress, "/a", "a", "spec.rules[0].http.paths[0].path"},
		"address as a host":          {"Ingress", "", ingress, "*.example.com", "10.0.0.1", "spec.rules[0].host"},
		"controller with no domain":  {"IngressClass", "", `spec: {controller: example.com/a}`, "example.com/", "", "spec.controller"},
		"exception outside a block":  {"NetworkPolicy", "", `spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]}]}`, "10.1", "11.1", "spec.egress[0].to[0].ipBlock.except[0]"},
		"one byte too many":          {"ConfigMap", "", `binaryData: {b: YQ==}, data: {a: ` + strings.Repeat("x", 1<<20-1) + `}`, "YQ==", "YWE=", "data"},
		"TLS with no key":            {"Secret", "", `type: kubernetes.io/tls, data: {tls.crt: ""}, stringData: {tls.key: ""}`, "tls.key", "key", "type"},
		"URL in a Role":              {"Role", `"a:b"`, `rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]`, "resources", "nonResourceURLs", "rules[0].nonResourceURLs"},
		"account with no namespace":  {"ClusterRoleBinding", "", `roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: User, name: a}]`, "User", "ServiceAccount", "subjects[name=a].namespace"},
		"empty claim":                {"PersistentVolumeClaim", "", `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, "1Gi", "0", "spec.resources.requests.storage"},
		"local volume on no node":    {"PersistentVolume", "", `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}`, "hostPath", "local", "spec.nodeAffinity"},
		"recycling class":            {"StorageClass", "", `provisioner: example.com/Disk, reclaimPolicy: Retain`, "Retain", "Recycle", "reclaimPolicy"},
		"short token":                {"CSIDriver", "", `spec: {tokenRequests: [{audience: a, expirationSeconds: 600}]}`, "600", "599", "spec.tokenRequests[0].expirationSeconds"},
		"maximum below minimum":      {"HorizontalPodAutoscaler", "", hpa, "maxReplicas: 3", "maxReplicas: 1", "spec.maxReplicas"},
		"metric of another type":     {"HorizontalPodAutoscaler", "", hpa, "type: Resource", "type: Pods", "spec.metrics[0].pods"},
		"budget over 100%":           {"PodDisruptionBudget", "", `spec: {minAvailable: 100%}`, "100", "101", "spec.minAvailable"},
		"priority kept for system":   {"PriorityClass", "", `value: 1000000000`, "1000000000", "1000000001", "value"},
		"handler with a dot":         {"RuntimeClass", "", `handler: run-c`, "-", ".", "handler"},
		"finalizer with no domain":   {"Namespace", "", `spec: {finalizers: [kubernetes]}`, "kubernetes", "mine", "spec.finalizers[0]"},
		"resource outside the scope": {"ResourceQuota", "", `spec: {scopes: [NotBestEffort], hard: {cpu: 1}}`, "Not", "", "spec.hard.cpu"},
		"default above maximum":      {"LimitRange", "", `spec: {limits: [{type: Container, default: {cpu: 500m}, max: {cpu: 1}}]}`, "500m", "2", "spec.limits[0].default.cpu"},
		"name of another version":    {"APIService", "v1.example.com", `spec: {group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}`, "v1", "v2", "metadata.name"},
		"plain HTTP webhook":         {"MutatingWebhookConfiguration", "", hook, "https", "http", "webhooks[name=a.example.com].clientConfig.url"},
		"unknown CEL variable":       {"ValidatingWebhookConfiguration", "", hook, "sideEffects", `matchConditions: [{name: a, expression: "object.items.all(i, i.ok) && obj.ok"}], sideEffects`, "webhooks[name=a.example.com].matchConditions[name=a].expression"},
		"overlapping wildcard":       {"ValidatingWebhookConfiguration", "", hook, "*/scale", "*/*", "webhooks[name=a.example.com].rules[0].resources"},
	} {
		t.Run(title, func(t *testing.T) {
			errorsAt := func(fields string) (at []string) {
				for _, f := range values.Check(builtinObject(t, c.kind, cmp.Or(c.name, "a"), fields), 34) {
					if f.Severity == "error" {
						at = append(at, f.Field)
					}
				}
				return at
			}
			assert.Empty(t, errorsAt(c.valid))
			assert.Equal(t, []string{c.field}, errorsAt(strings.Replace(c.valid, c.from, c.to, 1)))
		})
	}
}

func TestServiceNameMayStartWithADigitFrom136(t *testing.T) {
	service := builtinObject(t, "Service", "3d", "spec: {clusterIP: None}")
	assert.Len(t, values.Check(service, 35), 1)
	assert.Empty(t, values.Check(service, 36))
}

func TestSharedNodePorts(t *testing.T) {
	service := func(name, ports string) *objects.Object {
		return builtinObject(t, "Service", name, "spec: {type: NodePort, ports: ["+ports+"]}")
	}
	found := values.SharedNodePorts([]*objects.Object{
		service("dns", "{port: 53, nodePort: 30053}, {port: 53, protocol: UDP, nodePort: 30053}"),
		service("web", "{port: 80}"),
		service("time", "{port: 123, protocol: UDP, nodePort: 30053}"),
	})
	require.Len(t, found, 1)
	assert.Equal(t, "time", found[0].Object.Name)
	assert.Contains(t, found[0].Message, "Service dns also asks")
}

func TestPodSecurityLabels(t *testing.T) {
	for label, count := range map[string]int{"enforce: baseline": 0, "warn: Baseline": 1, "audit-version: v1.34": 0, "enforce-version: v1.34.1": 1} {
		assert.Len(t, values.Check(builtinObject(t, "Namespace", "a, labels: {pod-security.kubernetes.io/"+label+"}", ""), 34), count, label)
	}
}

func TestFindingsAboutASecretAreSensitiveThoughItsDataIsValid(t *testing.T) {
	found := values.Check(builtinObject(t, "Secret", "Bad_Name", "stringData: {colour: plum}"), 34)
	require.Len(t, found, 1)
	assert.True(t, found[0].Sensitive)
}
