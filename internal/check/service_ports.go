package check

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// A program may listen on a port that its pod does not declare, so the findings of this file are warnings.

// maySupply reports whether anything in w's pods suggests that they listen on one of a Service's ports.
func (w *workload) maySupply(service *objects.Object) bool {
	return slices.ContainsFunc(service.Get("spec", "ports").Items(), func(port *doc.Node) bool {
		target := podPortOf(port)
		if isPortName(target) {
			return w.namesPort(target.Str())
		}
		return mentionsPort(w.pod.Get("containers"), target.Text()) || mentionsPort(w.pod.Get("initContainers"), target.Text())
	}) || w.mayGainContainers()
}

func mentionsPort(n *doc.Node, number string) bool {
	for digits := range strings.FieldsFuncSeq(n.Text(), func(r rune) bool { return r < '0' || r > '9' }) {
		if digits == number {
			return true
		}
	}
	return slices.ContainsFunc(n.Items(), func(item *doc.Node) bool { return mentionsPort(item, number) }) ||
		slices.ContainsFunc(n.Fields(), func(f doc.Field) bool {
			return f.Key != "image" && f.Key != "resources" && mentionsPort(f.Value, number)
		})
}

// firstNumberedPort returns the first port that a Service reaches by number, or nil. A name leaves out the pods that lack it.
func firstNumberedPort(service *objects.Object) *doc.Node {
	for _, port := range service.Get("spec", "ports").Items() {
		if target := podPortOf(port); target.Kind() == doc.IntKind {
			return target
		}
	}
	return nil
}

// targetNumbers finds a Service none of whose ports is among those that its pods declare.
func (r *referenceCheck) targetNumbers(service *objects.Object, selected []*workload) {
	target := firstNumberedPort(service)
	// A headless Service only gives names, and its clients choose the port.
	if target == nil || len(selected) == 0 || isHeadless(service) ||
		slices.ContainsFunc(selected, func(w *workload) bool { return w.maySupply(service) || !w.declaresPorts() }) {
		return
	}
	// One that another Service's port reaches is declared right, and this one is for a port beside it, such as metrics.
	if slices.ContainsFunc(r.traffic().servicesIn[service.Namespace()], func(other *objects.Object) bool {
		selector, selects := selectorOfService(other)
		return selects && selector.matches(selected[0].labels) && selected[0].maySupply(other)
	}) {
		return
	}
	declared := selected[0].portNumbers()
	if ref := (reference{from: service, at: target, doubtful: true}); r.isFirst(ref, target.Text()) {
		r.fail(ref, fmt.Sprintf("This leads to port %s of the %s, which declares only %s. Unless it listens there too, connections would be refused.",
			target.Text(), selected[0].Blame(), strings.Join(declared, ", ")),
			fmt.Sprintf("set targetPort: %s, or declare port %s on the container", declared[0], target.Text()))
	}
}

// selectsStrangers finds a Service that takes in, beside the pods that serve it, some that do not.
func (s selectorCheck) selectsStrangers(service *objects.Object, selector podSelector, selected []*workload) {
	target := firstNumberedPort(service)
	if len(selected) < 2 || target == nil || s.unreadable[service] || selector.dependsOnRuntime() {
		return
	}
	server := slices.IndexFunc(selected, func(w *workload) bool { return slices.Contains(w.portNumbers(), target.Text()) })
	stranger := slices.IndexFunc(selected, func(w *workload) bool { return !w.maySupply(service) })
	if server < 0 || stranger < 0 {
		return
	}
	// Where the workloads' own selectors overlap, that finding names the cause.
	for _, pair := range [][2]int{{server, stranger}, {stranger, server}} {
		own, selects := selectorOfWorkload(selected[pair[0]])
		if _, lasting := selectorOfWorkload(selected[pair[1]]); selects && lasting && own.matches(selected[pair[1]].labels) {
			return
		}
	}
	s.report(service.Errorf(findings.SelectorMismatch, selector.at,
		"This also selects the pods of the %s, which declare no port %s, so some connections would go to them and be refused.", selected[stranger].Blame(), target.Text()).
		WithFixf("add a label that only the pods of the %s have", selected[server].Blame()).AsWarning())
}
