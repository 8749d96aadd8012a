package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
)

const (
	controlPlaneNodeLabel = "node-role.kubernetes.io/control-plane"
	masterNodeLabel       = "node-role.kubernetes.io/master"
	hostnameNodeLabel     = "kubernetes.io/hostname"
	osNodeLabel           = "kubernetes.io/os"
	zoneLabelPrefix       = "topology.kubernetes.io/"
	uninitializedTaint    = "node.cloudprovider.kubernetes.io/uninitialized"
	requiredToSchedule    = "requiredDuringSchedulingIgnoredDuringExecution"
)

// automaticNodeLabels start the keys that kubelets and clouds set, which a pool need not list.
var automaticNodeLabels = []string{
	nodeNameKey, hostnameNodeLabel, osNodeLabel, "kubernetes.io/arch", "node.kubernetes.io/instance-type",
	zoneLabelPrefix, "beta.kubernetes.io/", "failure-domain.beta.kubernetes.io/",
}

// A placementOdds says whether a pod can land in a pool. A greater one is worse.
type placementOdds uint8

const (
	placementFits placementOdds = iota
	placementDoubtful
	placementRefused
)

// A placementVerdict is what keeps a pod out of a pool. The zero one is nothing.
type placementVerdict struct {
	odds placementOdds
	at   *doc.Node
	// unmet is the condition that does not hold, unless taint is set.
	unmet nodeCondition
	taint *cluster.Taint
}

func (v placementVerdict) and(other placementVerdict) placementVerdict {
	if other.odds > v.odds {
		return other
	}
	return v
}

type placementPool struct {
	name string
	cluster.NodePool
}

// A placement is the scheduler's view of the pools that have nodes, by name.
type placement struct {
	x     *index
	pools []placementPool
	scale scaling
	// uninitialized says that the taint which a cloud controller manager clears is still there.
	uninitialized bool

	openTo   map[*workload][]placementPool
	volumes  func() staticVolumes
	rivals   func() rivalries
	capacity func() *nodeCapacity
	mayGrow  func() bool
	// byLabel holds all the workloads, the pods of operators included.
	byLabel func() *labelIndex[*workload]
}

func newPlacement(x *index) *placement {
	p := &placement{x: x, scale: x.scaling(), openTo: map[*workload][]placementPool{}}
	for _, name := range slices.Sorted(maps.Keys(x.facts.Nodes)) {
		if pool := x.facts.Nodes[name]; pool.Count == nil || *pool.Count > 0 {
			p.pools = append(p.pools, placementPool{name, pool})
		}
	}
	p.volumes = sync.OnceValue(func() staticVolumes { return newStaticVolumes(x) })
	p.rivals = sync.OnceValue(func() rivalries { return newRivalries(x) })
	p.capacity = sync.OnceValue(func() *nodeCapacity { return newNodeCapacity(p) })
	p.byLabel = sync.OnceValue(func() *labelIndex[*workload] {
		return newLabelIndex(x.allWorkloads(), func(w *workload) *doc.Node { return w.labels })
	})
	p.mayGrow = sync.OnceValue(x.nodesMayGrow)
	return p
}

func (p *placement) best(w *workload) placementOdds {
	best := placementRefused
	for _, pool := range p.pools {
		best = min(best, p.judge(w, pool).odds)
	}
	return best
}

// judge holds a pod to a pool's labels and taints.
func (p *placement) judge(w *workload, pool placementPool) placementVerdict {
	verdict := placementVerdict{odds: placementRefused}
	for i, term := range p.demands(w).terms {
		var all placementVerdict
		for _, c := range term {
			all = all.and(p.require(pool, c))
		}
		if i == 0 || all.odds < verdict.odds {
			verdict = all
		}
	}
	return verdict.and(p.judgeTaints(w, pool))
}

func (p *placement) judgeTaints(w *workload, pool placementPool) (verdict placementVerdict) {
	class := runtimeClassOf(p.x, w)
	// A DaemonSet's controller picks the nodes before the class has added anything to a pod.
	classCounts := w.pod.Get("runtimeClassName").IsSet() && !w.Is("apps", "DaemonSet")
	for i, taint := range pool.Taints {
		switch {
		case taint.Effect == "PreferNoSchedule", taint.Key == uninitializedTaint && !p.uninitialized, toleratesTaint(w, taint):
		case taint.Effect == "NoSchedule" && w.pod.Get("nodeName").Str() != "": // The scheduler never sees the pod.
		case classCounts && class != nil && objects.Tolerates(class.Get("scheduling"), taint.Key, taint.Value, taint.Effect):
		default:
			refusal := placementVerdict{odds: placementRefused, at: w.pod.Get("tolerations"), taint: &pool.Taints[i]}
			if classCounts && class == nil {
				refusal.odds = placementDoubtful // The class may add tolerations.
			}
			verdict = verdict.and(refusal)
		}
	}
	return verdict
}

// require judges one condition on a node label. A label that the facts do not state may still be there, so that is no refusal.
func (p *placement) require(pool placementPool, c nodeCondition) placementVerdict {
	if c.matches(pool.Labels) {
		return placementVerdict{}
	}
	key := c.key
	_, listed := pool.Labels[key]
	isTopology := c.origin == fromSpread || c.origin == fromPodAffinity
	verdict := placementVerdict{odds: placementRefused, at: c.at, unmet: c}
	switch role := pool.Labels[controlPlaneNodeLabel]; {
	case listed && (key == osNodeLabel || c.doubtful):
		verdict.odds = placementDoubtful // Profiles assume that there are no Windows nodes.
	case listed:
	case isTopology && strings.HasPrefix(key, zoneLabelPrefix) && !p.x.facts.ZoneLabels && !p.lists(key):
		verdict.odds = placementDoubtful // Only a cloud sets these.
	case isAutomaticLabel(key), c.origin == fromVolume && !p.lists(key): // A volume's driver sets labels of its own.
		return placementVerdict{}
	case key == masterNodeLabel && role != "" && c.matches(map[string]string{key: role}):
		verdict.odds = placementDoubtful // Where the role has a value, some releases keep its older name too.
	case c.doubtful, key != controlPlaneNodeLabel && key != masterNodeLabel && !p.lists(key):
		verdict.odds = placementDoubtful
	}
	return verdict
}

func isAutomaticLabel(key string) bool {
	return slices.ContainsFunc(automaticNodeLabels, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// surelyMeets reports whether a condition holds on every node of a pool, and not only for all that the facts say.
func (pool placementPool) surelyMeets(c nodeCondition) bool {
	_, listed := pool.Labels[c.key]
	switch {
	case listed:
		return c.matches(pool.Labels)
	case c.key == osNodeLabel:
		return c.matches(map[string]string{osNodeLabel: "linux"})
	case c.key == hostnameNodeLabel:
		return c.operator == "Exists"
	}
	return strings.HasPrefix(c.key, "node-role.kubernetes.io/") && c.matches(nil)
}

// surelyFits reports whether w's selectors and tolerations allow every node of a pool.
func (p *placement) surelyFits(w *workload, pool placementPool) bool {
	return p.judge(w, pool).odds == placementFits && slices.ContainsFunc(p.demands(w).terms, func(term nodeTerm) bool {
		return !slices.ContainsFunc(term, func(c nodeCondition) bool { return !pool.surelyMeets(c) })
	})
}

// getsDaemon reports whether a DaemonSet's controller surely makes a pod for each node of a pool. It reads only the pod's own selectors.
func (p *placement) getsDaemon(w *workload, pool placementPool) bool {
	return p.judgeTaints(w, pool).odds == placementFits && slices.ContainsFunc(p.demands(w).terms, func(term nodeTerm) bool {
		return !slices.ContainsFunc(term, func(c nodeCondition) bool { return c.origin == fromSelector && c.source == "" && !pool.surelyMeets(c) })
	})
}

// sureNodes returns the fewest nodes that a DaemonSet runs on.
func (p *placement) sureNodes(w *workload) (nodes int64) {
	uncounted := int64(0)
	for _, pool := range p.pools {
		switch {
		case !p.surelyFits(w, pool):
		case pool.Count == nil:
			uncounted = 1 // A profile's pools may all be one machine.
		default:
			nodes += int64(*pool.Count)
		}
	}
	return max(nodes, uncounted)
}

func (p *placement) lists(key string) bool {
	return slices.ContainsFunc(p.pools, func(pool placementPool) bool {
		_, listed := pool.Labels[key]
		return listed
	})
}

// daemonTolerations are the conditions, under node.kubernetes.io/, that a DaemonSet's pods tolerate unasked.
var daemonTolerations = []string{"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}

func toleratesTaint(w *workload, taint cluster.Taint) bool {
	if condition, found := strings.CutPrefix(taint.Key, "node.kubernetes.io/"); found {
		forDaemons := slices.Contains(daemonTolerations, condition) || condition == "network-unavailable" && w.pod.Get("hostNetwork").IsTrue()
		if taint.Effect == "NoExecute" && (condition == "not-ready" || condition == "unreachable") ||
			taint.Effect == "NoSchedule" && forDaemons && w.Kind() == "DaemonSet" {
			return true
		}
	}
	// Many clusters let a pod tolerate the taint that is named after an extended resource which it asks for.
	asksForIt := func(c *doc.Node) bool { return c.Get("resources", "limits", taint.Key).IsSet() }
	return objects.Tolerates(w.pod, taint.Key, taint.Value, taint.Effect) || taint.Effect == "NoSchedule" && objects.FindContainer(w.pod, asksForIt) != nil
}

// explain is a clause that follows the pool's name.
func (v placementVerdict) explain(pool placementPool) string {
	key := v.unmet.key
	value, listed := pool.Labels[key]
	asker := ""
	if v.unmet.source != "" {
		asker = ", against what " + v.unmet.source + " requires"
	}
	switch {
	case v.taint != nil:
		return fmt.Sprintf("has the taint %s:%s, which the pod does not tolerate", strings.TrimSuffix(v.taint.Key+"="+v.taint.Value, "="), v.taint.Effect)
	case listed:
		return fmt.Sprintf("has %s=%q%s", key, value, asker)
	case v.odds == placementDoubtful:
		return "is not known to have the label " + key + asker
	}
	return "has no label " + key + asker
}
