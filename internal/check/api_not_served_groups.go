package check

import (
	"slices"
	"strings"
)

// kubernetesGroups are those that kube-apiserver itself can serve, or once could.
var kubernetesGroups = []string{
	"", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps", "authentication.k8s.io",
	"authorization.k8s.io", "autoscaling", "batch", "certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
	"extensions", "flowcontrol.apiserver.k8s.io", "internal.apiserver.k8s.io", "lifecycle.k8s.io", "networking.k8s.io", "node.k8s.io",
	"policy", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// IsKubernetesGroup reports whether kube-apiserver itself can serve a group, or once could.
func IsKubernetesGroup(group string) bool { return slices.Contains(kubernetesGroups, group) }

// addOns names what brings the CRDs of a group, and of the groups below it.
var addOns = map[string]string{
	"app.k8s.io":                 "the Application controller",
	"argoproj.io":                "Argo CD, Workflows or Rollouts",
	"autoscaling.k8s.io":         "the Vertical Pod Autoscaler",
	"bitnami.com":                "Sealed Secrets",
	"cert-manager.io":            "cert-manager",
	"cilium.io":                  "Cilium",
	"cloud.google.com":           "GKE",
	"crossplane.io":              "Crossplane",
	"elbv2.k8s.aws":              "the AWS Load Balancer Controller",
	"external-secrets.io":        "the External Secrets Operator",
	"gatekeeper.sh":              "Gatekeeper",
	"gateway.networking.k8s.io":  "the Gateway API",
	"istio.io":                   "Istio",
	"k8s.cni.cncf.io":            "Multus",
	"karpenter.sh":               "Karpenter",
	"keda.sh":                    "KEDA",
	"knative.dev":                "Knative",
	"kyverno.io":                 "Kyverno",
	"maistra.io":                 "OpenShift Service Mesh",
	"metallb.io":                 "MetalLB",
	"monitoring.coreos.com":      "the Prometheus Operator",
	"networking.gke.io":          "GKE",
	"opentelemetry.io":           "the OpenTelemetry Operator",
	"operator.knative.dev":       "the Knative Operator",
	"operators.coreos.com":       "the Operator Lifecycle Manager",
	"postgresql.cnpg.io":         "CloudNativePG",
	"projectcalico.org":          "Calico",
	"secrets-store.csi.x-k8s.io": "the Secrets Store CSI Driver",
	"snapshot.storage.k8s.io":    "the CSI external-snapshotter",
	"strimzi.io":                 "Strimzi",
	"tekton.dev":                 "Tekton",
	"toolkit.fluxcd.io":          "Flux",
	"traefik.containo.us":        "Traefik 2",
	"traefik.io":                 "Traefik",
	"velero.io":                  "Velero",
}

// addOnOf returns what brings a well-known group, or "".
func addOnOf(group string) string {
	for group != "" && addOns[group] == "" {
		_, group, _ = strings.Cut(group, ".")
	}
	return addOns[group]
}
