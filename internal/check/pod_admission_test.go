package check_test

import (
	"strings"
	"testing"

	"sluice.dev/sluice/internal/findings"
)

func TestPodAdmission(t *testing.T) {
	const openshift, talos, fixedUser, nonRoot = "platform: openshift", "platform: talos", "securityContext: {runAsUser: 1001},", "securityContext: {runAsNonRoot: true},"
	in := func(namespace, pod string) string {
		return strings.Replace(podsOf("Deployment", "", pod, ""), "namespace: shop", namespace, 1)
	}
	const grant = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b, namespace: default}, " +
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:openshift:scc:nonroot-v2'}, subjects: [{kind: ServiceAccount, name: default}]}"
	runScenarios(t, findings.PodAdmission, map[string]scenario{
		"SCCs, no namespace":     {facts: openshift, manifests: in("", fixedUser), want: []string{"error"}},
		"SCCs skip default":      {facts: openshift, manifests: in("namespace: default", fixedUser), want: []string{"warning"}},
		"the fix in default":     {facts: openshift, manifests: in("namespace: default", fixedUser), want: []string{"to assign, or bind the account to ClusterRole system:openshift:scc:nonroot-v2"}},
		"granted in default":     {facts: openshift, manifests: join(in("namespace: default", fixedUser), grant)},
		"SCCs skip kube-system":  {facts: openshift, manifests: in("namespace: kube-system", fixedUser)},
		"level, no namespace":    {facts: talos, manifests: in("", "hostPID: true,"), want: []string{"error Deployment/app spec.template.spec.hostPID: The cluster enforces"}},
		"level in default":       {facts: talos, manifests: in("namespace: default", "hostPID: true,"), want: []string{"error"}},
		"labels out of sight":    {facts: talos, manifests: in("namespace: shop", "hostPID: true,"), want: []string{"warning"}},
		"root under non-root":    {manifests: podsOf("Deployment", "", nonRoot, "securityContext: {runAsUser: 0}"), want: []string{"CreateContainerConfigError"}},
		"root with an exception": {manifests: podsOf("Deployment", "", nonRoot, "securityContext: {runAsUser: 0, runAsNonRoot: false}")},
	})
}
