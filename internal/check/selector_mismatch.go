package check

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/text"
)

var selectorMismatchRule = Rule{
	ID: findings.SelectorMismatch, run: selectorMismatch,
	Summary: "Selectors overlap, or select nothing.",
}

// selectorMismatch finds selectors that pick too many pods, or none.
func selectorMismatch(x *index) {
	s := selectorCheck{x.provided(), x.selectable()}
	s.overlaps()
	for _, o := range x.ofKind("", "Service") {
		selector, selects := selectorOfService(o)
		if !selects {
			continue
		}
		if selected := x.podsBehind(o); len(selected) == 0 {
			s.selectsNothing(o, selector, "the Service would have no endpoints")
		} else {
			s.selectsStrangers(o, selector, selected)
		}
	}
	s.budgets()
	s.selections()
}

type selectorCheck struct {
	*providers
	pods *selectablePods
}

// selectorOfWorkload is false for the kinds that choose their own selector.
func selectorOfWorkload(w *workload) (podSelector, bool) {
	at := w.Get("spec", "selector")
	if w.Is("", "ReplicationController") {
		return podSelector{objects.Selector{Labels: at}, at}, at.Len() > 0
	}
	selector := selectorAt(at)
	return selector, w.GroupKind().Group == "apps" && selector.Labels.Len()+len(selector.Expressions) > 0 && selector.matches(w.labels)
}

// overlaps reports each workload whose selector takes in another's pods. Of several with one selector, it spares the first.
func (s selectorCheck) overlaps() {
	seen := make(map[*workload]bool, len(s.workloads))
	for _, w := range s.workloads {
		seen[w] = true
		selector, selects := selectorOfWorkload(w)
		if !selects || s.unreadable[w.Object] || selector.dependsOnRuntime() {
			continue
		}
		for _, other := range s.pods.selectedBy(w.Namespace(), selector) {
			theirs, lasting := selectorOfWorkload(other)
			if other == w || !lasting || !seen[other] && theirs.matches(w.labels) || areNodeVariants(w, other) {
				continue
			}
			s.report(s.overlap(w, other, selector.at.Equal(theirs.at)))
			break
		}
	}
}

// areNodeVariants reports whether two DaemonSets are one agent for different nodes, as for Linux and for Windows.
func areNodeVariants(a, b *workload) bool {
	differ := func(keys ...string) bool { return !a.pod.Get(keys...).Equal(b.pod.Get(keys...)) }
	return a.Is("apps", "DaemonSet") && b.Is("apps", "DaemonSet") && (differ("nodeSelector") || differ("affinity", "nodeAffinity", requiredToSchedule))
}

// splitService returns a Service that would send connections to the pods of both workloads, although only one declares its port.
func (s selectorCheck) splitService(a, b *workload) *objects.Object {
	for _, service := range s.traffic().servicesIn[a.Namespace()] {
		selector, selects := selectorOfService(service)
		if selects && selector.matches(a.labels) && selector.matches(b.labels) &&
			!isHeadless(service) && firstNumberedPort(service) != nil && a.maySupply(service) != b.maySupply(service) {
			return service
		}
	}
	return nil
}

// overlap is an error only where something acts on the wrong pods. Each controller keeps to those that it owns.
func (s selectorCheck) overlap(w, other *workload, same bool) findings.Finding {
	relation := "also matches the pods of"
	outcome := "kubectl logs and exec, and any Service, budget or autoscaler that uses it, would mix the two up"
	if same {
		relation = "is also the selector of"
	}
	harmful := false
	if service := s.splitService(w, other); service != nil && same {
		harmful = true
		outcome = fmt.Sprintf("the Service %s would send some connections to pods that do not declare its port", service.Name())
	}
	if s.scaling().of(w) != nil {
		harmful = true
		outcome = "its autoscaler would measure the wrong pods, or stop with AmbiguousSelector"
	}
	finding := w.Errorf(findings.SelectorMismatch, w.Get("spec", "selector"), "This selector %s the %s, so %s.", relation, other.Blame(), outcome).
		WithFixf("add a label of its own, such as app.kubernetes.io/component: %s, to the selector and the pod template, before the first release: selectors cannot change", w.Name())
	return finding.AsWarningIf(!harmful)
}

func (s selectorCheck) budgets() {
	guarded := map[*workload]*objects.Object{}
	for _, o := range s.ofKind("policy", "PodDisruptionBudget") {
		selector := selectorAt(o.Get("spec", "selector"))
		if s.unreadable[o] {
			continue
		}
		if !selector.at.IsSet() {
			s.report(o.Errorf(findings.SelectorMismatch, o.Get("spec"), "This budget has no selector, so it would protect no pod.").
				WithFix("copy spec.selector from the workload that it is for"))
			continue
		}
		selected := s.pods.selectedBy(o.Namespace(), selector)
		if len(selected) == 0 && selector.at.Len() > 0 {
			s.selectsNothing(o, selector, "the budget would protect nothing during a drain")
		}
		if selector.dependsOnRuntime() {
			continue
		}
		if i := slices.IndexFunc(selected, func(w *workload) bool { return guarded[w] != nil }); i >= 0 {
			s.reportAbout(selected[i], o.Errorf(findings.SelectorMismatch, selector.at,
				"The pods of the %s are also under the budget %s. The API server refuses to evict a pod with two budgets, so a drain would never finish.",
				selected[i].Blame(), guarded[selected[i]].Name()).WithFix("remove one budget, or narrow the selectors until no pod has two"))
		}
		for _, w := range selected {
			guarded[w] = o
		}
	}
}

// selectsNothing gives an error only when the workload that was meant is in sight, and nothing else could make the pods.
func (s selectorCheck) selectsNothing(o *objects.Object, selector podSelector, outcome string) {
	namespace := o.Namespace()
	if s.unreadable[o] || s.declaresPodsIn(namespace) {
		return
	}
	finding := o.Errorf(findings.SelectorMismatch, selector.at, "No rendered pod has these labels, so %s.", outcome)
	meant, differs := s.nearest(o, selector)
	if meant != nil && s.labelsItself(meant, differs) {
		return
	}
	operands := len(s.runtime().operands[namespace]) > 0
	if slices.ContainsFunc(s.runtime().operands[namespace], func(operand *objects.Object) bool { return selector.at.Holds(strings.ToLower(operand.Kind())) }) &&
		(meant == nil || meant.Name() != o.Name()) {
		return // Operators label their pods with the resource's kind.
	}
	if meant != nil && meant.Name() != o.Name() && (operands || o.Kind() != "Service") && s.isServed(meant, o.Kind()) {
		return // It is for an operator's pods, or is a spare budget for a component that is off.
	}
	if meant == nil {
		if i := slices.IndexFunc(s.workloads, func(w *workload) bool { return !w.IsOperatorPod() && selector.matches(w.labels) }); i >= 0 && !selector.dependsOnRuntime() {
			s.report(finding.AsWarning().WithFixf("the %s has them, but a selector stays in its own namespace: use one namespace for both", s.workloads[i].Blame()))
		} else if !operands && !s.isSharedNamespace(namespace) {
			s.report(finding.AsWarning().WithFixf("select the labels of a rendered pod, or declare the workload that makes these, as in %s",
				declaration(providedID("apps", "Deployment", namespace, o.Name()))))
		}
		return
	}
	var has, wants []string
	for _, label := range differs {
		wants = append(wants, label.Key+": "+label.Value.Text())
		if value := meant.labels.Get(label.Key); value != nil {
			has = append(has, label.Key+": "+value.Text())
		} else {
			has = append(has, "no label "+label.Key)
		}
	}
	if len(differs) == 0 {
		has = []string{"labels that fail the matchExpressions"}
		wants = []string{"the labels asked for"}
	}
	finding.Message += fmt.Sprintf(" The nearest are those of the %s, which have %s.", meant.Blame(), strings.Join(has, " and "))
	finding = finding.WithFixf("select that workload's labels, or put %s on its pod template", strings.Join(wants, " and "))
	s.reportAbout(meant, finding.AsWarningIf(operands || s.runsOperator(namespace) || meant.Name() != o.Name() && (s.isSharedNamespace(namespace) || s.isServed(meant, o.Kind()))))
}

// nearest returns the workload that a selector seems to be meant for, and the labels that it lacks.
func (s selectorCheck) nearest(o *objects.Object, selector podSelector) (best *workload, differs []doc.Field) {
	candidates := s.pods.in(o.Namespace())
	bestScore := 0
	for _, w := range candidates[:min(len(candidates), maxNearMissCandidates)] {
		var lacks []doc.Field
		score := 0
		for _, wanted := range selector.Labels.Fields() {
			if objects.HasLabel(w.labels, wanted, selectorRuntimeLabels...) {
				score += 2
				continue
			}
			lacks = append(lacks, wanted)
			if value := wanted.Value.Text(); value == w.Name() || text.Closest(value, []string{w.labels.Get(wanted.Key).Text()}) != "" {
				score++
			}
		}
		if w.Name() == o.Name() {
			score += 3
		}
		if len(candidates) == 1 && !s.isSharedNamespace(o.Namespace()) {
			score++
		}
		if score > bestScore {
			best = w
			differs = lacks
			bestScore = score
		}
	}
	return best, differs
}

// labelsItself reports whether pods may add the labels that they lack, as a database does for its primary.
func (s selectorCheck) labelsItself(w *workload, lacks []doc.Field) bool {
	return !slices.ContainsFunc(lacks, func(label doc.Field) bool { return w.labels.Get(label.Key) != nil }) &&
		slices.ContainsFunc([]string{"patch", "update"}, func(verb string) bool {
			return slices.Contains(s.allowedTo(rbac.Request{Verb: verb, Resource: "pods", Namespace: w.Namespace()}), w)
		})
}

// isServed reports whether another Service, or budget, already selects w, which suggests that this one is for other pods.
func (s selectorCheck) isServed(w *workload, kind string) bool {
	group := kinds.Parse(kind).Group
	return slices.ContainsFunc(s.ofKind(group, kind), func(o *objects.Object) bool {
		selector, selects := selectorOfService(o)
		if kind != "Service" {
			selector = selectorAt(selector.at)
		}
		return selects && o.Namespace() == w.Namespace() && selector.matches(w.labels)
	})
}

func (s selectorCheck) runsOperator(namespace string) bool {
	return len(s.allowedTo(rbac.Request{Verb: "create", Resource: "pods", Namespace: namespace})) > 0 ||
		slices.ContainsFunc([]string{"deployments", "statefulsets", "daemonsets"}, func(resource string) bool {
			return len(s.allowedTo(rbac.Request{Verb: "create", Group: "apps", Resource: resource, Namespace: namespace})) > 0
		})
}

// isSharedNamespace reports whether a namespace is there already, with pods that the render does not show.
func (s selectorCheck) isSharedNamespace(namespace string) bool {
	_, exists := s.facts.Existing.Find("", "Namespace", "", namespace)
	return exists && namespace != "default"
}

// declaresPodsIn reports whether the facts list a workload there, whose labels are not known.
func (s selectorCheck) declaresPodsIn(namespace string) bool {
	for kind, entries := range s.facts.Existing {
		if slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "Pod"}, kinds.Parse(kind).Kind) {
			for entry := range entries {
				if strings.HasPrefix(entry, namespace+"/") {
					return true
				}
			}
		}
	}
	return false
}
