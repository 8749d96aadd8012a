// Package csi holds the parts that every CSI driver's install repeats: the
// controller's sidecars with their RBAC rules, and the node plugin.
//
// Every container finds the driver at /csi/csi.sock, in the volume "socket-dir".
// Host paths start with /var/lib/kubelet, which the KubeletDir function moves to
// wherever the cluster keeps it.
package csi

import (
	"list"

	"sluice.dev/sluice/cue/kube"
)

// Where a container finds the driver.
socket: {
	path: "/csi/csi.sock"
	mount: {name: "socket-dir", mountPath: "/csi"}
}

// #HostSocket is the volume that holds the node plugin's socket. A controller
// with no driver of its own mounts it, and must run where the node plugin does.
#HostSocket: {
	#directory: string // under the kubelet's plugins folder

	name: socket.mount.name
	hostPath: {path: "/var/lib/kubelet/plugins/\(#directory)", type: "DirectoryOrCreate"}
}

// #Sidecar is a leader-elected controller container. Its account needs
// kube.rules.leaderElection, and its entry in clusterRules.
#Sidecar: {
	#role: string // "attacher", "provisioner", "resizer" or "snapshotter"
	#args: [...string]

	// The health port. Each role has its own, so that all four fit in one pod.
	#port: *_healthPorts[#role] | int

	name:   *"csi-\(#role)" | string
	image!: string
	args: list.Concat([["--csi-address=\(socket.path)", "--leader-election", "--http-endpoint=:\(#port)"], #args])
	ports: [{name: #role, containerPort: #port}]
	livenessProbe: {
		httpGet: {path: "/healthz/leader-election", port: #role}
		initialDelaySeconds: 30
		periodSeconds:       20
		timeoutSeconds:      10
		...
	}
	resources: kube.#Resources & {
		requests: {cpu: *"10m" | string, memory: *"40Mi" | string}
		limits: memory: *"256Mi" | string
	}
	volumeMounts: [socket.mount]
	...
}

_healthPorts: {attacher: 8080, provisioner: 8081, snapshotter: 8082, resizer: 8083}
