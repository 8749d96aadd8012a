package gitops

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
	"sluice.dev/sluice/internal/kube/refs"
)

// needs knows which rendered objects another cannot become healthy without. An agent that waits
// for an object before it applies one of those would wait for ever.
type needs struct {
	all []*objects.Object
	// providers holds each object, or else what has it made. The cluster's default of a kind has no name.
	providers map[objects.ID]*objects.Object
	// consumersOf is by claim. It is nil until the first is asked about.
	consumersOf map[objects.ID][]*objects.Object
}

func newNeeds(all []*objects.Object, facts *cluster.Facts) *needs {
	n := &needs{all: all, providers: make(map[objects.ID]*objects.Object, len(all))}
	for _, o := range all {
		for _, made := range refs.MadeBy(o, facts) {
			n.providers[made.ID] = o
		}
	}
	for _, o := range all {
		id := o.ID().Scoped(o.Kinds)
		n.providers[id] = o
		if o.IsDefaultClass() || o.Is("", "ServiceAccount") && id.Name == "default" {
			id.Name = ""
			n.providers[id] = o
		}
	}
	return n
}

func isCustom(o *objects.Object) bool { return !o.GroupKind().IsBuiltin() }

func isClaim(o *objects.Object) bool { return o.Is("", "PersistentVolumeClaim") }

// of returns o and all that it needs, directly or not.
func (n *needs) of(o *objects.Object) []*objects.Object {
	found := []*objects.Object{o}
	for i := 0; i < len(found); i++ {
		for _, id := range blockers(found[i]) {
			if provider := n.provider(id); provider != nil && !slices.Contains(found, provider) {
				found = append(found, provider)
			}
		}
	}
	return found
}

func (n *needs) provider(id objects.ID) *objects.Object {
	if provider := n.providers[id]; provider != nil {
		return provider
	}
	id.Namespace = refs.EveryNamespace
	return n.providers[id]
}

// blockers returns what o names and cannot be healthy without. An unused volume counts, as an injected sidecar may mount it.
func blockers(o *objects.Object) (ids []objects.ID) {
	for _, ref := range refs.Of(o) {
		// An empty storageClassName switches the default off.
		optsOut := ref.Part == refs.Claim && ref.At.IsSet() && ref.To.Name == ""
		if ref.Entry.Blocks && !ref.Optional && !optsOut {
			ids = append(ids, ref.To)
		}
	}
	return ids
}

// consumers returns the objects that start a pod with a claim as soon as they are applied. Until one does, the
// claim may stay Pending: the facts do not say which classes are WaitForFirstConsumer, so all are taken to be.
func (n *needs) consumers(claim *objects.Object) []*objects.Object {
	if n.consumersOf == nil {
		n.consumersOf = findConsumers(n.all)
	}
	return n.consumersOf[claim.ID()]
}

// findConsumers takes a custom resource for a consumer of each claim whose name is anywhere in its spec.
func findConsumers(all []*objects.Object) map[objects.ID][]*objects.Object {
	// The claims are by namespace, and then by name.
	claims := map[string]map[string]objects.ID{}
	for _, o := range all {
		if !isClaim(o) {
			continue
		}
		if claims[o.Namespace()] == nil {
			claims[o.Namespace()] = map[string]objects.ID{}
		}
		claims[o.Namespace()][o.Name()] = o.ID()
	}
	consumers := map[objects.ID][]*objects.Object{}
	for _, o := range all {
		nearby := claims[o.Namespace()]
		if nearby == nil {
			continue
		}
		used := map[objects.ID]bool{}
		if startsPods(o) {
			for _, id := range slices.Concat(blockers(o), prune.Claims(o)) {
				if nearby[id.Name] == id {
					used[id] = true
				}
			}
		}
		if isCustom(o) {
			o.Get("spec").Any(func(value *doc.Node) bool {
				if id, isClaimName := nearby[value.Str()]; isClaimName {
					used[id] = true
				}
				return false
			})
		}
		for id := range used {
			consumers[id] = append(consumers[id], o)
		}
	}
	return consumers
}

func startsPods(o *objects.Object) bool {
	return o.RunsPods() && !o.Is("batch", "CronJob") && o.Get("spec", "replicas").IntOr(1) > 0 && !o.Get("spec", "suspend").IsTrue()
}

// IsHalted reports whether o is a workload that was told to stand still, and so would never count as healthy.
func IsHalted(o *objects.Object) bool {
	return o.RunsPods() && !o.Is("batch", "CronJob") && (o.Get("spec", "suspend").IsTrue() || o.Get("spec", "paused").IsTrue())
}
