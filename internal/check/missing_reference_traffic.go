package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
)

// selectedPorts follows the names of ports through selectors: from a Service to its pods, and from a monitor to its Services.
func (r *referenceCheck) selectedPorts() {
	for _, o := range r.ofKind("", "Service") {
		r.targetPorts(o)
	}
	r.selectionPorts()
}

// backend follows a reference to a Service, and to its port.
func (r *referenceCheck) backend(ref reference, found refs.Reference) {
	ports := r.portsOf(ref)
	port := found.Port()
	ref.at = cmp.Or(port, ref.at)
	switch {
	case isPortName(port):
		r.servicePort(ref, ports, "name", port.Str())
	case port.Kind() == doc.IntKind:
		r.servicePort(ref, ports, "port", port.Text())
	case found.Entry.DefaultPort != 0:
		r.servicePort(ref, ports, "port", strconv.FormatInt(found.Entry.DefaultPort, 10))
	}
}

// portsOf follows a reference to a Service, and returns its ports if they are known.
func (r *referenceCheck) portsOf(ref reference) *doc.Node {
	held, _ := r.follow(ref)
	if held.rendered == nil || held.rendered.Get("spec", "type").Str() == "ExternalName" || held.rendered.Get("spec", "ports").Len() == 0 {
		return nil
	}
	return held.rendered.Get("spec", "ports")
}

// servicePort requires one of ports to have the wanted text in a field.
func (r *referenceCheck) servicePort(ref reference, ports *doc.Node, field, wanted string) {
	if ports == nil || wanted == "" || slices.ContainsFunc(ports.Items(), func(port *doc.Node) bool { return port.Get(field).Text() == wanted }) {
		return
	}
	if r.isFirst(ref, wanted) {
		fix := "add that port to the Service"
		if choices := textsOfItems(ports, field); len(choices) > 0 {
			fix = "use " + strings.Join(choices, " or ") + ", or " + fix
		}
		r.fail(ref, fmt.Sprintf("The Service %s has no port %s, so %s.", refs.DeclaredName(ref.to), wanted, ref.outcome), fix)
	}
}

// routeBackend follows a Route to a Service. A Route's number is the pods' port, not the Service's.
func (r *referenceCheck) routeBackend(ref reference) {
	ports := r.portsOf(ref)
	ref.at = ref.from.Get("spec", "port", "targetPort")
	if isPortName(ref.at) {
		r.servicePort(ref, ports, "name", ref.at.Str())
		return
	}
	reaches := func(port *doc.Node) bool {
		target := podPortOf(port)
		return isPortName(target) || target.Text() == ref.at.Text()
	}
	if ports != nil && ref.at.IsSet() && !slices.ContainsFunc(ports.Items(), reaches) && r.isFirst(ref, ref.at.Text()) {
		first := ports.Items()[0]
		r.fail(ref, fmt.Sprintf("No port of the Service %s leads to the pods' port %s, so %s.", refs.DeclaredName(ref.to), ref.at.Text(), ref.outcome),
			"use a Service port's name or its targetPort, such as "+cmp.Or(first.Get("name"), first.Get("targetPort"), first.Get("port")).Text())
	}
}

// targetPorts requires each named targetPort of some pod that the Service selects.
func (r *referenceCheck) targetPorts(service *objects.Object) {
	selected := r.podsBehind(service)
	r.targetNumbers(service, selected)
	r.targetNames(service, selected)
}

// mayGainContainers reports whether an operator makes the pods, or they ask a webhook for a sidecar.
func (w *workload) mayGainContainers() bool {
	asks := func(f doc.Field) bool { return strings.Contains(f.Key, "inject") && f.Value.Text() != "false" }
	return w.custom || slices.ContainsFunc(w.labels.Fields(), asks) || slices.ContainsFunc(w.annotations.Fields(), asks)
}

// governingService gives an error only where the pods' DNS names are plainly wanted: they run without.
func (r *referenceCheck) governingService(ref reference) {
	set := ref.from
	if _, found := r.provide(ref.to); found {
		return
	}
	headless := r.headlessServiceOf(set)
	named := r.namesPodOf(set, ref.to.Name) || headless != nil && r.namesPodOf(set, headless.Name())
	ref.doubtful = headless == nil || !named
	// A single pod has no peers to look it up.
	if named || set.Get("spec", "replicas").IntOr(1) > 1 {
		r.follow(ref)
	}
}

// headlessServiceOf returns the first headless Service that selects a workload's pods, or nil.
func (r *referenceCheck) headlessServiceOf(o *objects.Object) *objects.Object {
	if r.headless == nil {
		r.headless = map[*objects.Object]*objects.Object{}
		for _, service := range r.ofKind("", "Service") {
			if !isHeadless(service) {
				continue
			}
			for _, w := range r.podsBehind(service) {
				r.headless[w.Object] = cmp.Or(r.headless[w.Object], service)
			}
		}
	}
	return r.headless[o]
}

// namesPodOf reports whether anything beside a StatefulSet holds the DNS name of one of its pods.
func (r *referenceCheck) namesPodOf(set *objects.Object, service string) bool {
	if r.dottedTexts == nil {
		r.dottedTexts = r.findDottedTexts()
	}
	return bytes.Contains(r.dottedTexts[set.Namespace()], []byte("."+service))
}

// findDottedTexts joins, by namespace, the strings of pods and ConfigMaps that may hold a DNS name, so that one search covers them all.
func (r *referenceCheck) findDottedTexts() map[string][]byte {
	texts := map[string][]byte{}
	add := func(namespace string, holder *doc.Node) {
		holder.Any(func(n *doc.Node) bool {
			if strings.Contains(n.Str(), ".") {
				texts[namespace] = append(append(texts[namespace], n.Str()...), 0)
			}
			return false
		})
	}
	for _, w := range r.allWorkloads() {
		if !w.IsOperatorPod() {
			add(w.Namespace(), w.pod)
		}
	}
	for _, o := range r.ofKind("", "ConfigMap") {
		add(o.Namespace(), o.Get("data"))
	}
	return texts
}
