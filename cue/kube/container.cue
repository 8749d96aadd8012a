package kube

// #Restricted is a container's securityContext that meets the restricted Pod
// Security level. Add runAsUser unless the image's USER is a number other than 0.
#Restricted: {
	allowPrivilegeEscalation: false
	capabilities: {drop: ["ALL"], ...}
	readOnlyRootFilesystem: *true | bool
	runAsNonRoot:           true
	seccompProfile: type: "RuntimeDefault"
	...
}

// #Root is a container's securityContext for an image that must start as root.
// It sets no seccomp profile and adds no capability, because OpenShift's anyuid
// refuses both. Give its account {allow: "baseline", root: true} in PodAdmission.
#Root: {
	allowPrivilegeEscalation: false
	capabilities: drop: *["NET_RAW"] | [...string]
	...
}

// #Privileged is a container's securityContext with every right on the node.
// Give its account {allow: "privileged"} in PodAdmission.
#Privileged: {
	privileged: true
	// Said outright, so that an admission default cannot pick another user.
	runAsUser: 0
	...
}

// #FieldEnv is an environment variable that holds a field of the pod.
#FieldEnv: {
	#path: string // such as "spec.nodeName"

	name!: string
	valueFrom: fieldRef: fieldPath: #path
}

// #SecretEnv is an environment variable that holds one key of a Secret.
#SecretEnv: {
	#secret: string
	#key:    string

	name!: string
	valueFrom: secretKeyRef: {name: #secret, key: #key, optional?: bool}
}
