package csi

import "sluice.dev/sluice/cue/kube"

let storage = ["storage.k8s.io"]
let snapshots = ["snapshot.storage.k8s.io"]

// What each sidecar needs in the whole cluster, by role. Secrets are left out:
// only a driver whose classes name some should be able to read them.
clusterRules: [string]: [...kube.#Rule]
clusterRules: {
	attacher: [
		{resources: ["persistentvolumes"], verbs: kube.verbs.patch},
		{apiGroups: storage, resources: ["csinodes"], verbs: kube.verbs.read},
		{apiGroups: storage, resources: ["volumeattachments"], verbs: kube.verbs.patch},
		{apiGroups: storage, resources: ["volumeattachments/status"], verbs: ["patch"]},
	]
	provisioner: [
		{resources: ["nodes"], verbs: kube.verbs.read},
		{resources: ["persistentvolumeclaims"], verbs: ["get", "list", "watch", "update"]},
		{resources: ["persistentvolumes"], verbs: ["get", "list", "watch", "create", "patch", "delete"]},
		{apiGroups: storage, resources: ["csinodes", "storageclasses", "volumeattachments"], verbs: kube.verbs.read},
		{apiGroups: snapshots, resources: ["volumesnapshotcontents", "volumesnapshots"], verbs: ["get", "list"]},
		kube.rules.events,
	]
	resizer: [
		{resources: ["persistentvolumeclaims", "pods"], verbs: kube.verbs.read},
		{resources: ["persistentvolumeclaims/status"], verbs: ["patch"]},
		{resources: ["persistentvolumes"], verbs: kube.verbs.patch},
		{apiGroups: storage, resources: ["volumeattributesclasses"], verbs: kube.verbs.read},
		kube.rules.events,
	]
	snapshotter: [
		{apiGroups: snapshots, resources: ["volumesnapshotclasses"], verbs: kube.verbs.read},
		{apiGroups: snapshots, resources: ["volumesnapshotcontents"], verbs: kube.verbs.update},
		{apiGroups: snapshots, resources: ["volumesnapshotcontents/status"], verbs: ["update", "patch"]},
		kube.rules.events,
	]
}
