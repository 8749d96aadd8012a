package mlx

import "sluice.dev/sluice/cue/kube"

_minioPort: 9000

let access = kube.#Secret & {ref: #values.minio.secret, namespace: #instance.namespace, keys: ["accesskey", "secretkey"]}

objects:  access.objects
requires: access.requires

objects: ServiceAccount: minio: automountServiceAccountToken: false

objects: PersistentVolumeClaim: "minio-pvc": kube.#Claim & {#storage: #values.minio.storage}

objects: Service: "minio-service": kube.#Service & {#app: "minio", #port: _minioPort, #target: "http"}

objects: Deployment: minio: kube.#Workload & {
	#app: "minio"
	spec: {replicas: 1, strategy: type: "Recreate"}
	spec: template: spec: {
		containers: [{
			name:  "minio"
			image: #values.images.minio
			args: ["server", "/data"]
			env: [
				kube.#SecretEnv & {name: "MINIO_ACCESS_KEY", #secret: #values.minio.secret.name, #key: "accesskey"},
				kube.#SecretEnv & {name: "MINIO_SECRET_KEY", #secret: #values.minio.secret.name, #key: "secretkey"},
			]
			ports: [{name: "http", containerPort: _minioPort}]
			livenessProbe: {httpGet: {path: "/minio/health/live", port: "http"}, initialDelaySeconds: 30, periodSeconds: 30, timeoutSeconds: 5}
			readinessProbe: tcpSocket: port: "http"
			resources:       #values.minio.resources
			securityContext: kube.#Root

			// In a subfolder, or lost+found would pass for a bucket.
			volumeMounts: [{name: "data", mountPath: "/data", subPath: "minio"}]
		}]
		volumes: [{name: "data", persistentVolumeClaim: claimName: "minio-pvc"}]
	}
}

// The API has its keys built in, so anyone can look them up.
objects: NetworkPolicy: minio: spec: {
	podSelector: matchLabels: kube.#Labels & {#app: "minio"}
	policyTypes: ["Ingress"]
	ingress: [{
		from: [
			{podSelector: {}},
			for namespace in #values.minio.clientNamespaces {
				namespaceSelector: matchLabels: "kubernetes.io/metadata.name": namespace
			},
		]
		ports: [{port: _minioPort}]
	}]
}
