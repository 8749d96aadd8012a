package check

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/kube/objects"
)

// selectionPorts requires each port that a selection names of something that it picks.
func (r *referenceCheck) selectionPorts() {
	pool := newCandidates(r.index)
	for _, o := range r.objects {
		for _, chosen := range selectionsOf(o) {
			if chosen.Ports != nil {
				r.pickedPorts(chosen, pool.pickedBy(chosen))
			}
		}
	}
}

func (r *referenceCheck) pickedPorts(chosen selection, picked []*objects.Object) {
	// A selector for all namespaces, or for all labels, is likely to pick more than is in sight.
	if len(picked) == 0 || chosen.EveryNamespace && chosen.selector.Labels.Len() == 0 {
		return
	}
	var names []string
	for _, o := range picked {
		names = append(names, textsOfItems(o.Get("spec", "ports"), "name")...)
		names = append(names, portNames(o.PodSpec())...)
		if w := r.workloadOf(o); w != nil && (w.mayGainContainers() || r.meshOf(w) != noMesh) {
			return
		}
	}
	for port := range chosen.Ports.All(chosen.from.Root) {
		ref := reference{from: chosen.from, at: port, doubtful: true}
		if port.Str() != "" && !slices.Contains(names, port.Str()) && r.isFirst(ref, port.Str()) {
			r.fail(ref, fmt.Sprintf("The %s has no port named %q, so %s there.", picked[0].Blame(), port.Str(), chosen.Outcome),
				offerNames(port.Str(), names, "give a port of the "+picked[0].Kind()+" that name"))
		}
	}
}
