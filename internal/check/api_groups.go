package check

// The API groups that several rules read.
const (
	admissionGroup  = "admissionregistration.k8s.io"
	apiServiceGroup = "apiregistration.k8s.io"
	crdGroup        = "apiextensions.k8s.io"
	networkingGroup = "networking.k8s.io"
	schedulingGroup = "scheduling.k8s.io"
	storageGroup    = "storage.k8s.io"

	certManagerGroup = "cert-manager.io"
	gatewayGroup     = "gateway.networking.k8s.io"
	istioGroup       = "networking.istio.io"
	metalLBGroup     = "metallb.io"
	prometheusGroup  = "monitoring.coreos.com"
	routeGroup       = "route.openshift.io"

	argoGroup          = "argoproj.io"
	fluxHelmGroup      = "helm.toolkit.fluxcd.io"
	fluxKustomizeGroup = "kustomize.toolkit.fluxcd.io"
	fluxSourceGroup    = "source.toolkit.fluxcd.io"
	k3sHelmGroup       = "helm.cattle.io"
)
