package environments

// EKS with the EBS add-on and the AWS Load Balancer Controller.
environment: aws: cluster: {
	platform:   "eks"
	kubernetes: "1.34"
	domain:     "aws.example.com"
	storageClasses: {
		gp2: default: false
		gp3: default: true
	}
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
