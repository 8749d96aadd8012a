package gitops_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/kube/agent"
)

// chain returns bundles that each come after the one before, and that are named in the opposite order.
// With references, each mounts a ConfigMap and uses a CRD of the one before.
func chain(length int, references bool) bundles {
	all := bundles{}
	for i := range length {
		name := fmt.Sprintf("b%05d", length-i)
		key, used := name, name
		if i > 0 {
			earlier := fmt.Sprintf("b%05d", length-i+1)
			key += " after " + earlier
			if references {
				used = earlier
			}
		}
		all[key] = []string{
			fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop}}`, name),
			fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, namespace: shop}}`, name),
			fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: shop}, spec: {ttlSecondsAfterFinished: 1, template: {spec: {containers: [{command: [migrate]}]}}}}`, name),
			fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.%[1]s.example.com}, spec: {group: %[1]s.example.com, names: {kind: Queue}}}`, name),
			fmt.Sprintf(`{apiVersion: %s.example.com/v1, kind: Queue, metadata: {name: %s, namespace: shop}, spec: {size: small}}`, used, name),
			deployment(name, fmt.Sprintf(`volumes: [{name: a, configMap: {name: %s}}, {name: b, persistentVolumeClaim: {claimName: %s}}]`, used, name)),
		}
	}
	return all
}

// BenchmarkChain orders, connects and lays out a chain of bundles. Its time for each bundle should not grow with the chain.
func BenchmarkChain(b *testing.B) {
	for _, syncedBy := range []struct {
		name         string
		agent        agent.Agent
		applications string
	}{{"flux", agent.Flux, ""}, {"argocd", agent.ArgoCD, ""}, {"per-bundle", agent.ArgoCD, "per-bundle"}} {
		for _, references := range []bool{false, true} {
			for _, length := range []int{50, 500} {
				b.Run(fmt.Sprintf("%s/references=%t/%d", syncedBy.name, references, length), func(b *testing.B) {
					for b.Loop() {
						b.StopTimer()
						f := newFixture(b, syncedBy.agent, chain(length, references))
						f.env.Delivery.Sync.Applications = syncedBy.applications
						b.StartTimer()
						_, err := f.try()
						require.NoError(b, err)
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*length), "ns/bundle")
				})
			}
		}
	}
}
