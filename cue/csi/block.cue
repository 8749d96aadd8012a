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

	// What this release of the sidecars needs beyond clusterRules.
	extraRules: [...kube.#Rule]

	// One user, since all of them open the driver's socket.
	let unprivileged = kube.#Restricted & {runAsUser: 1000, runAsGroup: 1000}
	let identity = kube.#Labels & {#app: C.name}
	let health = {httpGet: {path: "/healthz", port: "healthz"}, initialDelaySeconds: 10, periodSeconds: 30, timeoutSeconds: 15}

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
					livenessProbe: {health, failureThreshold: 5}
					readinessProbe:  health
					securityContext: unprivileged
					volumeMounts: [socket.mount]
				},
				for role, sidecar in C.sidecars {
					#Sidecar & {#role: role, #args: sidecar.args, image: sidecar.image, securityContext: unprivileged}
				},
				#LivenessProbe & {image: C.livenessProbeImage, securityContext: unprivileged},
			]
			volumes: [{name: socket.mount.name, emptyDir: {}}]
		}
	}

	if C.replicas > 1 {
		objects: PodDisruptionBudget: (C.name): spec: {maxUnavailable: 1, selector: matchLabels: identity}
	}
}

_rulesByRole: clusterRules

// #ClusterFacts is what #Conflicts and #ServesSnapshots read. Embed it in a bundle's #cluster.
#ClusterFacts: {
	apis?: [string]: bool
	storageClasses?: [string]: default?: bool
	existing?: [string]: [string]: {...}
	...
}

// #ServesSnapshots says whether a snapshotter would find its API. Without it, it never syncs.
#ServesSnapshots: S={
	cluster!: #ClusterFacts
	served: len([if S.cluster.apis != _|_ for api, on in S.cluster.apis if on && api == "snapshot.storage.k8s.io/v1" {api}]) > 0
}

// #Conflicts words what keeps a driver and its classes off a cluster, the gravest first.
#Conflicts: C={
	cluster!: #ClusterFacts
	driver!:  string
	classes!: [...string]

	// Whether one of the classes is to be the default, and the value that turns this off.
	default!:    bool
	notDefault!: string

	let present = [if C.cluster.storageClasses != _|_ for name, class in C.cluster.storageClasses {
		{"name": name, isDefault: *class.default | false}
	}]

	reasons: [
		if C.cluster.existing != _|_ for kind, names in C.cluster.existing for name, _ in names
		if name == C.driver && (kind == "CSIDriver" || kind == "CSIDriver.storage.k8s.io") {
			"the cluster already runs the driver \(name), and two copies would fight over its volumes: leave this bundle out, or remove that copy first"
		},
		for class in present if list.Contains(C.classes, class.name) {
			"the cluster already has a StorageClass \(class.name), whose parameters cannot be changed: name the bundle's class differently, or take it out of cluster.storageClasses if it is the bundle's own"
		},
		for class in present if C.default && class.isDefault {
			"\(class.name) is already the cluster's default StorageClass, and a second would take over new claims: set the value \(C.notDefault)"
		},
	]
}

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
