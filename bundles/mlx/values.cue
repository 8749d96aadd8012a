// Package mlx installs the Machine Learning eXchange, a catalog of models,
// datasets, notebooks and pipelines, with its database and object store.
package mlx

import "sluice.dev/sluice/cue/kube"

#instance: {name: string, namespace: *"kubeflow" | string}

#cluster: domain?: string

#values: {
	images: {
		// No release tag is known for MLX's own two images.
		api: *"docker.io/mlexchange/mlx-api:nightly-main" | string
		ui:  *"docker.io/mlexchange/mlx-ui:nightly-origin-main" | string

		mysql: *"gcr.io/ml-pipeline/mysql:5.7" | string
		minio: *"gcr.io/ml-pipeline/minio:RELEASE.2019-08-14T20-37-41Z-license-compliance" | string
	}

	api: resources: kube.#Resources & {
		requests: {cpu: *"100m" | string, memory: *"256Mi" | string}
		limits: memory: *"1Gi" | string
	}

	ui: {
		// The name in the page header.
		brand: *"Machine Learning eXchange" | string

		// Whether the UI offers to run and to upload assets.
		run:    *true | bool
		upload: *true | bool

		// Holds session, which signs cookies, and admin.json, which lists the users.
		secret: kube.#SecretRef & {name: *"mlx-admin" | string}

		// The image compiles the site each time it starts, hence the limit.
		resources: kube.#Resources & {
			requests: {cpu: *"100m" | string, memory: *"512Mi" | string}
			limits: memory: *"3Gi" | string
		}
	}

	mysql: {
		storage: kube.#Storage & {size: *"20Gi" | string}
		resources: kube.#Resources & {
			requests: {cpu: *"100m" | string, memory: *"800Mi" | string}
			limits: memory: *"2Gi" | string
		}
	}

	minio: {
		// Holds accesskey and secretkey.
		secret: kube.#SecretRef & {name: *"mlpipeline-minio-artifact" | string}

		// Other namespaces whose pods may connect, such as that of an S3 driver.
		clientNamespaces: [...kube.#Name]

		storage: kube.#Storage & {size: *"20Gi" | string}
		resources: kube.#Resources & {
			requests: {cpu: *"20m" | string, memory: *"100Mi" | string}
			limits: memory: *"1Gi" | string
		}
	}

	// With neither a host nor a domain there is no Ingress.
	ingress: kube.#IngressValues & {enabled: *true | bool}
}

functions: [{
	kind: "PodAdmission"
	spec: serviceAccounts: {
		"mlx-ui": allow: "restricted"
		"mlx-api": {allow: "baseline", root: true}
		mysql: {allow: "baseline", root: true}
		minio: {allow: "baseline", root: true}
	}
}]

requires: apis: [
	if #values.ui.secret.external != _|_ || #values.minio.secret.external != _|_ {"external-secrets.io/v1"},
]
