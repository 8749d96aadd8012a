package check

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// An add-on shows in the facts, by its API, or in the manifests, by its pods. One that shows in neither may still be there.

func (x *index) servesGroup(group string) bool {
	for api := range x.facts.APIs {
		if objects.GroupOf(api) == group {
			return true
		}
	}
	return false
}

// runnerOf returns the first workload in sight with a container that [launches] a program, or nil.
func (x *index) runnerOf(names ...string) *workload {
	for _, w := range x.allWorkloads() {
		if objects.FindContainer(w.pod, func(c *doc.Node) bool { return launches(c, names...) }) != nil {
			return w
		}
	}
	return nil
}

// findIstiod returns the container of Istio's control plane, or nil if it is not in sight.
func findIstiod(x *index) *doc.Node {
	for _, w := range x.allWorkloads() {
		if w.labels.Get("app").Str() == "istiod" {
			return w.pod.Get("containers").Find("name", "discovery")
		}
	}
	return nil
}

// clusterResourceNamespace returns where a cert-manager in sight reads the Secrets of ClusterIssuers, or "".
func (x *index) clusterResourceNamespace() string {
	for _, w := range x.allWorkloads() {
		for _, container := range w.pod.Get("containers").Items() {
			if namespace, known := launchValue(w, container, flagNamed(container, "cluster-resource-namespace").value); known && namespace != "" && launches(container, "cert-manager") {
				return namespace
			}
		}
	}
	return ""
}
