package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// RolloutDeadlock names this rule.
const RolloutDeadlock findings.Rule = "rollout-deadlock"

var rolloutDeadlockRule = Rule{
	ID: RolloutDeadlock, run: rolloutDeadlock,
	Summary: "A rollout or a drain could never finish.",
}

// rolloutDeadlock finds a rollout or a drain that can never finish.
func rolloutDeadlock(x *index) {
	p := x.placement()
	for _, w := range x.workloads {
		switch replicas, _ := p.scale.least(w); {
		case x.unreadable[w.Object]:
		case w.Is("apps", "DaemonSet"):
			rolloutOfDaemons(x, w)
		case surgesFirst(w, replicas):
			if !rolloutWithoutRoom(x, p, w, replicas) {
				rolloutWithoutVolume(x, p, w, replicas)
			}
		case replicas > 1 && !w.custom:
			rolloutWithoutVolume(x, p, w, replicas)
		}
	}
	drainDeadlock(x, p.scale)
}

// rolloutShare resolves a number or a percentage of total.
func rolloutShare(n *doc.Node, total int64, roundUp bool) (share int64, ok bool) {
	digits, isPercentage := strings.CutSuffix(n.Str(), "%")
	if !isPercentage {
		return n.Int()
	}
	percent, err := strconv.ParseInt(digits, 10, 32)
	switch {
	case err != nil:
		return 0, false
	case roundUp:
		return (percent*total + 99) / 100, true
	}
	return percent * total / 100, true
}

// rolloutOnlySurges reports whether no old pod may stop until a new one is ready.
func rolloutOnlySurges(strategy *doc.Node, replicas int64) bool {
	unavailable, stated := rolloutShare(strategy.Get("rollingUpdate", "maxUnavailable"), replicas, false)
	if !stated {
		unavailable = replicas / 4
	}
	// When both come to 0, the controller lets one pod go.
	surge, stated := rolloutShare(strategy.Get("rollingUpdate", "maxSurge"), replicas, true)
	return replicas > 0 && strategy.Get("type").Str() != "Recreate" && unavailable == 0 && (!stated || surge > 0)
}

// surgesFirst reports whether an update of w needs room for one more pod before it stops any.
func surgesFirst(w *workload, replicas int64) bool {
	if w.Is("apps", "DaemonSet") {
		strategy := w.Get("spec", "updateStrategy")
		surge, _ := rolloutShare(strategy.Get("rollingUpdate", "maxSurge"), 1, true)
		return surge > 0 && strategy.Get("type").Str() != "OnDelete"
	}
	return w.Is("apps", "Deployment") && rolloutOnlySurges(w.Get("spec", "strategy"), replicas)
}

func rolloutWithoutRoom(x *index, p *placement, w *workload, replicas int64) (reported bool) {
	limits := p.limits(w)
	if slices.ContainsFunc(limits, func(l roomLimit) bool { return l.room < replicas }) {
		return false // The pods are unschedulable to begin with.
	}
	limit, found := tightest(limits, func(l roomLimit) bool { return !l.perRevision && (l.room == replicas || l.room == unlimited) })
	if !found {
		return false
	}
	when := "With no " + limit.unit + " to spare"
	if limit.room == unlimited {
		when = "Unless there is a " + limit.unit + " to spare"
	}
	priority, known := priorityOf(x, w)
	mayPreempt := limit.shared && (!known || priority.value > 0)
	x.report(w.Errorf(RolloutDeadlock, limit.at,
		"%s, and maxUnavailable comes to 0 of %d, so no old pod stops first. %s, an update's new pod would stay Pending for ever.", limit.cause, replicas, when).
		WithFix("set spec.strategy.rollingUpdate to {maxSurge: 0, maxUnavailable: 1}").AsWarningIf(limit.room == unlimited || limit.doubtful || mayPreempt))
	return true
}

// rolloutWithoutVolume finds a claim that two of w's pods need at once: two replicas, or an old pod and a new one.
func rolloutWithoutVolume(x *index, p *placement, w *workload, replicas int64) {
	if len(x.ofKind("", "PersistentVolumeClaim")) == 0 {
		return
	}
	cause := "maxUnavailable comes to 0"
	waiter := "an update's new pod"
	keeper := "the old one"
	fix := "set spec.strategy.type to Recreate, or use a StatefulSet"
	if replicas > 1 {
		cause = strconv.FormatInt(replicas, 10) + " replicas share it"
		waiter = "a second pod"
		keeper = "the first"
		fix = "give each pod a claim of its own with a StatefulSet's volumeClaimTemplates, or use ReadWriteMany"
	}
	for _, ref := range x.referencesOf(w.Object) {
		claim := x.get(ref.To)
		name := ref.At
		if claim == nil || ref.To.Kind != "PersistentVolumeClaim" {
			continue
		}
		switch modes := claim.Get("spec", "accessModes").Strs(); {
		case slices.Contains(modes, "ReadWriteOncePod"):
			x.report(w.Errorf(RolloutDeadlock, name,
				"Claim %s is ReadWriteOncePod, and %s, so %s would stay Pending while %s keeps the volume.",
				name.Str(), cause, waiter, keeper).WithFix(fix))
			return
		case slices.Equal(modes, []string{"ReadWriteOnce"}) && rolloutMayChangeNode(x, p, w, claim):
			x.report(w.Errorf(RolloutDeadlock, name,
				"Claim %s is ReadWriteOnce, and %s, so if %s lands on another node "+
					`it would wait for ever ("Multi-Attach error") while %s keeps the volume.`, name.Str(), cause, waiter, keeper).WithFix(fix).AsWarning())
			return
		}
	}
}

// rolloutMayChangeNode reports whether a new pod can land where the old pod's volume cannot follow.
func rolloutMayChangeNode(x *index, p *placement, w *workload, claim *objects.Object) bool {
	if volumes, _ := p.volumes().candidates(newClaim(x, claim, claim.Root)); slices.ContainsFunc(volumes, isNeverAttached) {
		return false
	}
	nodes, known := p.room(hostnameNodeLabel, w)
	return !followsOnNode(x, w, w) && (!known || nodes > 1)
}

// rolloutOfDaemons finds a DaemonSet that surges, and so needs two of its pods on one node.
func rolloutOfDaemons(x *index, w *workload) {
	if !surgesFirst(w, 1) {
		return
	}
	strategy := w.Get("spec", "updateStrategy")
	for _, exclusion := range podExclusions(x, w) {
		if !exclusion.perRevision && isAutomaticLabel(exclusion.topology) {
			x.report(w.Errorf(RolloutDeadlock, strategy.Get("rollingUpdate", "maxSurge"),
				"%s, but maxSurge starts the new pod beside the old one, so an update's new pod would stay Pending for ever.", exclusion).
				WithFix("set spec.updateStrategy.rollingUpdate to {maxSurge: 0, maxUnavailable: 1}"))
			return
		}
	}
}

// drainDeadlock finds a budget that allows no eviction. The pods run, and some teams mean it, so it is a warning.
func drainDeadlock(x *index, scale scaling) {
	for _, budget := range x.ofKind("policy", "PodDisruptionBudget") {
		selector := selectorAt(budget.Get("spec", "selector"))
		if !x.unreadable[budget] && selector.at.IsSet() && !selector.dependsOnRuntime() {
			drainOfBudget(x, scale, budget, x.selectable().selectedBy(budget.Namespace(), selector))
		}
	}
}

func drainOfBudget(x *index, scale scaling, budget *objects.Object, selected []*workload) {
	var pods int64
	when := ""
	more := "run more replicas"
	for _, w := range selected {
		replicas, autoscaler := scale.least(w)
		if w.Kind() == "DaemonSet" {
			return // A drain leaves these, and their number is not known.
		}
		if autoscaler != nil {
			when = fmt.Sprintf(" while autoscaler %s rests at its minimum", autoscaler.Name())
			more = "raise the autoscaler's minReplicas"
		}
		pods += max(replicas, 0)
	}
	if pods == 0 {
		return
	}
	const outcome = `a node drain would never finish ("Cannot evict pod as it would violate the pod's disruption budget")`
	least := budget.Get("spec", "minAvailable")
	most := budget.Get("spec", "maxUnavailable")
	if needed, stated := rolloutShare(least, pods, true); stated && needed >= pods {
		fix := "use maxUnavailable: 1 instead"
		if least.Str() != "100%" {
			fix += ", or " + more
		}
		x.report(budget.Errorf(RolloutDeadlock, least, "minAvailable comes to %d of %d pods%s, so %s.", needed, pods, when, outcome).
			WithFix(fix).AsWarning())
	} else if spare, stated := rolloutShare(most, pods, true); stated && spare == 0 {
		x.report(budget.Errorf(RolloutDeadlock, most, "maxUnavailable is 0, so %s.", outcome).WithFix("set maxUnavailable to 1").AsWarning())
	}
}
