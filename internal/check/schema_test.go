package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
)

// schemaDeployment adds fields, in flow style, to a Deployment's spec, pod and container.
func schemaDeployment(spec, pod, container string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: default}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}, creationTimestamp: null}, spec: {containers: [{name: web, image: web, ` + container + `}], ` + pod + `}}, ` + spec + `}}`
}

func schemaObject(apiVersion, kind, fields string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: one, namespace: default}, " + fields + "}"
}

func TestSchemaUnknownFields(t *testing.T) {
	runScenarios(t, findings.Schema, map[string]scenario{
		"a typo":      {manifests: schemaDeployment("replica: 2", "", ""), want: []string{`did you mean "replicas"?`}},
		"wrong case":  {manifests: schemaDeployment("", "", "readinessprobe: {}"), want: []string{`did you mean "readinessProbe"?`}},
		"even a null": {manifests: schemaDeployment("colour: null", "", ""), want: []string{`error Deployment/web spec.colour: There is no field "colour" in spec`}},
		"a container's setting on the pod": {
			manifests: schemaDeployment("", "securityContext: {readOnlyRootFilesystem: true}", ""),
			want:      []string{"belongs under spec.template.spec.containers[].securityContext:"},
		},
		"a pod's setting on the container": {
			manifests: schemaDeployment("", "", "securityContext: {fsGroup: 1}"), want: []string{"belongs under spec.template.spec.securityContext:"},
		},
		"one level too deep":            {manifests: schemaDeployment("", "", "volumes: []"), want: []string{"belongs under spec.template.spec:"}},
		"one level too shallow":         {manifests: schemaDeployment("", "", "limits: {cpu: 1}"), want: []string{"belongs under spec.template.spec.containers[name=web].resources:"}},
		"a pod's field on the workload": {manifests: schemaDeployment("nodeSelector: {a: b}", "", ""), want: []string{"belongs under spec.template.spec:"}},
		"a misspelt required field is one mistake": {
			manifests: schemaDeployment("", "", "volumeMounts: [{name: a, mountpath: /a}]"), want: []string{`did you mean "mountPath"?`},
		},
		"left over from a removed version": {
			manifests: schemaObject("networking.k8s.io/v1", "Ingress", "spec: {defaultBackend: {serviceName: web}}"), want: []string{"write service: {name: NAME"},
		},
		"from a later minor": {
			facts: `kubernetes: "1.29"`, manifests: schemaDeployment("", "securityContext: {appArmorProfile: {type: Unconfined}}", ""),
			want: []string{"added in Kubernetes 1.30"},
		},
		"on a cluster newer than any schema": {facts: `kubernetes: "1.60"`, manifests: schemaDeployment("colour: red", "", ""), want: []string{"warning Deployment/web spec.colour"}},
		"in a custom resource's metadata": {
			facts: "apis: {example.com/v1: true}", manifests: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one, label: {a: b}}, anything: 1}",
			want: []string{`did you mean "labels"?`},
		},
	})
}

func TestSchemaTypes(t *testing.T) {
	runScenarios(t, findings.Schema, map[string]scenario{
		"a bare yes":              {manifests: schemaDeployment("", "", "env: [{name: A, value: yes}]"), want: []string{"as a boolean. put the value in quotes"}},
		"a number for a string":   {manifests: schemaDeployment("", "", "args: [--port, 80]"), want: []string{"args[1]: The value of this item of args must be a string"}},
		"a quoted number":         {manifests: schemaDeployment(`replicas: "2"`, "", ""), want: []string{"remove the quotes"}},
		"a map for a list":        {manifests: schemaDeployment("", "", "env: {A: b}"), want: []string{`"- name: KEY"`}},
		"an empty list for a map": {manifests: schemaDeployment("", "", "resources: []"), want: []string{"write {}"}},
		"a fraction for a port":   {manifests: schemaDeployment("", "", "livenessProbe: {tcpSocket: {port: 1.5}}"), want: []string{"an integer or a string"}},
		"a unit of bytes":         {manifests: schemaDeployment("", "", "resources: {limits: {memory: 512MB}}"), want: []string{`did you mean "512Mi"?`}},
		"an endless exponent":     {manifests: schemaObject("v1", "Node", `status: {capacity: {cpu: "1e-999999999"}}`)},
		"too big, so negative":    {manifests: schemaDeployment("replicas: 2147483648", "", ""), want: []string{"error Deployment/web spec.replicas"}},
		"too big, so another":     {manifests: schemaDeployment("replicas: 4294967297", "", ""), want: []string{"warning Deployment/web spec.replicas"}},
		"plain text in a Secret":  {manifests: schemaObject("v1", "Secret", "data: {key: not base64}"), want: []string{"The value of data.key is not base64, so"}},
		"a date for a timestamp": {
			manifests: `{apiVersion: v1, kind: Namespace, metadata: {name: one, creationTimestamp: "2020-01-01"}}`, want: []string{"RFC 3339"},
		},
		"nulls and numeric quantities": {manifests: schemaDeployment("replicas: null", "volumes: null", "args: [null], resources: {limits: {cpu: 0.5, memory: null}}")},
	})
}

func TestSchemaValues(t *testing.T) {
	runScenarios(t, findings.Schema, map[string]scenario{
		"a missing field":           {manifests: schemaDeployment("", "", "volumeMounts: [{name: a}]"), want: []string{"volumeMounts[name=a].mountPath: The field mountPath is required"}},
		"a defaulted field":         {manifests: schemaObject("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {kind: Role, name: a}")},
		"a value in wrong case":     {manifests: schemaDeployment("", "", "imagePullPolicy: always"), want: []string{`did you mean "Always"?`}},
		"behind a gate that is off": {facts: `kubernetes: "1.29"`, manifests: schemaDeployment("", "", "resizePolicy: [{resourceName: cpu}]")},
		"behind a gate that is on":  {manifests: schemaDeployment("", "", "resizePolicy: [{resourceName: cpu}]"), want: []string{"restartPolicy is required"}},
		"an empty enum":             {manifests: schemaDeployment("", "", `imagePullPolicy: ""`)},
		"a later minor's value":     {manifests: schemaDeployment("", "tolerations: [{key: a, operator: Gt}]", ""), want: []string{"added in Kubernetes 1.35"}},
		"a status is dropped":       {manifests: schemaObject("policy/v1", "PodDisruptionBudget", "status: {conditions: [{type: A}]}")},
		"one variable twice":        {manifests: schemaDeployment("", "", "env: [{name: A, value: a}, {name: A, value: b}]"), want: []string{`env[1]: The list env has name "A" twice`}},
		"one port twice": {
			manifests: schemaDeployment("", "", "ports: [{containerPort: 53}, {containerPort: 53, protocol: TCP}]"), want: []string{`containerPort "53" and protocol "TCP" twice`},
		},
		"one port by two protocols": {manifests: schemaDeployment("", "", "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]")},
		"one finalizer twice":       {manifests: "{apiVersion: v1, kind: Namespace, metadata: {name: one, finalizers: [a/b, a/b]}}", want: []string{`"a/b" twice`}},
		"a null in a keyed list":    {manifests: schemaDeployment("", "imagePullSecrets: [null]", ""), want: []string{"An item of imagePullSecrets is empty"}},
	})
}

func TestSchemaMistakeIsOneFinding(t *testing.T) {
	for name, manifests := range map[string]string{
		"a mistyped field":   schemaDeployment("", "", `ports: [{containerPort: "80"}]`),
		"a missing field":    schemaDeployment("", "", `ports: [{name: http}]`),
		"a missing template": schemaObject("apps/v1", "Deployment", "spec: {selector: {matchLabels: {a: b}}}"),
		"a missing selector": schemaObject("apps/v1", "Deployment", "spec: {template: {spec: {containers: [{name: a, image: a}]}}}"),
		"a bad enum":         schemaDeployment("", "restartPolicy: always", ""),
		"one volume twice":   schemaDeployment("", "volumes: [{name: a, emptyDir: {}}, {name: a, emptyDir: {}}]", ""),
		"one port twice":     schemaObject("v1", "Service", "spec: {ports: [{name: a, port: 80}, {name: b, port: 80}]}"),
	} {
		found := new(check.Checker).Check(scenario{manifests: manifests}.input(t)).Findings
		assert.Equal(t, 1, found.Count(findings.Error), "%s: %v", name, found)
	}
}
