package environments

// A laptop: a control plane and a worker, with cloud-provider-kind serving Ingress.
environment: kind: cluster: {
	platform:   "kind"
	kubernetes: "1.34"
	domain:     "kind.example.com"
	ingress: class: "cloud-provider-kind"
	existing: IngressClass: "cloud-provider-kind": {}
}
