package check

import (
	"slices"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A podSelector is a label selector in either of Kubernetes' forms.
type podSelector struct {
	objects.Selector
	at *doc.Node
}

func selectorAt(n *doc.Node) podSelector { return podSelector{objects.LabelSelector(n), n} }

// selectorOfService is false for a Service whose endpoints do not come from pods.
func selectorOfService(service *objects.Object) (podSelector, bool) {
	labels := service.Get("spec", "selector")
	return podSelector{objects.Selector{Labels: labels}, labels}, len(labels.Fields()) > 0 && service.Get("spec", "type").Str() != "ExternalName"
}

// selectorRuntimeLabels are put on pods by Kubernetes' own controllers, with values that no template shows.
var selectorRuntimeLabels = []string{
	"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "controller-revision-hash", "pod-template-hash",
	"rollouts-pod-template-hash", "job-name", "batch.kubernetes.io/job-name", "batch.kubernetes.io/job-completion-index", "deploymentconfig",
}

// matches reports whether pods made with these labels can be selected.
func (s podSelector) matches(labels *doc.Node) bool {
	return s.Matches(labels, selectorRuntimeLabels...)
}

// dependsOnRuntime reports whether the selector tells apart the pods of one template.
func (s podSelector) dependsOnRuntime() bool {
	return slices.ContainsFunc(selectorRuntimeLabels, s.Uses)
}

// selectablePods holds the workloads that a selector can find.
type selectablePods struct {
	*labelIndex[*workload]
	byObject func() map[*objects.Object]*workload
}

// workloadOf returns nil for an object that makes no pods.
func (x *index) workloadOf(o *objects.Object) *workload { return x.selectable().byObject()[o] }

func newSelectablePods(x *index) *selectablePods {
	// The operator chooses the labels and ports of its pods.
	all := slices.DeleteFunc(slices.Clone(x.allWorkloads()), (*workload).IsOperatorPod)
	byObject := func() map[*objects.Object]*workload {
		found := make(map[*objects.Object]*workload, len(all))
		for _, w := range all {
			found[w.Object] = w
		}
		return found
	}
	return &selectablePods{newLabelIndex(all, func(w *workload) *doc.Node { return w.labels }), sync.OnceValue(byObject)}
}
