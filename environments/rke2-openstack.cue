package environments

// RKE2 on OpenStack, with Cinder volumes and the bundled ingress-nginx.
environment: "rke2-openstack": cluster: {
	platform:   "rke2"
	kubernetes: "1.33"
	domain:     "openstack.example.com"
	storageClasses: {
		"csi-cinder-sc-delete": default: true
		"csi-cinder-sc-retain": default: false
	}
	ingress: class: "nginx"
}
