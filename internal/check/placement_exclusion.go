package check

import (
	"cmp"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
)

// mostRivals bounds the work for a port or a label that very many workloads share.
const mostRivals = 16

// A podExclusion is what keeps two pods of one workload off the same node, or out of the same zone.
type podExclusion struct {
	at *doc.Node
	// topology is the node label whose every value takes one pod.
	topology string
	// port is 0 for anti-affinity.
	port int64
	// perRevision says that old and new pods may share.
	perRevision bool
}

func podExclusions(x *index, w *workload) []podExclusion {
	var all []podExclusion
	if ports := hostPorts(w); len(ports) > 0 {
		all = append(all, podExclusion{at: ports[0].at, topology: hostnameNodeLabel, port: ports[0].number})
	}
	for _, term := range antiAffinityTerms(w) {
		if termSelects(x, w, term, w) {
			all = append(all, podExclusion{at: term, topology: term.Get("topologyKey").Str(), perRevision: term.Get("matchLabelKeys").Len() > 0})
		}
	}
	return all
}

// String reads like "Host port 80 allows one pod per node".
func (e podExclusion) String() string {
	if e.port != 0 {
		return fmt.Sprintf("Host port %d allows one pod per node", e.port)
	}
	return "Required anti-affinity allows one pod per " + topologyUnit(e.topology)
}

func topologyUnit(topology string) string {
	if topology == hostnameNodeLabel {
		return "node"
	}
	return topology
}

type hostPort struct {
	at                *doc.Node
	number            int64
	protocol, address string
}

// hostPorts returns the ports that the scheduler reserves: those of the containers that keep running.
func hostPorts(w *workload) (all []hostPort) {
	for _, container := range runningContainers(w.pod) {
		for _, port := range container.Get("ports").Items() {
			number := port.Get("hostPort")
			if number.IntOr(0) == 0 && w.pod.Get("hostNetwork").IsTrue() {
				number = port.Get("containerPort") // The API server makes it a host port.
			}
			if number.IntOr(0) > 0 {
				all = append(all, hostPort{number, number.IntOr(0), transportOf(port), cmp.Or(port.Get("hostIP").Str(), "0.0.0.0")})
			}
		}
	}
	return all
}

func (p hostPort) collides(other hostPort) bool {
	return p.number == other.number && p.protocol == other.protocol && (p.address == other.address || p.address == "0.0.0.0" || other.address == "0.0.0.0")
}

// A rival is another workload that keeps running, and whose pods keep a workload's off their node or out of their zone.
type rival struct {
	podExclusion
	other *workload
}

// String reads like "The DaemonSet edge/proxy takes host port 80 too".
func (r rival) String() string {
	if r.port != 0 {
		return fmt.Sprintf("The %s takes host port %d too", r.other.Blame(), r.port)
	}
	return fmt.Sprintf("Required anti-affinity lets no pod share a %s with the %s", topologyUnit(r.topology), r.other.Blame())
}

func (r rival) fix() string {
	if r.port != 0 {
		return "give one of them another port, or nodes of its own"
	}
	return "narrow the anti-affinity's labelSelector, or make it preferred"
}

type rivalries map[*workload][]rival

func newRivalries(x *index) rivalries {
	all := rivalries{}
	add := func(w, other *workload, e podExclusion) {
		if w != other && keepsRunning(x, other) && len(all[w]) < mostRivals && !all.has(w, other, e.topology) {
			all[w] = append(all[w], rival{e, other})
		}
	}
	type holder struct {
		hostPort
		*workload
	}
	holders := map[int64][]holder{}
	for _, w := range x.allWorkloads() {
		for _, port := range hostPorts(w) {
			for _, earlier := range holders[port.number] {
				if port.collides(earlier.hostPort) {
					add(w, earlier.workload, podExclusion{at: port.at, topology: hostnameNodeLabel, port: port.number})
					add(earlier.workload, w, podExclusion{at: earlier.at, topology: hostnameNodeLabel, port: port.number})
				}
			}
			if len(holders[port.number]) < mostRivals {
				holders[port.number] = append(holders[port.number], holder{port, w})
			}
		}
		for _, term := range antiAffinityTerms(w) {
			for _, other := range termCandidates(x, w, term) {
				hasRoom := len(all[w]) < mostRivals || len(all[other]) < mostRivals
				if hasRoom && termSelects(x, w, term, other) {
					topology := term.Get("topologyKey").Str()
					add(w, other, podExclusion{at: term, topology: topology})
					add(other, w, podExclusion{at: cmp.Or(other.labels, other.pod), topology: topology})
				}
			}
		}
	}
	return all
}

func (all rivalries) has(w, other *workload, topology string) bool {
	return slices.ContainsFunc(all[w], func(r rival) bool { return r.other == other && r.topology == topology })
}

// covers reports whether a DaemonSet has a pod on every node of a pool that w's pods could use.
func (p *placement) covers(daemons, w *workload, pool placementPool) bool {
	if !daemons.Is("apps", "DaemonSet") || p.judgeTaints(daemons, pool).odds != placementFits {
		return false
	}
	for _, own := range p.demands(w).terms {
		if !slices.ContainsFunc(p.demands(daemons).terms, func(term nodeTerm) bool {
			return !slices.ContainsFunc(term, func(c nodeCondition) bool { return !pool.surelyMeets(c) && !own.implies(c) })
		}) {
			return false
		}
	}
	return true
}

// daemonMeets reports whether a DaemonSet would have a pod on a node that other needs.
func (p *placement) daemonMeets(daemons, other *workload) (meets, sure bool) {
	open := p.openPools(other)
	coversAll := len(open) > 0 && !slices.ContainsFunc(open, func(pool placementPool) bool { return !p.covers(daemons, other, pool) })
	if !other.Is("apps", "DaemonSet") {
		return coversAll && !p.x.isRendered(other.Object), true // A rendered one gets the finding itself.
	}
	for _, pool := range open {
		if p.surelyFits(daemons, pool) && p.surelyFits(other, pool) {
			return true, true
		}
		isSpare := p.judge(daemons, pool).unmet.key == osNodeLabel || p.judge(other, pool).unmet.key == osNodeLabel
		if !isSpare && p.judge(daemons, pool).odds != placementRefused {
			meets = meets || p.covers(daemons, other, pool) || p.covers(other, daemons, pool)
		}
	}
	return meets, false
}

// cannotShareNode reports whether no node could hold a pod of each.
func (p *placement) cannotShareNode(a, b *workload) bool {
	if p.rivals().has(a, b, hostnameNodeLabel) || p.rivals().has(b, a, hostnameNodeLabel) {
		return true
	}
	both := *p.demands(a)
	both.and(p.demands(b).terms...)
	return len(both.terms) == 0 || len(p.pools) > 0 &&
		!slices.ContainsFunc(p.openPools(a), func(pool placementPool) bool { return p.judge(b, pool).odds != placementRefused })
}
