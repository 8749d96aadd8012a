package environments

// OpenShift 4.20 on Fyre virtual machines. Fyre has no storage, so Rook provides it.
environment: "fyre-openshift": cluster: {
	platform:   "openshift"
	kubernetes: "1.33"
	domain:     "apps.ml.example.com"
	storageClasses: {
		"rook-ceph-block": default: true
		"rook-cephfs": default:     false
	}
	nodes: worker: {
		count: 3
		labels: {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": ""}
	}
}
