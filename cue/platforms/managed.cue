package platforms

// A managed control plane has no Nodes, so these profiles have only workers.

// IBM Cloud on VPC infrastructure. Classic clusters have other storage classes.
_ibmCloud: {
	kubeletDir: "/var/data/kubelet"
	storageClasses: {
		"ibmc-vpc-block-10iops-tier": default: true
		"ibmc-vpc-block-5iops-tier": {}
		"ibmc-vpc-block-general-purpose": {}
	}
	existing: Namespace: "ibm-system": {}
}

profiles: iks: _ibmCloud & _calico & _metrics & {
	ingress: class: "public-iks-k8s-nginx"
	existing: IngressClass: "public-iks-k8s-nginx": {}
}

// Clusters created at 1.30 or later have no default class.
profiles: eks: {
	storageClasses: gp2: {}
	apis: {
		"crd.k8s.amazonaws.com/v1alpha1": true
		"networking.k8s.aws/v1alpha1":    true
		"vpcresources.k8s.aws/v1alpha1":  true
		"vpcresources.k8s.aws/v1beta1":   true
	}
}

// GKE's controller reads the annotation, not spec.ingressClassName.
profiles: gke: _metrics & _snapshots & {
	ingress: annotations: "kubernetes.io/ingress.class": "gce"
	storageClasses: {
		"standard-rwo": default: true
		"premium-rwo": {}
		standard: {}
	}
	apis: {"cloud.google.com/v1": true, "networking.gke.io/v1": true, "networking.gke.io/v1beta1": true}
}

profiles: aks: _metrics & _snapshots & {
	storageClasses: {
		default: default: true
		"managed-csi": {}
		"managed-csi-premium": {}
		"azurefile-csi": {}
		"azurefile-csi-premium": {}
	}
}
