package openapi

import (
	"slices"
	"strings"
)

// A Removal is the end of an API that Kubernetes once served by default.
type Removal struct {
	// Minor is the first that does not serve the API.
	Minor int
	// Replacement is the apiVersion to use instead, if there is one.
	Replacement string

	apiVersion string
	// kinds are separated by spaces.
	kinds string
	// advice says what else must change.
	advice string
}

const (
	workloads        = "DaemonSet Deployment ReplicaSet StatefulSet"
	flowControl      = "FlowSchema PriorityLevelConfiguration"
	needsSelector    = "set spec.selector, which it requires"
	ingressChanges   = "give each path a pathType, and write each backend as service: {name, port}"
	usePodSecurity   = "remove the object, and label namespaces with pod-security.kubernetes.io/enforce instead"
	flowControlGroup = "flowcontrol.apiserver.k8s.io"
)

// removals is written by hand, since k8s.io/api forgets a kind some time after its removal.
var removals = []Removal{
	{16, "apps/v1", "extensions/v1beta1", "DaemonSet Deployment ReplicaSet", needsSelector},
	{16, "apps/v1", "apps/v1beta1", "Deployment StatefulSet", needsSelector},
	{16, "apps/v1", "apps/v1beta2", workloads, ""},
	{16, "apps/v1", "apps/v1beta1", "ControllerRevision", ""},
	{16, "apps/v1", "apps/v1beta2", "ControllerRevision", ""},
	{16, "networking.k8s.io/v1", "extensions/v1beta1", "NetworkPolicy", ""},
	{16, "", "extensions/v1beta1", "PodSecurityPolicy", usePodSecurity},
	{
		22, "admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
		"give each webhook sideEffects and admissionReviewVersions",
	},
	{22, "apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "give each item of spec.versions a schema"},
	{22, "apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1beta1", "APIService", ""},
	{22, "authentication.k8s.io/v1", "authentication.k8s.io/v1beta1", "TokenReview", ""},
	{22, "authorization.k8s.io/v1", "authorization.k8s.io/v1beta1", "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview", ""},
	{22, "certificates.k8s.io/v1", "certificates.k8s.io/v1beta1", "CertificateSigningRequest", "set spec.signerName"},
	{22, "coordination.k8s.io/v1", "coordination.k8s.io/v1beta1", "Lease", ""},
	{22, "networking.k8s.io/v1", "extensions/v1beta1", "Ingress", ingressChanges},
	{22, "networking.k8s.io/v1", "networking.k8s.io/v1beta1", "Ingress", ingressChanges},
	{22, "networking.k8s.io/v1", "networking.k8s.io/v1beta1", "IngressClass", ""},
	{22, "rbac.authorization.k8s.io/v1", "rbac.authorization.k8s.io/v1beta1", "ClusterRole ClusterRoleBinding Role RoleBinding", ""},
	{22, "scheduling.k8s.io/v1", "scheduling.k8s.io/v1beta1", "PriorityClass", ""},
	{22, "storage.k8s.io/v1", "storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", ""},
	{25, "autoscaling/v2", "autoscaling/v2beta1", "HorizontalPodAutoscaler", "write each metric's goal under target"},
	{25, "batch/v1", "batch/v1beta1", "CronJob", ""},
	{25, "discovery.k8s.io/v1", "discovery.k8s.io/v1beta1", "EndpointSlice", "replace each endpoint's topology with nodeName and zone"},
	{25, "events.k8s.io/v1", "events.k8s.io/v1beta1", "Event", ""},
	{25, "node.k8s.io/v1", "node.k8s.io/v1beta1", "RuntimeClass", ""},
	{25, "policy/v1", "policy/v1beta1", "PodDisruptionBudget", "mind that there an empty selector selects every pod"},
	{25, "", "policy/v1beta1", "PodSecurityPolicy", usePodSecurity},
	{26, "autoscaling/v2", "autoscaling/v2beta2", "HorizontalPodAutoscaler", ""},
	{26, flowControlGroup + "/v1", flowControlGroup + "/v1beta1", flowControl, ""},
	{27, "storage.k8s.io/v1", "storage.k8s.io/v1beta1", "CSIStorageCapacity", ""},
	{29, flowControlGroup + "/v1", flowControlGroup + "/v1beta2", flowControl, ""},
	{32, flowControlGroup + "/v1", flowControlGroup + "/v1beta3", flowControl, ""},
}

// RemovalOf returns the removal of a kind at a version, whether past or to come.
func RemovalOf(apiVersion, kind string) (removal Removal, found bool) {
	for _, removal := range removals {
		if removal.apiVersion == apiVersion && slices.Contains(strings.Fields(removal.kinds), kind) {
			return removal, true
		}
	}
	return Removal{}, false
}

// Fix says how to move off the removed API.
func (r Removal) Fix() string {
	switch {
	case r.Replacement == "":
		return r.advice
	case r.advice == "":
		return "use apiVersion " + r.Replacement
	}
	return "use apiVersion " + r.Replacement + ", and " + r.advice
}

// Arrival returns the first minor after a given one that serves a kind by default.
func Arrival(apiVersion, kind string, after int) (minor int, found bool) {
	if after >= Newest || For(Newest).Kind(apiVersion, kind) == nil {
		return 0, false
	}
	for minor = after + 1; For(minor).Kind(apiVersion, kind) == nil; {
		minor++
	}
	return minor, true
}
