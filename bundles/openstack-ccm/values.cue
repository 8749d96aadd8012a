// Package ccm installs OpenStack's cloud controller manager, which initialises
// nodes and gives Services their load balancers.
package ccm

import (
	"sluice.dev/sluice/cue/kube"
	"sluice.dev/sluice/cue/openstack"
)

#instance: {name: string, namespace: *"kube-system" | string}

#cluster: kubernetes: string

#values: {
	// Unique in the OpenStack project: clusters of one name take over each other's load balancers.
	clusterName: *"kubernetes" | openstack.#ClusterName

	// Holds cloud.conf. It cannot be an ExternalSecret, whose operator waits for this manager.
	secret: name: *"cloud-config" | kube.#Name

	// Whether the Secret also holds ca.crt, which appears as /etc/config/ca.crt.
	privateCA: *false | bool

	// The release of the cluster's own minor when absent.
	image?: string

	// Whether Services of type LoadBalancer get one from Octavia.
	loadBalancers: *true | bool

	// Where it runs, in place of the control plane.
	nodeSelector?: [string]: string

	resources: kube.#Resources & {
		requests: {cpu: *"100m" | string, memory: *"128Mi" | string}
		limits: memory: *"512Mi" | string
	}
}

_release: openstack.#Release & {kubernetes: #cluster.kubernetes}

if #values.image == _|_ && !_release.known {
	_refused: error("no release of the manager is known for Kubernetes \(#cluster.kubernetes): set the value image")
}

_config: openstack.#Config & {
	secret: name: #values.secret.name
	namespace: #instance.namespace
	privateCA: #values.privateCA
}

requires: _config.requires

functions: [
	_config.function,
	// For the host's network.
	{kind: "PodAdmission", spec: serviceAccounts: (_name): allow: "privileged"},
]
