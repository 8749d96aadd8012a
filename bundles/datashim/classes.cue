package datashim

import "sluice.dev/sluice/cue/kube"

// A class whose volumes are the bucket that one Secret describes.
_#BucketClass: {
	#secret: {name: string, namespace: string}

	provisioner: _driverName
	parameters: {
		mounter: "goofys"
		for operation in ["provisioner", "controller-publish", "node-stage", "node-publish"] {
			"csi.storage.k8s.io/\(operation)-secret-name":      #secret.name
			"csi.storage.k8s.io/\(operation)-secret-namespace": #secret.namespace
		}
	}
	...
}

// The operator asks for this class by name, and gives each claim a Secret of the
// same name. The provisioner expands the two placeholders.
objects: StorageClass: "csi-s3": _#BucketClass & {
	#secret: {name: "${pvc.name}", namespace: "${pvc.namespace}"}
}

let pipelines = #values.pipelines
let bucket = kube.#Secret & {
	ref:       pipelines.secret
	namespace: pipelines.namespace
	keys: ["accessKeyID", "secretAccessKey", "endpoint", "bucket"]
}

objects: {
	if pipelines.enabled {
		bucket.objects
		StorageClass: "kfp-csi-s3": _#BucketClass & {
			#secret: {name: pipelines.secret.name, namespace: pipelines.namespace}
		}
	}
}

requires: {if pipelines.enabled {bucket.requires}}
