package datashim

let text = {type: "string"}
let textMap = {type: "object", additionalProperties: text}

let datasetSpec = {
	type: "object"
	properties: {
		local: textMap & {
			description: "Where the data is. The key type is COS, NFS, HOST or H3. COS takes endpoint, bucket, region, readonly, provision and secret-name."
		}
		remote: textMap & {description: "An entry in a catalogue. The key type is CatalogEntry."}
		type: text & {description: "ARCHIVE downloads url into a bucket."}
		url: text & {description: "The archive's address."}
		format: text & {description: "The archive's media type."}
		extract: text & {description: "Whether to unpack the archive: true or false."}
	}
}

let progress = {
	type: "object"
	properties: {
		status: text & {description: "Initializing, Pending, OK, Disabled or Failed."}
		info: text & {description: "The reason for the status."}
	}
}

let pairs = {
	type: "array"
	items: {type: "object", properties: {key: text, value: text}}
}

let resources = {
	datasets: {
		kind:        "Dataset"
		description: "Data that pods mount by name."
		status: {caching: progress, provision: progress}
	}
	datasetsinternal: {
		kind:        "DatasetInternal"
		description: "The operator's own record of a Dataset, which a cache may redirect."
		status: caching: {
			type: "object"
			properties: placements: {type: "object", properties: {gateways: pairs, datalocations: pairs}}
		}
	}
}

objects: CustomResourceDefinition: {
	for name, resource in resources {
		"\(name).datashim.io": spec: {
			group: "datashim.io"
			names: {kind: resource.kind, listKind: "\(resource.kind)List", plural: name}
			scope: "Namespaced"
			versions: [{
				name:    "v1alpha1"
				served:  true
				storage: true
				subresources: status: {}
				schema: openAPIV3Schema: {
					description: resource.description
					type:        "object"
					properties: {
						apiVersion: text
						kind:       text
						metadata: type: "object"
						spec: datasetSpec
						status: {type: "object", properties: resource.status}
					}
				}
			}]
		}
	}
}
