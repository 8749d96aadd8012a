package environments

// EKS with the AWS Load Balancer Controller, and without the managed EBS add-on.
environment: aws: {
	cluster: {
		platform:   "eks"
		kubernetes: "1.34"
		domain:     "aws.example.com"
		ingress: {
			class: "alb"
			annotations: {
				"alb.ingress.kubernetes.io/scheme": "internal"
				// The default, instance, cannot reach a ClusterIP Service.
				"alb.ingress.kubernetes.io/target-type": "ip"
			}
		}
		existing: IngressClass: alb: {}
	}

	bundles: "aws-ebs-csi": values: {
		roleARN: "arn:aws:iam::111122223333:role/ebs-csi-controller"
		region:  "eu-west-1"
	}

	// The databases' claims need the driver's class.
	bundles: mlx: after: ["datashim", "aws-ebs-csi"]
	bundles: "kubeflow-metadata": after: ["aws-ebs-csi"]
}
