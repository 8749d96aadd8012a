package metadata

_applicationAPI: "app.k8s.io/v1beta1"

let alreadyServed = *#cluster.apis[_applicationAPI] | false
let text = {type: "string"}
let open = {type: "object", "x-kubernetes-preserve-unknown-fields": true}

objects: {
	if #values.application.enabled {
		Application: "kubeflow-metadata": {
			apiVersion: _applicationAPI
			metadata: namespace: #instance.namespace
			spec: {
				// The labels that the objects have anyway, so turning this on or off changes nothing else.
				selector: matchExpressions: [{
					key:      "app.kubernetes.io/name"
					operator: "In"
					values: ["metadata-db", for app, _ in _servers {app}]
				}]
				componentKinds: [{group: "apps", kind: "Deployment"}, {group: "", kind: "Service"}]
				descriptor: {type: "kubeflow-metadata", description: "Records artifacts, executions and their lineage."}
			}
		}
	}

	if #values.application.enabled && #values.application.installCRD && !alreadyServed {
		CustomResourceDefinition: "applications.app.k8s.io": {
			// The API server refuses a CRD below k8s.io that does not say this.
			metadata: annotations: "api-approved.kubernetes.io": "unapproved, a schema for the SIG Apps Application kind"
			spec: {
				group: "app.k8s.io"
				scope: "Namespaced"
				names: {kind: "Application", plural: "applications", singular: "application"}
				versions: [{
					name:    "v1beta1"
					served:  true
					storage: true
					subresources: status: {}
					schema: openAPIV3Schema: {
						type: "object"
						properties: status: open
						properties: spec: {
							type: "object"
							properties: {
								addOwnerRef: type: "boolean"
								assemblyPhase: text
								componentKinds: {type: "array", items: {type: "object", properties: {group: text, kind: text}}}
								descriptor: open
								info: {type: "array", items: open}
								selector: open
							}
						}
					}
				}]
			}
		}
	}
}
