package csi

import (
	"list"

	"sluice.dev/sluice/cue/kube"
)

// #BlockController is the controller of a driver for attachable volumes: the driver
// and its leader-elected sidecars in one Deployment, with an account and a budget.
// Nothing in it is privileged, so its account needs only {allow: "restricted"}.
#BlockController: C={
	name!:      string
	namespace!: string
	replicas!:  int
	nodeSelector: [string]: string

	// The driver's container. Its security context, probes and socket are added here.
	driver!: {name!: string, image!: string, ...}

	// By role, as in #Sidecar. The account gets the rules of these roles and no others.
	sidecars: [string]: {image!: string, args: [...string]}
	livenessProbeImage!: string
	patience:            #Patience

	// What this release of the sidecars needs beyond clusterRules.
	extraRules: [...kube.#Rule]

	// One user, since all of them open the driver's socket.
	let unprivileged = kube.#Restricted & {runAsUser: 1000, runAsGroup: 1000}
	let identity = kube.#Labels & {#app: C.name}
	let health = #DriverProbe & {#patience: C.patience}

	objects: kube.#Objects
	objects: (kube.#Account & {
		name:      C.name
		namespace: C.namespace
		rules: [kube.rules.leaderElection]
		clusterRules: list.Concat([for role, _ in C.sidecars {_rulesByRole[role]}, C.extraRules])
	}).objects

	objects: Deployment: (C.name): kube.#Workload & {
		#app: C.name
		spec: replicas: C.replicas
		spec: template: spec: {
			priorityClassName: "system-cluster-critical"
			nodeSelector: {for label, value in C.nodeSelector {(label): value}}
			tolerations: [{key: "CriticalAddonsOnly", operator: "Exists"}]
			topologySpreadConstraints: [{
				topologyKey:       "kubernetes.io/hostname"
				maxSkew:           1
				whenUnsatisfiable: "ScheduleAnyway"
				labelSelector: matchLabels: identity
			}]
			containers: [
				{
					C.driver
					ports: [{name: "healthz", containerPort: 9808}]
					livenessProbe:   health
					readinessProbe:  health
					securityContext: unprivileged
					volumeMounts: [socket.mount]
				},
				for role, sidecar in C.sidecars {
					#Sidecar & {#role: role, #args: sidecar.args, image: sidecar.image, securityContext: unprivileged}
				},
				#LivenessProbe & {#seconds: C.patience.answerSeconds, image: C.livenessProbeImage, securityContext: unprivileged},
			]
			volumes: [{name: socket.mount.name, emptyDir: {}}]
		}
	}

	if C.replicas > 1 {
		objects: PodDisruptionBudget: (C.name): spec: {maxUnavailable: 1, selector: matchLabels: identity}
	}
}

_rulesByRole: clusterRules

// #BlockClass is a StorageClass of zonal volumes that can grow.
#BlockClass: {
	#default: bool

	provisioner!:         string
	allowVolumeExpansion: true
	// The volume is made in the zone where its first pod lands.
	volumeBindingMode: "WaitForFirstConsumer"
	if #default {
		metadata: {annotations: "storageclass.kubernetes.io/is-default-class": "true", ...}
	}
	...
}
