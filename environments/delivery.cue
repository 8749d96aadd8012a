package environments

// Where each environment is published, and who applies it. The hosts are
// examples: `sluice publish --local` writes to dist/ instead.

environment: kind: delivery: {
	git: url:    "https://git.example.com/platform/hydrated.git"
	sync: agent: "flux"
}

environment: aws: delivery: {
	oci: repository: "registry.example.com/manifests/aws"
	sync: {
		agent:     "flux"
		secretRef: "registry-login"

		// An example, whose private half was not kept. Put your cosign.pub here.
		publicKey: """
			-----BEGIN PUBLIC KEY-----
			MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEmRF5v5lzSb/LXIUu7DGZVXq0sTqn
			2+H9dmVGjLT1Eh85uLD0frA1RWMj19zMTsFehCar12A+hvOHvyba8TjIbw==
			-----END PUBLIC KEY-----
			"""
	}
}

environment: "fyre-openshift": delivery: {
	git: {url: "git@git.example.com:platform/clusters.git", branch: "main", path: "clusters/fyre"}
	sync: {agent: "argocd", namespace: "openshift-gitops"}
}

environment: "rke2-openstack": delivery: {
	oci: {repository: "registry.example.com/manifests/rke2-openstack", tag: "stable"}
	sync: agent: "argocd"
}
