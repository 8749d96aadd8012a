package csi

import (
	"list"

	"sluice.dev/sluice/cue/kube"
)

let small = {requests: {cpu: "10m", memory: "20Mi"}, limits: memory: "128Mi"}

// #Registrar is the container that tells the kubelet where the driver's socket is.
// It needs the volume "registration-dir".
#Registrar: {
	#directory: string // under the kubelet's plugins folder
	#port:      *9809 | int

	name:   "node-driver-registrar"
	image!: string
	args: [
		"--csi-address=\(socket.path)",
		"--kubelet-registration-path=/var/lib/kubelet/plugins/\(#directory)/csi.sock",
		"--http-endpoint=:\(#port)",
	]
	ports: [{name: "registrar", containerPort: #port}]
	livenessProbe: {
		httpGet: {path: "/healthz", port: "registrar"}
		initialDelaySeconds: 30
		periodSeconds:       60
		timeoutSeconds:      15
	}
	resources: small
	// Under SELinux only a privileged container may use a privileged one's socket.
	securityContext: kube.#Privileged & {readOnlyRootFilesystem: true}
	volumeMounts: [socket.mount, {name: "registration-dir", mountPath: "/registration"}]
	...
}

// #LivenessProbe is the container that answers GET /healthz for the driver.
#LivenessProbe: {
	#port: *9808 | int

	// How long the driver may take to answer. Unset, the program allows one second.
	#seconds: int

	name:   "liveness-probe"
	image!: string
	args: ["--csi-address=\(socket.path)", "--http-endpoint=:\(#port)", "--probe-timeout=\(#seconds)s"]
	resources: small
	volumeMounts: [socket.mount]
	...
}

// #Patience says how long a driver may be slow or unwell before it is restarted.
#Patience: {
	answerSeconds: *10 | int & >0
	periodSeconds: *30 | int & >0
	failures:      *5 | int & >0
}

// #DriverProbe is the driver's probe, which #LivenessProbe answers.
#DriverProbe: {
	#patience: #Patience

	httpGet: {path: "/healthz", port: "healthz"}
	initialDelaySeconds: 10
	periodSeconds:       #patience.periodSeconds
	timeoutSeconds:      #patience.answerSeconds + 5
	failureThreshold:    #patience.failures
}

// #NodePlugin is the DaemonSet that runs a driver on every node, tainted or not,
// with its registrar and liveness probe. Its account needs {allow: "privileged"}.
#NodePlugin: {
	#app: string

	// The socket's folder under the kubelet's plugins folder.
	#directory: string
	#images: {registrar!: string, livenessProbe!: string}

	// The driver's container. Its security context, probe and mounts are added here.
	#driver: {name!: string, image!: string, ...}

	// What the driver mounts from the kubelet's folder, at the same path. Enough
	// for one that only publishes; one that stages needs all of /var/lib/kubelet.
	#kubeletPath: *"/var/lib/kubelet/pods" | string

	// Further volumes of the pod, and mounts of the driver.
	#volumes: [...{...}]
	#volumeMounts: [...{...}]

	// Change these when two plugins share the host's network.
	#ports: {driver: *9808 | int, registrar: *9809 | int}

	// A restart interrupts every mount on the node.
	#patience: #Patience

	let directory = #directory
	let patience = #patience
	let plugin = {
		#driver
		ports: [{name: "healthz", containerPort: #ports.driver}]
		livenessProbe: #DriverProbe & {#patience: patience}
		securityContext: kube.#Privileged
		volumeMounts: list.Concat([[
			socket.mount,
			{name: "kubelet-dir", mountPath: #kubeletPath, mountPropagation: "Bidirectional"},
			{name: "device-dir", mountPath: "/dev"},
		], #volumeMounts])
	}

	kube.#Workload
	spec: {
		template: {
			spec: {
				priorityClassName: "system-node-critical"
				tolerations: [{operator: "Exists"}]
				containers: [
					plugin,
					#Registrar & {#directory: directory, #port: #ports.registrar, image: #images.registrar},
					#LivenessProbe & {
						#port:    #ports.driver
						#seconds: patience.answerSeconds
						image:    #images.livenessProbe
						securityContext: kube.#Privileged & {readOnlyRootFilesystem: true}
					},
				]
				volumes: list.Concat([[
					#HostSocket & {#directory: directory},
					// These must exist already: creating them would hide a wrong kubelet folder.
					{name: "registration-dir", hostPath: {path: "/var/lib/kubelet/plugins_registry", type: "Directory"}},
					{name: "kubelet-dir", hostPath: {path: #kubeletPath, type: "Directory"}},
					{name: "device-dir", hostPath: {path: "/dev", type: "Directory"}},
				], #volumes])
				...
			}
			...
		}
		...
	}
}
