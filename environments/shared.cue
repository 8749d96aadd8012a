// Package environments says what each cluster is like and what runs on it.
package environments

// Every environment runs the same machine learning platform.
environment: [string]: {
	// Each cluster's administrator creates these. The bundles' READMEs say how.
	cluster: existing: Secret: {
		"kubeflow/kfp-csi-secret": keys: ["accessKeyID", "secretAccessKey", "endpoint", "bucket"]
		"kubeflow/metadata-db-secrets": keys: ["password"]
		"kubeflow/mlpipeline-minio-artifact": keys: ["accesskey", "secretkey"]
		"kubeflow/mlx-admin": keys: ["session", "admin.json"]
	}

	bundles: {
		datashim: {
			namespace: "dlf"
			values: pipelines: enabled: true
		}
		"kubeflow-metadata": namespace: "kubeflow"
		mlx: {
			namespace: "kubeflow"

			// Open, so that an environment can go on with its storage driver.
			after: ["datashim", ...]

			// The S3 driver mounts the pipelines' bucket from this MinIO.
			values: minio: clientNamespaces: [datashim.namespace]
		}
	}
}
