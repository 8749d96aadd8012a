package check

import (
	"cmp"
	"maps"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// ClassConflict names this rule.
const ClassConflict findings.Rule = "class-conflict"

var classConflictRule = Rule{
	ID: ClassConflict, run: classConflict,
	Summary: "A pod contradicts its PriorityClass or its RuntimeClass.",
}

const (
	preemptsByDefault       = "PreemptLowerPriority"
	clusterCriticalPriority = 2_000_000_000
	nodeCriticalPriority    = clusterCriticalPriority + 1000
)

func classConflict(x *index) {
	for _, w := range x.workloads {
		if !makesPods(x, w) {
			continue
		}
		if w.pod.Get("priority").IsSet() || w.pod.Get("preemptionPolicy").IsSet() {
			priorityConflict(x, w)
		}
		runtimeConflict(x, w)
	}
	first := defaultPriorityClass(x)
	for _, class := range x.ofKind(schedulingGroup, "PriorityClass") {
		if isDefault := class.Get("globalDefault"); isDefault.IsTrue() && class != first {
			x.report(class.Errorf(ClassConflict, isDefault, "PriorityClass %s is the global default too, and the API server refuses a second one.", first.Name()).
				WithFix("keep globalDefault on one of the two"))
		}
	}
}

// A podPriority is what a pod gets from its class. The name is "" if it has none.
type podPriority struct {
	class, policy string
	value         int64
}

// priorityOf is not known for a class whose manifest Sluice does not have.
func priorityOf(x *index, w *workload) (priority podPriority, known bool) {
	name := w.pod.Get("priorityClassName").Str()
	class := x.find(schedulingGroup, "PriorityClass", "", name)
	switch name {
	case "system-cluster-critical":
		return podPriority{name, preemptsByDefault, clusterCriticalPriority}, true
	case "system-node-critical":
		return podPriority{name, preemptsByDefault, nodeCriticalPriority}, true
	case "":
		class = defaultPriorityClass(x)
	}
	if class == nil {
		return podPriority{class: name, policy: preemptsByDefault}, name == ""
	}
	return podPriority{class.Name(), cmp.Or(class.Get("preemptionPolicy").Str(), preemptsByDefault), class.Get("value").IntOr(0)}, true
}

func defaultPriorityClass(x *index) *objects.Object {
	for _, class := range x.ofKind(schedulingGroup, "PriorityClass") {
		if class.Get("globalDefault").IsTrue() {
			return class
		}
	}
	return nil
}

func priorityConflict(x *index, w *workload) {
	given, known := priorityOf(x, w)
	if !known {
		return
	}
	// The cluster may have a default class that happens to agree.
	source := "PriorityClass " + given.class + " gives"
	unsure := given.class == ""
	if unsure {
		source = "a pod with no class gets"
	}
	if stated := w.pod.Get("priority"); stated.IntOr(given.value) != given.value {
		x.reportAbout(w, w.Errorf(ClassConflict, stated, "The pod states the priority %s, but %s %d, so no pod would be created (FailedCreate).", stated.Text(), source, given.value).
			WithFix("remove priority, and name a class of that value in priorityClassName").AsWarningIf(unsure))
	}
	if stated := w.pod.Get("preemptionPolicy"); stated.IsSet() && stated.Str() != given.policy {
		x.reportAbout(w, w.Errorf(ClassConflict, stated, "The pod states the preemptionPolicy %s, but %s %s, so no pod would be created (FailedCreate).", stated.Text(), source, given.policy).
			WithFix("remove preemptionPolicy, and name a class with that policy in priorityClassName").AsWarningIf(unsure))
	}
}

// runtimeClassOf returns nil if w names no class, or one whose manifest Sluice does not have.
func runtimeClassOf(x *index, w *workload) *objects.Object {
	if name := w.pod.Get("runtimeClassName").Str(); name != "" {
		return x.find("node.k8s.io", "RuntimeClass", "", name)
	}
	return nil
}

func runtimeConflict(x *index, w *workload) {
	class := runtimeClassOf(x, w)
	if class == nil && w.pod.Get("runtimeClassName").Str() != "" {
		return
	}
	const refused = "so no pod would be created (FailedCreate)."
	overhead := w.pod.Get("overhead")
	const fix = "remove overhead, which the API server takes from the RuntimeClass"
	if class == nil {
		if overhead.Len() > 0 {
			x.reportAbout(w, w.Errorf(ClassConflict, overhead, "The pod states an overhead but names no RuntimeClass, "+refused).WithFix(fix))
		}
		return
	}
	if overhead.Len() > 0 && !maps.EqualFunc(amountsOf(overhead), amountsOf(class.Get("overhead", "podFixed")), resource.Quantity.Equal) {
		x.reportAbout(w, w.Errorf(ClassConflict, overhead, "The pod's overhead is not that of RuntimeClass %s, "+refused, class.Name()).WithFix(fix))
	}
	for _, wanted := range class.Get("scheduling", "nodeSelector").Fields() {
		if own := w.pod.Get("nodeSelector", wanted.Key); own.IsSet() && own.Text() != wanted.Value.Text() {
			x.reportAbout(w, w.Errorf(ClassConflict, own, "The pod selects %s=%q, but RuntimeClass %s selects %q, "+refused, wanted.Key, own.Text(), class.Name(), wanted.Value.Text()).
				WithFixf("remove %s from the pod's nodeSelector, or use another class", wanted.Key))
		}
	}
}
