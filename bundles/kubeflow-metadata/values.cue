// Package metadata installs Kubeflow's store of artifacts, executions and their
// lineage: a database, HTTP and gRPC servers, a gRPC-Web proxy and a UI.
package metadata

import "sluice.dev/sluice/cue/kube"

#instance: {name: string, namespace: *"kubeflow" | string}

#cluster: {
	domain?: string
	apis: [string]: bool
}

#values: {
	images: {
		// The servers cannot log in to 8.0.4 or later, whose password scheme differs.
		db:    *"docker.io/library/mysql:8.0.3" | string
		http:  *"gcr.io/kubeflow-images-public/metadata:v0.1.11" | string
		grpc:  *"gcr.io/tfx-oss-public/ml_metadata_store_server:0.15.1" | string
		envoy: *"gcr.io/ml-pipeline/envoy:metadata-grpc" | string
		ui:    *"gcr.io/kubeflow-images-public/metadata-frontend:v0.1.8" | string
	}

	db: {
		// The database that both servers use.
		name: *"metadb" | =~"^[A-Za-z0-9_]{1,64}$"

		// Holds password, which becomes root's when the volume is first used.
		secret: kube.#SecretRef & {name: *"metadata-db-secrets" | string}

		storage: kube.#Storage & {size: *"10Gi" | string}

		// true keeps the data in the pod, in place of a claim. It is lost with the pod.
		emptyDir: *false | bool

		resources: kube.#Resources & {
			requests: {cpu: *"100m" | string, memory: *"512Mi" | string}
			limits: memory: *"2Gi" | string
		}
	}

	http: resources:  _#Small
	grpc: resources:  _#Small
	envoy: resources: _#Small
	ui: resources:    _#Small

	// The UI and the servers behind it have no login, so the way in is opt-in.
	ingress: kube.#IngressValues & {enabled: *false | bool}

	application: {
		// Whether to describe the install in an Application object.
		enabled: *false | bool

		// Whether to render its CRD, on a cluster that does not serve it yet.
		// Only one instance in an environment can.
		installCRD: *true | bool
	}
}

_#Small: kube.#Resources & {
	requests: {cpu: *"20m" | string, memory: *"64Mi" | string}
	limits: memory: *"512Mi" | string
}

functions: [
	{kind: "ConfigChecksum"},
	{
		kind: "PodAdmission"
		spec: serviceAccounts: {
			"metadata-db": {allow: "baseline", root: true}
			for app, _ in _servers {(app): allow: "restricted"}
		}
	},
]

requires: apis: [
	if #values.db.secret.external != _|_ {"external-secrets.io/v1"},
	if #values.application.enabled {_applicationAPI},
]
