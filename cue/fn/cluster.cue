package fn

// #Expose gives each Ingress that has no class the cluster's way in. A render
// runs it unasked, with cluster.ingress.
#Expose: {
	_#Envelope
	kind: "Expose"
	spec?: {
		kind?:  "Ingress" | "Route"
		class?: string
		annotations?: [string]: string
	}
}

// #PodAdmission grants service accounts the least SCC or Pod Security level
// that admits their pods.
#PodAdmission: {
	_#Envelope
	kind: "PodAdmission"
	spec!: {
		// By NAME, for an account of the bundle that lists this, or NAMESPACE/NAME.
		serviceAccounts!: [string]: {
			// The most that the account's pods may ask for.
			allow!: _#Level

			// true says that the image must start as root.
			root?: bool
		}

		// Under kustomize only: the cluster's default level, and whether it has SCCs.
		podSecurity?: _#Level
		scc?:         bool
	}
}

_#Level: "restricted" | "baseline" | "privileged"
