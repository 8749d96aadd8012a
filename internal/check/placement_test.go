package check_test

// podsOf returns a workload named app in namespace shop. spec and pod are fields, each ending in a comma.
func podsOf(kind, spec, pod, container string) string {
	return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: app, namespace: shop}, spec: {" + spec +
		" selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}}, spec: {" + pod +
		" containers: [{name: app, image: app, " + container + "}]}}}}\n"
}

// podsApart is a pod's required anti-affinity.
func podsApart(topology, app, more string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + topology +
		", labelSelector: {matchExpressions: [{key: app, operator: In, values: [" + app + "]}]}, " + more + "}]}},"
}

func podsAutoscaler(least string) string {
	return "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: app, namespace: shop}, " +
		"spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}, maxReplicas: 9, minReplicas: " + least + "}}"
}

const (
	podsNode         = "kubernetes.io/hostname"
	podsThreeWorkers = "nodes: {worker: {count: 3}}"
	podsHostPort     = "ports: [{containerPort: 80, hostPort: 80}]"
)
