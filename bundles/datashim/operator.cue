package datashim

import "sluice.dev/sluice/cue/kube"

objects: (kube.#Account & {
	name:      "dataset-operator"
	namespace: #instance.namespace
	clusterRules: [
		{apiGroups: ["datashim.io"], resources: ["datasets", "datasetsinternal"], verbs: kube.verbs.manage},
		{apiGroups: ["datashim.io"], resources: ["datasets/status", "datasetsinternal/status"], verbs: ["get", "update", "patch"]},
		{apiGroups: ["datashim.io"], resources: ["datasets/finalizers", "datasetsinternal/finalizers"], verbs: ["update"]},

		// What a Dataset becomes, in its own namespace.
		{resources: ["configmaps", "persistentvolumeclaims", "persistentvolumes", "secrets"], verbs: kube.verbs.manage},
		{apiGroups: ["batch"], resources: ["jobs"], verbs: kube.verbs.manage},
		{resources: ["pods"], verbs: kube.verbs.read},
		{apiGroups: ["storage.k8s.io"], resources: ["storageclasses"], verbs: kube.verbs.read},
		kube.rules.events,

		if _webhook.generated {
			apiGroups: ["admissionregistration.k8s.io"]
			resources: ["mutatingwebhookconfigurations"]
			resourceNames: [_webhook.name]
			verbs: ["get", "update", "patch"]
		},
	]
}).objects

_nonRoot: kube.#Restricted & {runAsUser: 65532}

objects: Deployment: "dataset-operator": kube.#Workload & {
	#app: "dataset-operator"
	spec: {
		// The operator runs without leader election, so two must never overlap.
		replicas: 1
		strategy: type: "Recreate"

		// The API server calls the webhook directly, from outside any mesh.
		template: metadata: annotations: "sidecar.istio.io/inject": "false"
	}
	spec: template: spec: {
		containers: [{
			name:  "dataset-operator"
			image: #values.images.operator
			command: ["/manager"]
			env: [
				{name: "OPERATOR_NAME", value: "dataset-operator"},
				kube.#FieldEnv & {name: "OPERATOR_NAMESPACE", #path: "metadata.namespace"},
				kube.#FieldEnv & {name: "POD_NAME", #path: "metadata.name"},
				// Empty means every namespace. Unset stops the operator.
				{name: "WATCH_NAMESPACE", value: ""},
			]
			ports: [{name: "webhook-api", containerPort: 9443}, {name: "health", containerPort: 8081}]
			livenessProbe: {httpGet: {path: "/healthz", port: "health"}, initialDelaySeconds: 15, periodSeconds: 20}
			readinessProbe: tcpSocket: port: "webhook-api"
			resources:       #values.operator.resources
			securityContext: _nonRoot
			volumeMounts: [{name: "certificate", mountPath: "/tmp/k8s-webhook-server/serving-certs", readOnly: true}]
		}]
		volumes: [{
			name: "certificate"
			secret: {
				secretName: _webhook.secret
				// The pod must be able to start in order to make its own certificate.
				if _webhook.generated {optional: true}
			}
		}]
	}
}
