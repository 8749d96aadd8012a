package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// Unschedulable names this rule.
const Unschedulable findings.Rule = "unschedulable"

var unschedulableRule = Rule{
	ID: Unschedulable, run: unschedulable,
	Summary: "No node fits a pod, or the nodes have no room for all its replicas.",
}

// unschedulable finds a pod that no node pool fits, and more replicas than there is room for.
func unschedulable(x *index) {
	settled := x.placement()
	fresh := newPlacement(x)
	fresh.uninitialized = true
	nodesGetReady := slices.ContainsFunc(x.workloads, func(w *workload) bool { return initializesNodes(w) && fresh.best(w) != placementRefused })
	for _, w := range x.workloads {
		if w.Get("spec", "replicas").IntOr(1) == 0 || x.unreadable[w.Object] {
			continue
		}
		unknownNodeName(x, w)
		p := settled
		if !nodesGetReady && initializesNodes(w) {
			p = fresh
		}
		switch odds := p.best(w); {
		case len(p.demands(w).terms) == 0:
			unschedulableByItself(x, w, p.demands(w))
		case len(p.pools) == 0:
		case odds != placementFits:
			unschedulableAnywhere(x, p, w, odds)
			if odds == placementDoubtful {
				unschedulableAmongOthers(p, w)
			}
		default:
			unschedulableAmongOthers(p, w)
		}
	}
}

// unknownNodeName finds a pod that is pinned to none of the Nodes among the cluster's objects.
func unknownNodeName(x *index, w *workload) {
	name := w.pod.Get("nodeName")
	if name.Str() == "" || len(x.ofKind("", "Node")) == 0 || x.find("", "Node", "", name.Str()) != nil {
		return
	}
	x.report(w.Errorf(Unschedulable, name, "The cluster has no node %q, so the pod would stay Pending until it is deleted.", name.Str()).
		WithFix("name one of its nodes, or use a nodeSelector").AsWarning())
}

// unschedulableAmongOthers finds a pod that some node would take, but for the other pods.
func unschedulableAmongOthers(p *placement, w *workload) {
	switch {
	case !makesPods(p.x, w):
	case unmetAffinity(p, w):
	case w.Is("apps", "DaemonSet"):
		unschedulableDaemons(p, w)
	default:
		unschedulableReplicas(p, w)
	}
}

// unschedulableByItself reports demands that no node could meet, on any cluster.
func unschedulableByItself(x *index, w *workload, d *nodeDemands) {
	if d.emptyTerm != nil {
		x.reportAbout(w, w.Errorf(Unschedulable, d.emptyTerm, "An empty node selector term matches no node, so the pod would %s.", unplacedOutcome(w)).
			WithFix("remove the required node affinity, or give the term matchExpressions").AsWarningIf(w.Kind() == "DaemonSet"))
		return
	}
	var words []string
	doubtful := w.Kind() == "DaemonSet" // Some teams park one this way.
	for _, c := range d.conflict {
		words = append(words, c.String())
		doubtful = doubtful || c.doubtful
	}
	x.reportAbout(w, w.Errorf(Unschedulable, d.conflict[len(d.conflict)-1].at, "No node can meet all of these, so the pod would %s: %s.", unplacedOutcome(w), strings.Join(words, "; ")).
		WithFixf("make the conditions on %s agree. For alternatives, list several values in one expression, or use several terms", d.conflict[0].key).AsWarningIf(doubtful))
}

func unplacedOutcome(w *workload) string {
	switch {
	case w.Kind() == "DaemonSet":
		return "run on no node"
	case w.pod.Get("nodeName").Str() != "":
		return "be rejected by the kubelet"
	}
	return "stay Pending (FailedScheduling)"
}

// initializesNodes reports whether w is a cloud controller manager, which cannot wait for one to clear the taint of new nodes.
func initializesNodes(w *workload) bool {
	if w.Kind() != "Deployment" && w.Kind() != "DaemonSet" || strings.Contains(w.Name(), "operator") {
		return false
	}
	isManager := func(c *doc.Node) bool {
		return launches(c, "cloud-controller", "cloud-node-manager", "-ccm", "vsphere-cpi")
	}
	runsManager := func(pod *doc.Node) bool { return objects.FindContainer(pod, isManager) != nil }
	return holdsOf(w.pod, "runs a cloud controller manager", runsManager) || strings.Contains(w.Name(), "cloud-controller")
}

func unschedulableAnywhere(x *index, p *placement, w *workload, odds placementOdds) {
	var reasons []string
	var closest placementVerdict
	var closestPool placementPool
	for i, pool := range p.pools {
		verdict := p.judge(w, pool)
		reasons = append(reasons, pool.name+" "+verdict.explain(pool))
		if i == 0 || verdict.distance(pool) < closest.distance(closestPool) {
			closest = verdict
			closestPool = pool
		}
	}
	if w.Kind() == "DaemonSet" && closest.unmet.key == osNodeLabel {
		return // Charts ship one for each operating system, and the spare does no harm.
	}
	outcome := unplacedOutcome(w)
	// A pool that is scaled to zero is missing from captured facts.
	if closest.taint == nil && !strings.HasPrefix(closest.unmet.key, "node-role.kubernetes.io/") && p.mayGrow() {
		odds = placementDoubtful
	}
	if closest.taint != nil && closest.taint.Key == uninitializedTaint {
		outcome += ", and only this controller clears that taint"
	}
	verb := "fits this pod, so it would"
	if odds == placementDoubtful {
		verb = "is known to fit this pod, so it may"
	}
	finding := w.Errorf(Unschedulable, cmp.Or(closest.at, w.pod), "No node pool %s %s. Pool %s.", verb, outcome, strings.Join(reasons, "; pool ")).
		WithFix(closest.fix(closestPool))
	x.reportAbout(w, finding.AsWarningIf(odds == placementDoubtful))
}

// distance ranks pools by how likely each is the one that the author meant.
func (v placementVerdict) distance(pool placementPool) int {
	_, listed := pool.Labels[v.unmet.key]
	switch {
	case v.odds == placementDoubtful:
		return 0
	case listed:
		return 1
	case v.taint != nil:
		return 2
	}
	return 3
}

func (v placementVerdict) fix(pool placementPool) string {
	value, listed := pool.Labels[v.unmet.key]
	switch {
	case v.taint != nil:
		return fmt.Sprintf("add the toleration {key: %s, operator: Exists, effect: %s}", v.taint.Key, v.taint.Effect)
	case v.unmet.source != "":
		return fmt.Sprintf("let the pod run on the nodes that %s requires, or correct its condition on %s", v.unmet.source, v.unmet.key)
	case v.unmet.origin != fromSelector:
		return fmt.Sprintf("use a topologyKey that the nodes have, such as %s, or list %s in the labels of the cluster's nodes", hostnameNodeLabel, v.unmet.key)
	case listed && v.at.Kind() == doc.StringKind:
		return fmt.Sprintf("select %s: %q, or use node affinity with operator Exists", v.unmet.key, value)
	case listed:
		return fmt.Sprintf("make the expression match %s=%q", v.unmet.key, value)
	}
	fix := fmt.Sprintf("stop requiring %s, or state the pool that has it in the cluster's nodes", v.unmet.key)
	if _, isControlPlane := pool.Labels[controlPlaneNodeLabel]; isControlPlane && v.unmet.key == masterNodeLabel {
		return "select and tolerate " + controlPlaneNodeLabel + ", which replaced it"
	}
	if near := text.Closest(v.unmet.key, slices.Sorted(maps.Keys(pool.Labels))); near != "" {
		return fmt.Sprintf("did you mean %s? If not, %s", near, fix)
	}
	return fix
}

func unschedulableReplicas(p *placement, w *workload) {
	replicas := p.scale.pods(w)
	limit, found := tightest(p.limits(w), func(l roomLimit) bool { return l.room < replicas && !l.blamesOther })
	if !found {
		return
	}
	outcome := fmt.Sprintf("room for %d of the %d replicas. The rest would", limit.room, replicas)
	fix := fmt.Sprintf("lower the replicas to %d, add nodes, or %s", limit.room, limit.fix)
	if limit.room == 0 {
		outcome = "no room for this pod. It would"
		fix = limit.fix
	}
	p.x.reportAbout(w, w.Errorf(Unschedulable, limit.at, "%s, which leaves %s %s.", limit.cause, outcome, unplacedOutcome(w)).WithFix(fix).AsWarningIf(limit.doubtful))
}

// unschedulableDaemons finds a DaemonSet whose pod cannot start on some of the nodes that it is made for.
func unschedulableDaemons(p *placement, w *workload) {
	for _, pool := range p.pools {
		if verdict := p.judge(w, pool); verdict.odds == placementRefused && p.getsDaemon(w, pool) {
			p.x.report(w.Errorf(Unschedulable, verdict.at, "The DaemonSet makes a pod for each node of pool %s, which %s, so those pods would stay Pending (FailedScheduling).",
				pool.name, verdict.explain(pool)).WithFixf("give the pod a nodeSelector on %s that leaves that pool out", verdict.unmet.key).AsWarningIf(pool.Count == nil))
			return
		}
	}
	for _, rival := range p.rivals()[w] {
		if rival.topology != hostnameNodeLabel {
			continue
		}
		if meets, sure := p.daemonMeets(w, rival.other); meets {
			p.x.report(w.Errorf(Unschedulable, rival.at, "%s, and this DaemonSet runs wherever that does, so the pod that comes second would stay Pending (FailedScheduling).", rival).
				WithFix(rival.fix()).AsWarningIf(!sure))
			return
		}
	}
	if limit, found := p.capacity().daemonShortage(w); found {
		p.x.report(w.Errorf(Unschedulable, limit.at, "%s, so a pod would stay Pending there (FailedScheduling).", limit.cause).WithFix(limit.fix).AsWarningIf(limit.doubtful))
	}
}
