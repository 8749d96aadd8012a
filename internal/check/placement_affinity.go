package check

import (
	"fmt"
	"maps"
	"slices"

	"sluice.dev/sluice/internal/doc"
)

func affinityTerms(w *workload) []*doc.Node     { return requiredPodTerms(w, "podAffinity") }
func antiAffinityTerms(w *workload) []*doc.Node { return requiredPodTerms(w, "podAntiAffinity") }

func requiredPodTerms(w *workload, side string) []*doc.Node {
	return w.pod.Get("affinity", side, requiredToSchedule).Items()
}

// termReaches reports whether a term of owner's looks into a namespace. One that is not known has only the label with its name.
func termReaches(x *index, owner *workload, term *doc.Node, namespace string) bool {
	named := term.Get("namespaces").Strs()
	selector := term.Get("namespaceSelector")
	if !selector.IsSet() {
		return slices.Contains(named, namespace) || len(named) == 0 && namespace == owner.Namespace()
	}
	matches, _ := x.matchNamespace(selector, namespace)
	return matches || slices.Contains(named, namespace)
}

// termSelects reports whether a term of owner's surely matches all of other's pods.
func termSelects(x *index, owner *workload, term *doc.Node, other *workload) bool {
	selector := selectorAt(term.Get("labelSelector"))
	if !selector.at.IsSet() || selector.Malformed || selector.dependsOnRuntime() || !selector.matches(other.labels) || !termReaches(x, owner, term, other.Namespace()) {
		return false
	}
	differs := func(key string) bool {
		own := owner.labels.Get(key)
		return own != nil && !own.Equal(other.labels.Get(key)) || owner != other && slices.Contains(selectorRuntimeLabels, key)
	}
	agrees := func(key string) bool { return !differs(key) }
	return !slices.ContainsFunc(term.Get("matchLabelKeys").Strs(), differs) && !slices.ContainsFunc(term.Get("mismatchLabelKeys").Strs(), agrees)
}

// termCandidates returns the workloads whose pods a term may match.
func termCandidates(x *index, owner *workload, term *doc.Node) (all []*workload) {
	selector := selectorAt(term.Get("labelSelector"))
	if term.Get("namespaceSelector").IsSet() {
		return slices.DeleteFunc(x.placement().byLabel().selectedAnywhereBy(selector), func(w *workload) bool { return !termReaches(x, owner, term, w.Namespace()) })
	}
	namespaces := term.Get("namespaces").Strs()
	if len(namespaces) == 0 {
		namespaces = []string{owner.Namespace()}
	}
	for _, namespace := range namespaces {
		all = append(all, x.selectable().selectedBy(namespace, selector)...)
	}
	return all
}

// affinityPeers returns the workloads whose pods w may join, itself included. The scheduler wants one pod that matches every term.
func affinityPeers(x *index, w *workload) (peers []*workload) {
	for i, term := range affinityTerms(w) {
		matched := termCandidates(x, w, term)
		if i == 0 {
			peers = matched
		}
		peers = slices.DeleteFunc(peers, func(peer *workload) bool {
			// No two workloads have the same revision.
			isOtherRevision := peer != w && w.Is("apps", "Deployment") && term.Get("matchLabelKeys").Holds("pod-template-hash")
			return isOtherRevision || !makesPods(x, peer) || i > 0 && !slices.Contains(matched, peer)
		})
	}
	return peers
}

// unmetAffinity reports required pod affinity that no known pod can satisfy. Mostly it warns, since the cluster has other pods.
func unmetAffinity(p *placement, w *workload) (reported bool) {
	x := p.x
	terms := affinityTerms(w)
	if len(terms) == 0 || w.pod.Get("nodeName").Str() != "" {
		return false
	}
	for _, term := range terms {
		if !term.Get("labelSelector").IsSet() {
			x.reportAbout(w, w.Errorf(Unschedulable, term, "A pod affinity term with no labelSelector matches no pod, so this one would stay Pending (FailedScheduling).").
				WithFix("add a labelSelector for the pods to join"))
			return true
		}
	}
	peers := affinityPeers(x, w)
	var problem, fix string
	switch {
	case slices.Equal(peers, []*workload{w}) && w.Is("apps", "DaemonSet") && followsOnNode(x, w, w) && p.sureNodes(w) > 1:
		problem = "The pod must run beside another of its own DaemonSet, which only the first is excused from"
		fix = "remove the pod affinity"
	case slices.Contains(peers, w):
		return false // The first pod of a group that selects itself may go anywhere.
	case len(peers) == 0:
		problem, fix = explainNoPeers(x, w, terms)
	case !slices.ContainsFunc(peers, func(peer *workload) bool { return p.canJoin(w, peer) }):
		problem = fmt.Sprintf("The pod must run beside the %s, but selectors, taints, host ports or anti-affinity keep the two apart", peers[0].Blame())
		fix = "let both run on the same nodes, or make the affinity preferred"
	case !canStart(x, w, map[*workload]bool{}):
		problem = fmt.Sprintf("The pod must run beside the %s, whose own affinity waits for a pod that cannot start first either", peers[0].Blame())
		fix = "keep the affinity on one side only"
	default:
		return false
	}
	x.report(w.Errorf(Unschedulable, terms[0], "%s. Unless the cluster has another pod that matches, it would stay Pending (FailedScheduling).", problem).WithFix(fix).AsWarning())
	return true
}

func explainNoPeers(x *index, w *workload, terms []*doc.Node) (problem, fix string) {
	if len(terms) > 1 && !slices.ContainsFunc(terms, func(term *doc.Node) bool { return len(termCandidates(x, w, term)) == 0 }) {
		return "The scheduler looks for one pod that matches all the required affinity terms, and no known pod does", "keep one term required, and make the others preferred"
	}
	selector := selectorAt(terms[0].Get("labelSelector"))
	for _, other := range x.allWorkloads() {
		if selector.matches(other.labels) && !termReaches(x, w, terms[0], other.Namespace()) {
			return fmt.Sprintf("The required pod affinity matches the %s, but does not look into its namespace", other.Blame()), fmt.Sprintf("add %s to the term's namespaces", other.Namespace())
		}
	}
	return "The required pod affinity matches no known pod", "correct its labelSelector, or make the affinity preferred"
}

// canJoin reports whether a pod of w can be in the same domains as one of peer.
func (p *placement) canJoin(w, peer *workload) bool {
	for _, term := range affinityTerms(w) {
		topology := term.Get("topologyKey").Str()
		if p.rivals().has(w, peer, topology) || topology == hostnameNodeLabel && p.cannotShareNode(w, peer) {
			return false
		}
		own, isKnown := p.podsPerDomain(w, topology)
		theirs, areKnown := p.podsPerDomain(peer, topology)
		if isKnown && areKnown && !slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(value string) bool { return theirs[value] > 0 }) {
			return false
		}
	}
	return true
}

// canStart is false if w's affinity leads only to workloads that wait for each other.
func canStart(x *index, w *workload, waiting map[*workload]bool) bool {
	if waiting[w] {
		return false
	}
	waiting[w] = true
	peers := affinityPeers(x, w)
	return len(peers) == 0 || !x.isRendered(w.Object) || slices.Contains(peers, w) ||
		slices.ContainsFunc(peers, func(peer *workload) bool { return canStart(x, peer, waiting) })
}

// affinityLimits bounds pods that must all be in one domain, or that must each have a peer's node to themselves.
func (p *placement) affinityLimits(w *workload) (all []roomLimit) {
	peers := affinityPeers(p.x, w)
	if len(peers) != 1 || w.pod.Get("nodeName").Str() != "" {
		return nil
	}
	for _, term := range affinityTerms(w) {
		topology := term.Get("topologyKey").Str()
		limit := roomLimit{
			room: p.podsInOneDomain(w, topology), at: term, unit: topologyUnit(topology), fix: "make the affinity preferred",
			perRevision: p.sharesAcrossRevisions(w) || term.Get("matchLabelKeys").Len() > 0,
		}
		limit.cause = fmt.Sprintf("Required pod affinity keeps the pods in one %s, where at most %d can run", limit.unit, limit.room)
		if peer := peers[0]; peer != w {
			if !peer.Meaning().Replicas || p.scale.of(peer) != nil {
				continue
			}
			limit.cause = fmt.Sprintf("Required pod affinity keeps the pods beside the %d of the %s, and at most %d can run beside each", p.scale.pods(peer), peer.Blame(), limit.room)
			limit.room = cappedProduct(limit.room, p.scale.pods(peer))
			limit.doubtful = true // The cluster may have other pods that match.
		}
		if limit.room > 0 && limit.room < unlimited {
			all = append(all, limit)
		}
	}
	return all
}

func (p *placement) podsInOneDomain(w *workload, topology string) (most int64) {
	if topology == hostnameNodeLabel {
		for _, pool := range p.openPools(w) {
			most = max(most, p.podsPerNode(w, pool))
		}
		return most
	}
	rooms, known := p.podsPerDomain(w, topology)
	_, isApart := p.selfExclusion(w, topology)
	switch {
	case !known:
		return unlimited
	case isApart:
		return 1
	}
	return slices.Max(slices.Collect(maps.Values(rooms)))
}
