package fn

// #HighAvailability turns CSI sidecar workloads into one replicated, leader-elected Deployment.
#HighAvailability: {
	_#Envelope
	kind: "HighAvailability"
	spec!: {
		// Of the Deployment and its service account.
		name!: string

		// The StatefulSets or Deployments that it replaces.
		targets!: [...#Target]

		// Defaults to 2. Each needs a node of its own.
		replicas?: int & >=1

		// Added to the targets' own.
		nodeSelector?: [string]: string
	}
}
