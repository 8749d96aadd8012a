package ccm

import (
	"strings"

	"sluice.dev/sluice/cue/kube"
	"sluice.dev/sluice/cue/openstack"
)

_name: "openstack-cloud-controller-manager"

objects: (kube.#Account & {
	name:      _name
	namespace: #instance.namespace
	rules: [kube.rules.leaderElection]
	clusterRules: [
		{resources: ["nodes"], verbs: ["get", "list", "watch", "update", "patch", "delete"]},
		{resources: ["nodes/status"], verbs: ["patch"]},
		{resources: ["events"], verbs: ["create", "update", "patch"]},
		if #values.loadBalancers {{resources: ["services"], verbs: kube.verbs.update}},
		if #values.loadBalancers {{resources: ["services/status"], verbs: ["patch"]}},
	]
}).objects

// Its HTTPS server reads the cluster's client CA at start.
objects: RoleBinding: "authentication-reader": {
	metadata: {name: "\(#instance.namespace):\(_name):authentication-reader", namespace: "kube-system"}
	roleRef: {apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "extension-apiserver-authentication-reader"}
	subjects: [{kind: "ServiceAccount", name: _name, namespace: #instance.namespace}]
}

let controllers = ["cloud-node", "cloud-node-lifecycle", if #values.loadBalancers {"service"}]

objects: DaemonSet: (_name): kube.#Workload & {
	#app: _name
	spec: template: spec: {
		priorityClassName: "system-cluster-critical"

		// The pod network and cluster DNS may both be waiting for the nodes.
		hostNetwork: true
		dnsPolicy:   "Default"

		// ControlPlane fits the role to the cluster, and adds that pool's own taints.
		if #values.nodeSelector == _|_ {
			nodeSelector: "node-role.kubernetes.io/control-plane": ""
		}
		if #values.nodeSelector != _|_ {
			nodeSelector: {for label, value in #values.nodeSelector {(label): value}}
		}
		tolerations: [
			for taint in ["node.cloudprovider.kubernetes.io/uninitialized", "node.kubernetes.io/not-ready"] {
				{key: taint, operator: "Exists", effect: "NoSchedule"}
			},
		]

		containers: [{
			name:  "manager"
			image: *#values.image | "registry.k8s.io/provider-os/openstack-cloud-controller-manager:\(_release.tag)"
			command: ["/bin/openstack-cloud-controller-manager"]
			args: [
				// The provider's own name. "external" is for the kubelet.
				"--cloud-provider=openstack",
				openstack.configFlag,
				"--cluster-name=\(#values.clusterName)",
				"--controllers=\(strings.Join(controllers, ","))",
				"--use-service-account-credentials=false",
				"--leader-elect=true",
				"--leader-elect-resource-namespace=\(#instance.namespace)",
				"--bind-address=127.0.0.1",
				"--secure-port=10258",
			]
			livenessProbe: {
				httpGet: {scheme: "HTTPS", host: "127.0.0.1", port: 10258, path: "/healthz"}
				initialDelaySeconds: 30
				periodSeconds:       20
				timeoutSeconds:      15
				failureThreshold:    6
			}
			resources: #values.resources
			securityContext: kube.#Restricted & {runAsUser: 1001}
		}]
	}
}
