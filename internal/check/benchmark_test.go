package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
)

// ordinaryService is, with two Deployments, ten objects with no fault in a namespace that enforces the restricted level.
const ordinaryService = `
{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {pod-security.kubernetes.io/enforce: restricted}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: NAME}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: app, namespace: NAME},
 rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app, namespace: NAME},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: app}, subjects: [{kind: ServiceAccount, name: app, namespace: NAME}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: NAME}, data: {LOG: info, app.yaml: "listen: 8080\nworkers: 4\n"}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NAME}, spec: {selector: {app: web}, ports: [{name: http, port: 80, targetPort: http}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: NAME}, spec: {rules: [{host: NAME.example.com,
 http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}]}}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: NAME}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
`

const ordinaryDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: PART, namespace: NAME, labels: {app: PART}}
spec:
  replicas: 2
  selector: {matchLabels: {app: PART}}
  template:
    metadata: {labels: {app: PART}}
    spec:
      serviceAccountName: app
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: PART
        image: example.com/NAME:1.2.3
        args: [serve, --config=/etc/app/app.yaml]
        env: [{name: LOG, valueFrom: {configMapKeyRef: {name: app, key: LOG}}}, {name: MODE, value: fast}]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {httpGet: {path: /ready, port: http}}
        livenessProbe: {httpGet: {path: /live, port: http}, periodSeconds: 20}
        resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: config, mountPath: /etc/app}]
      volumes: [{name: config, configMap: {name: app}}]
`

// BenchmarkCheck runs every rule with the schemas loaded: on nodes that nothing has seen, and on those that a fleet shares.
func BenchmarkCheck(b *testing.B) {
	for _, size := range []int{150, 5000} {
		var services []string
		for i := range size / 10 {
			service := join(ordinaryService, strings.ReplaceAll(ordinaryDeployment, "PART", "web"), strings.ReplaceAll(ordinaryDeployment, "PART", "worker"))
			services = append(services, strings.ReplaceAll(service, "NAME", fmt.Sprint("team", i)))
		}
		input := scenario{manifests: join(services...)}.input(b)
		checker := new(check.Checker)
		require.Len(b, input.Objects, size)
		require.Empty(b, checker.Check(input).Findings)
		run := func(name string, next func() check.Input) {
			b.Run(fmt.Sprint(size, " ", name, " objects"), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					b.StopTimer()
					environment := next()
					b.StartTimer()
					checker.Check(environment)
				}
			})
		}
		run("fresh", func() check.Input { return sharedNodes{}.input(input) })
		run("shared", func() check.Input { return labelled(input) })
	}
}

// labelled gives each object a new root and new metadata, as the function Labels does.
func labelled(input check.Input) check.Input {
	input.Objects = slices.Clone(input.Objects)
	for i, o := range input.Objects {
		o = o.Clone()
		o.Root = o.Root.SetString("production", "metadata", "labels", "environment")
		o.Settle()
		input.Objects[i] = o
	}
	return input
}
