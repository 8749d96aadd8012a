package check

import (
	"cmp"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// targetNames requires each named targetPort of some selected pod. The Service's other ports work without it,
// and charts list ports for features that are off, so it is an error only if the port is plainly wanted.
func (r *referenceCheck) targetNames(service *objects.Object, selected []*workload) {
	ports := service.Get("spec", "ports").Items()
	isDead := func(port *doc.Node) bool {
		target := port.Get("targetPort")
		return isPortName(target) && !slices.ContainsFunc(selected, func(w *workload) bool { return w.namesPort(target.Str()) })
	}
	if len(selected) == 0 || !slices.ContainsFunc(ports, isDead) {
		return
	}
	names := portNames(selected[0].pod)
	unreached := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return service.Get("spec", "ports").Find("targetPort", name) != nil })
	allDead := !slices.ContainsFunc(ports, func(port *doc.Node) bool { return !isDead(port) })
	// The clients of a headless Service get the pods' addresses, and choose the port themselves.
	headless := isHeadless(service)
	for _, port := range ports {
		if !isDead(port) {
			continue
		}
		target := port.Get("targetPort")
		misspelled := text.Closest(target.Str(), unreached) != ""
		wanted := r.isPortReferredTo(service, port) || !headless && (allDead || misspelled)
		if headless && !wanted && !allDead && !misspelled {
			continue
		}
		ref := reference{from: service, at: target, doubtful: !wanted || slices.ContainsFunc(selected, (*workload).mayGainContainers)}
		if r.isFirst(ref, target.Str()) {
			r.fail(ref, fmt.Sprintf("The pods of the %s have no port named %q, so the Service's port %s would have no endpoints.", selected[0].Blame(), target.Str(), port.Get("port").Text()),
				offerNames(target.Str(), names, "give a container's port that name"))
		}
	}
}

// isPortReferredTo reports whether an Ingress, a webhook or the like sends requests to a Service's port.
func (r *referenceCheck) isPortReferredTo(service *objects.Object, port *doc.Node) bool {
	if r.calledPorts == nil {
		r.calledPorts = map[objects.ID][]string{}
		for _, o := range r.known {
			for _, found := range r.referencesOf(o) {
				if called := cmp.Or(found.Port(), doc.Int(found.Entry.DefaultPort)); found.To.Kind == "Service" {
					r.calledPorts[found.To] = append(r.calledPorts[found.To], called.Text())
				}
			}
		}
	}
	called := r.calledPorts[r.identity(service)]
	return slices.Contains(called, port.Get("port").Text()) || slices.Contains(called, port.Get("name").Str())
}
