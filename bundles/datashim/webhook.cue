package datashim

import "sluice.dev/sluice/cue/kube"

// However the certificate is issued, neither its Secret nor the webhook's
// caBundle is rendered. A GitOps agent owns neither, so it has nothing to undo.
_webhook: {
	name:      "dlf-mutating-webhook-cfg"
	service:   "webhook-server"
	host:      "\(service).\(#instance.namespace).svc"
	generated: #values.webhook.certificate == "generated"

	// One Secret for each issuer: they use different keys, and neither adopts the other's.
	secret: "dataset-operator-\(#values.webhook.certificate)-tls"
}

objects: Service: (_webhook.service): kube.#Service & {#app: "dataset-operator", #port: 443, #target: "webhook-api"}

objects: MutatingWebhookConfiguration: (_webhook.name): webhooks: [{
	name: "mpod.datashim.io"
	clientConfig: service: {name: _webhook.service, namespace: #instance.namespace, port: 443, path: "/mutate-v1-pod"}
	rules: [{operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"]}]
	namespaceSelector: matchLabels: "monitor-pods-datasets": "enabled"

	// Labelling Datashim's own namespace must not stop the operator from starting.
	objectSelector: matchExpressions: [{key: "app.kubernetes.io/name", operator: "NotIn", values: ["dataset-operator"]}]

	// A pod that started without its data would do more harm than one that waits.
	failurePolicy:      "Fail"
	reinvocationPolicy: "IfNeeded"
	sideEffects:        "None"
	admissionReviewVersions: ["v1"]
}]

let certgen = {
	image: #values.images.certgen
	env: [kube.#FieldEnv & {name: "POD_NAMESPACE", #path: "metadata.namespace"}]
	resources: {requests: {cpu: "10m", memory: "20Mi"}, limits: memory: "128Mi"}
	securityContext: _nonRoot
}

// Init containers, not a Job: a Job cannot be updated in place, and these run
// again at every start. The first does nothing once the Secret exists.
objects: {
	if _webhook.generated {
		Deployment: "dataset-operator": spec: template: spec: initContainers: [
			certgen & {
				name: "create-certificate"
				args: [
					"create",
					"--namespace=$(POD_NAMESPACE)",
					"--secret-name=\(_webhook.secret)",
					"--host=\(_webhook.service).$(POD_NAMESPACE).svc",
					"--cert-name=tls.crt",
					"--key-name=tls.key",
				]
			},
			certgen & {
				name: "publish-ca"
				args: [
					"patch",
					"--namespace=$(POD_NAMESPACE)",
					"--secret-name=\(_webhook.secret)",
					"--webhook-name=\(_webhook.name)",
					"--patch-mutating=true",
					"--patch-validating=false",
				]
			},
		]
	}
}

objects: {
	if !_webhook.generated {
		Issuer: "dataset-operator": {
			apiVersion: "cert-manager.io/v1"
			metadata: namespace: #instance.namespace
			spec: selfSigned: {}
		}
		Certificate: "dataset-operator": {
			apiVersion: "cert-manager.io/v1"
			metadata: namespace: #instance.namespace
			spec: {
				secretName: _webhook.secret
				dnsNames: [_webhook.host]
				issuerRef: {kind: "Issuer", name: "dataset-operator"}
			}
		}
		MutatingWebhookConfiguration: (_webhook.name): metadata: annotations: {
			"cert-manager.io/inject-ca-from": "\(#instance.namespace)/dataset-operator"
		}
	}
}
