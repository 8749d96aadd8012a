package kube

// #SecretRef is the value by which an environment says where a credential is.
// It never holds the credential.
#SecretRef: {
	name: #Name

	// Have the External Secrets Operator make the Secret. When this is absent, the
	// Secret must be among the cluster's existing objects.
	external?: {
		store!:    #Name
		storeKind: *"ClusterSecretStore" | "SecretStore"

		// The entry in the store. It has one property for each key of the Secret.
		key!: string
	}
}

// #Secret makes sure that a Secret will be there: it either requires the Secret
// or renders an ExternalSecret for it. Use both outputs.
#Secret: S={
	ref!:       #SecretRef
	namespace!: string
	keys!: [string, ...string]

	objects: #Objects
	requires: {...}

	if S.ref.external == _|_ {
		requires: existing: {
			Secret: {"\(S.namespace)/\(S.ref.name)": keys: S.keys, ...}
			...
		}
	}
	if S.ref.external != _|_ {
		objects: ExternalSecret: (S.ref.name): {
			apiVersion: "external-secrets.io/v1"
			metadata: {namespace: S.namespace, ...}
			spec: {
				secretStoreRef: {kind: S.ref.external.storeKind, name: S.ref.external.store}
				target: name: S.ref.name
				data: [for k in S.keys {secretKey: k, remoteRef: {key: S.ref.external.key, property: k}}]
				...
			}
			...
		}
	}
}
