// Package ebs installs the CSI driver for Amazon's Elastic Block Store.
package ebs

import (
	"sluice.dev/sluice/cue/csi"
	"sluice.dev/sluice/cue/kube"
)

#instance: {name: string, namespace: *"kube-system" | string}

#cluster: csi.#ClusterFacts

let registry = "public.ecr.aws"

#values: {
	// The IAM role of the controller's account (IRSA). Leave it out with EKS Pod
	// Identity, or to use the nodes' own role.
	roleARN?: =~"^arn:aws(-[a-z]+)*:iam::[0-9]{12}:role/[\\w+=,.@/-]+$" |
		error("must be an IAM role, such as \"arn:aws:iam::111122223333:role/ebs-csi\"")

	// Needed where the controller cannot reach instance metadata.
	region?: =~"^[a-z]+(-[a-z]+)+-[0-9]+$" | error("must be a region, such as \"eu-west-1\"")

	// A class of gp3 volumes. Only default can change once it exists.
	storageClass: {
		name:          *"gp3" | kube.#Name
		default:       *true | bool
		reclaimPolicy: *"Delete" | "Retain"
		encrypted:     *true | bool

		// The account's default key when absent.
		kmsKeyARN?: =~"^arn:aws(-[a-z]+)*:kms:" | error("must be the ARN of a KMS key")

		// Beyond what every gp3 volume has. Throughput is in MiB/s.
		iops?:       int & >=3000
		throughput?: int & >=125
	}

	images: {
		driver:        *"\(registry)/ebs-csi-driver/aws-ebs-csi-driver:v1.64.0" | string
		attacher:      *"\(registry)/csi-components/csi-attacher:v4.12.0-eksbuild.5" | string
		provisioner:   *"\(registry)/csi-components/csi-provisioner:v6.3.0-eksbuild.4" | string
		resizer:       *"\(registry)/csi-components/csi-resizer:v2.2.1-eksbuild.3" | string
		snapshotter:   *"\(registry)/csi-components/csi-snapshotter:v8.6.0-eksbuild.5" | string
		registrar:     *"\(registry)/csi-components/csi-node-driver-registrar:v2.17.0-eksbuild.5" | string
		livenessProbe: *"\(registry)/csi-components/livenessprobe:v2.19.0-eksbuild.5" | string
	}

	controller: {
		// One leads and the others stand by.
		replicas: *2 | int & >=1
		nodeSelector: [string]: string
	}

	// Of the driver's container, in the controller and on each node.
	resources: kube.#Resources & {
		requests: {cpu: *"10m" | string, memory: *"40Mi" | string}
		limits: memory: *"256Mi" | string
	}
}

_reasons: [
	// A platform that brings the driver along brings these classes too.
	if #cluster.storageClasses != _|_ for name, _ in #cluster.storageClasses if name == "gp3-csi" || name == "gp2-csi" {
		"the StorageClass \(name) shows that the platform already runs the driver \(_driverName): leave this bundle out"
	},
	for reason in (csi.#Conflicts & {
		cluster: #cluster
		driver:  _driverName
		classes: [#values.storageClass.name]
		default:    #values.storageClass.default
		notDefault: "storageClass.default to false"
	}).reasons {reason},
	if #values.storageClass.kmsKeyARN != _|_ && !#values.storageClass.encrypted {
		"storageClass.kmsKeyARN has no effect on volumes that are not encrypted: remove it, or set storageClass.encrypted"
	},
]
if len(_reasons) > 0 {
	_refused: error(_reasons[0])
}

functions: [{
	kind: "PodAdmission"
	spec: serviceAccounts: {
		"ebs-csi-controller": allow: "restricted"
		"ebs-csi-node": allow:       "privileged"
	}
}]
