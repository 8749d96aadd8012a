package mlx

import "sluice.dev/sluice/cue/kube"

// The API asks no one to log in, so its rights stop at its own namespace.
objects: (kube.#Account & {
	name:      "mlx-api"
	namespace: #instance.namespace
	rules: [
		{
			resources: ["configmaps", "events", "limitranges", "persistentvolumeclaims", "pods", "secrets", "serviceaccounts"]
			verbs: kube.verbs.manage
		},
		{resources: ["pods/log"], verbs: ["get"]},
		{apiGroups: ["serving.kubeflow.org"], resources: ["inferenceservices"], verbs: kube.verbs.manage},
		{apiGroups: ["serving.kserve.io"], resources: ["inferenceservices", "predictors"], verbs: kube.verbs.manage},
		{apiGroups: ["serving.knative.dev"], resources: ["configurations", "revisions", "services"], verbs: kube.verbs.manage},
	]
}).objects

_apiPath: "/apis/v1alpha1"

objects: Service: "mlx-api": kube.#Service & {#app: "mlx-api", #port: 80, #target: "http"}

objects: Deployment: "mlx-api": kube.#Workload & {
	#app: "mlx-api"
	spec: replicas: 1
	spec: template: spec: containers: [{
		name:  "mlx-api"
		image: #values.images.api
		env: [
			kube.#FieldEnv & {name: "POD_NAMESPACE", #path: "metadata.namespace"},
			{name: "MYSQL_SERVICE_HOST", value: "mysql"},
			{name: "MYSQL_SERVICE_PORT", value: "\(_mysqlPort)"},
			{name: "MINIO_SERVICE_SERVICE_HOST", value: "minio-service"},
			{name: "MINIO_SERVICE_SERVICE_PORT", value: "\(_minioPort)"},
		]
		ports: [{name: "http", containerPort: 8080}]
		startupProbe: {tcpSocket: port: "http", periodSeconds: 5, failureThreshold: 36}
		livenessProbe: {tcpSocket: port: "http", periodSeconds: 30}

		// Only readiness asks about the stores: restarting the API would not bring them back.
		readinessProbe: {
			httpGet: {path: "\(_apiPath)/health_check?check_database=true&check_object_store=true", port: "http"}
			periodSeconds:  20
			timeoutSeconds: 10
		}
		resources: #values.api.resources
		securityContext: kube.#Root & {capabilities: drop: ["ALL"]}
	}]
}
