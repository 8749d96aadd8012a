package ebs

import (
	"sluice.dev/sluice/cue/csi"
	"sluice.dev/sluice/cue/kube"
)

_driverName: "ebs.csi.aws.com"

objects: CSIDriver: (_driverName): spec: {
	attachRequired: true
	podInfoOnMount: false
	fsGroupPolicy:  "File"
}

let class = #values.storageClass

objects: StorageClass: (class.name): csi.#BlockClass & {
	#default:      class.default
	provisioner:   _driverName
	reclaimPolicy: class.reclaimPolicy
	parameters: {
		type:      "gp3"
		encrypted: "\(class.encrypted)"
		if class.kmsKeyARN != _|_ {kmsKeyId: class.kmsKeyARN}
		if class.iops != _|_ {iops: "\(class.iops)"}
		if class.throughput != _|_ {throughput: "\(class.throughput)"}
	}
}

_plugin: {
	name:  "ebs-plugin"
	image: #values.images.driver
	env: [
		kube.#FieldEnv & {name: "CSI_NODE_NAME", #path: "spec.nodeName"},
		if #values.region != _|_ {{name: "AWS_REGION", value: #values.region}},
	]
	resources: #values.resources
}

let endpoint = "--endpoint=unix://\(csi.socket.path)"

objects: (csi.#BlockController & {
	name:         "ebs-csi-controller"
	namespace:    #instance.namespace
	replicas:     #values.controller.replicas
	nodeSelector: #values.controller.nodeSelector
	driver: {_plugin, args: ["controller", endpoint, "--batching=true"]}
	livenessProbeImage: #values.images.livenessProbe

	// As upstream's controller, whose answer can wait for EC2.
	patience: {answerSeconds: 60, periodSeconds: 10, failures: 10}
	sidecars: {
		attacher: {image: #values.images.attacher, args: ["--timeout=6m"]}
		provisioner: {image: #values.images.provisioner, args: ["--timeout=60s", "--default-fstype=ext4", "--extra-create-metadata"]}
		resizer: {image: #values.images.resizer, args: ["--timeout=60s", "--handle-volume-inuse-error=false", "--extra-modify-metadata"]}
		if (csi.#ServesSnapshots & {cluster: #cluster}).served {
			snapshotter: {image: #values.images.snapshotter, args: ["--timeout=60s", "--extra-create-metadata"]}
		}
	}
	extraRules: [
		// This provisioner also guards a snapshot while a volume is restored from it.
		{apiGroups: ["snapshot.storage.k8s.io"], resources: ["volumesnapshots"], verbs: ["watch", "update"]},
	]
}).objects

if #values.roleARN != _|_ {
	objects: ServiceAccount: "ebs-csi-controller": metadata: annotations: "eks.amazonaws.com/role-arn": #values.roleARN
}

objects: (kube.#Account & {
	name:      "ebs-csi-node"
	namespace: #instance.namespace
	clusterRules: [
		// It removes its start-up taint, and waits for detachments when its node drains.
		{resources: ["nodes"], verbs: kube.verbs.patch},
		{apiGroups: ["storage.k8s.io"], resources: ["volumeattachments"], verbs: kube.verbs.read},
		{apiGroups: ["storage.k8s.io"], resources: ["csinodes"], verbs: ["get"]},
	]
}).objects

objects: DaemonSet: "ebs-csi-node": csi.#NodePlugin & {
	#app:         "ebs-csi-node"
	#directory:   _driverName
	#kubeletPath: "/var/lib/kubelet"
	#images: {registrar: #values.images.registrar, livenessProbe: #values.images.livenessProbe}
	#driver: {
		_plugin
		args: ["node", endpoint, "--csi-mount-point-prefix=/var/lib/kubelet/plugins/kubernetes.io/csi/\(_driverName)/"]
		lifecycle: preStop: exec: command: ["/bin/aws-ebs-csi-driver", "pre-stop-hook"]
	}
	spec: updateStrategy: rollingUpdate: maxUnavailable: "10%"

	// Nodes of these kinds cannot attach a volume through this driver.
	spec: template: spec: affinity: nodeAffinity: requiredDuringSchedulingIgnoredDuringExecution: nodeSelectorTerms: [{
		matchExpressions: [{key: "eks.amazonaws.com/compute-type", operator: "NotIn", values: ["fargate", "auto", "hybrid"]}]
	}]
}
