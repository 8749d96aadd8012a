package prune

import (
	"fmt"

	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/objects"
)

// A Fate is what becomes of an object that leaves a release.
type Fate int

const (
	// Pruned means that the agent deletes it.
	Pruned Fate = iota
	// LeftBehind means that it stays, though nobody asked for that: delivery.sync annotates whatever may hold data.
	LeftBehind
	// HandedOver means that its author annotated it to stay.
	HandedOver
)

// FateOf reads o's no-prune annotations, given the agent that o's release has sync objects for, or "".
// Sluice writes that agent's annotation itself, so only both annotations together show that the author wants o kept.
func FateOf(o *objects.Object, syncedBy agent.Agent) Fate {
	flux := agent.Flux.Traits().NoPrune.IsOn(o)
	argo := agent.ArgoCD.Traits().NoPrune.IsOn(o)
	switch {
	case flux && argo, syncedBy == "" && (flux || argo):
		return HandedOver
	case syncedBy.Traits().NoPrune.IsOn(o):
		return LeftBehind
	}
	return Pruned
}

// HandOverAdvice says how to stop managing an object without deleting it.
func HandOverAdvice(syncedBy agent.Agent) string {
	flux := agent.Flux.Traits().NoPrune
	argo := agent.ArgoCD.Traits().NoPrune
	if syncedBy == "" {
		return fmt.Sprintf("to leave it on the cluster, first release it annotated `%s` (Flux) or `%s` (Argo CD)", flux, argo)
	}
	return fmt.Sprintf("to hand it over, first release it annotated both `%s` and `%s`", flux, argo)
}
