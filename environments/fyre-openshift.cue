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
		labels: {"kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": "", scale: "true"}
	}
}

// KServe's mesh and Knative. The administrator installs the two operators.
environment: "fyre-openshift": {
	cluster: apis: {
		"maistra.io/v1":                true
		"maistra.io/v2":                true
		"networking.istio.io/v1beta1":  true
		"operator.knative.dev/v1beta1": true
	}
	cluster: existing: {
		ConfigMap: "openshift-monitoring/cluster-monitoring-config": keys: ["config.yaml"]
		Secret: "istio-system/knative-serving-cert": keys: ["tls.crt", "tls.key"]
	}
	bundles: "kserve-prerequisites": {}
}

// The workers also mount an IBM Storage Scale filesystem.
environment: "fyre-openshift": {
	cluster: existing: {
		Secret: "ibm-spectrum-scale-csi-driver/scale-gui": keys: ["username", "password"]
		ConfigMap: "ibm-spectrum-scale-csi-driver/scale-gui-ca": keys: ["scale-gui-ca"]
	}
	bundles: "spectrum-scale-csi": values: {
		clusters: "7118073361626808055": {guiHosts: ["scale-gui.example.com"], secret: name: "scale-gui", caConfigMap: "scale-gui-ca"}
		storageClasses: "spectrum-scale": filesystem: "fs1"
	}
}
