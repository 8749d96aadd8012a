package kserve

import "list"

// The label of the ingress gateway's pods, which every Gateway selects.
_gatewayPods: knative: "ingressgateway"

objects: {
	if _managed {
		// Rendered here, and not as the instance's, so that they too are kept on a hand-over.
		for name in [_meshNamespace, _servingNamespace] if !list.Contains(_foreign.Namespace, name) {
			Namespace: (name): {}
		}

		ServiceMeshControlPlane: (#values.mesh.name): {
			apiVersion: "maistra.io/v2"
			metadata: namespace: _meshNamespace
			spec: {
				addons: {
					grafana: enabled: false
					kiali: {name: "kiali", enabled: false}
					prometheus: enabled: false
				}
				tracing: type: "None"
				gateways: {
					ingress: service: metadata: labels: _gatewayPods

					// Knative makes a Route for each service itself.
					openshiftRoute: enabled: false
				}
				security: {
					dataPlane: mtls: true
					identity: type:  "ThirdParty"
				}

				// Metrics, and Knative's drain hook.
				proxy: networking: trafficControl: inbound: excludedPorts: [8444, 8022]
				techPreview: meshConfig: defaultConfig: terminationDrainDuration: "35s"
			}
		}

		// One object for each namespace. A member roll is a single list, which its writers overwrite.
		for member, _ in _members {
			ServiceMeshMember: (member): {
				apiVersion: "maistra.io/v1"
				metadata: {name: "default", namespace: member}
				spec: controlPlaneRef: {name: #values.mesh.name, namespace: _meshNamespace}
			}
		}
	}
}

requires: {
	if _managed for member, _ in _members if member != _servingNamespace {
		existing: Namespace: (member): {}
	}
}
