package kube

// #Labels is what identifies an application's pods, and all that a selector holds.
#Labels: {
	#app:                     string
	"app.kubernetes.io/name": #app
	...
}

// #Workload starts a Deployment, DaemonSet or StatefulSet: labels, a selector
// that matches them, Linux nodes, and an account named like the application.
#Workload: {
	#app: string

	let app = #app
	let identity = #Labels & {#app: app}

	metadata: {labels: identity, ...}
	spec: {
		selector: matchLabels: identity
		template: {
			metadata: {labels: identity, ...}
			spec: {
				serviceAccountName: *app | string
				nodeSelector: {"kubernetes.io/os": "linux", ...}
				...
			}
		}
		...
	}
	...
}

// #Service sends one port to the pods of a #Workload.
#Service: {
	#app:  string
	#port: int

	#target: string // the name of a container port

	let app = #app
	let identity = #Labels & {#app: app}

	metadata: {labels: identity, ...}
	spec: {
		selector: identity
		ports: [{name: #target, port: #port, targetPort: #target, ...}]
		...
	}
	...
}

// #Claim is a ReadWriteOnce PersistentVolumeClaim. The Deployment that mounts it
// needs the Recreate strategy, since two nodes cannot hold the volume at once.
#Claim: {
	#storage: #Storage

	spec: {
		accessModes: ["ReadWriteOnce"]
		resources: requests: storage: #storage.size
		if #storage.class != _|_ {
			storageClassName: #storage.class
		}
		...
	}
	...
}

// #Storage is the value that sizes a #Claim.
#Storage: {
	size: #Quantity

	// The cluster's default class when absent. It cannot change once the claim exists.
	class?: #Name
}
