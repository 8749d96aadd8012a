package prune

import (
	"slices"

	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
)

// An Upgrade is one release replacing another. It adds to [Loss] what depends on the agent and on the other objects.
// The diff and the gate both ask it, so they cannot disagree.
type Upgrade struct {
	syncedBy agent.Agent
	table    kinds.Table
	// namespaces and definitions hold the Namespaces and the CRDs that are pruned.
	namespaces  map[string]*objects.Object
	definitions map[objects.GroupKind]*objects.Object
	newSets     newSets
	// followed is nil unless the releases are those of a followed repository.
	followed *followed
}

// NewUpgrade takes both releases' objects, and the agent that applied the first. Those that are the same in both may be left out.
func NewUpgrade(before, after []*objects.Object, syncedBy agent.Agent, table kinds.Table) *Upgrade {
	u := &Upgrade{syncedBy: syncedBy, table: table}
	u.index(before, after)
	return u
}

func (u *Upgrade) fateOf(o *objects.Object) Fate {
	if u.followed != nil {
		return u.followed.fate(o)
	}
	return FateOf(o, u.syncedBy)
}

func (u *Upgrade) index(before, after []*objects.Object) {
	u.namespaces = map[string]*objects.Object{}
	u.definitions = map[objects.GroupKind]*objects.Object{}
	for _, o := range u.missingFrom(after, before) {
		if u.fateOf(o) != Pruned {
			continue
		}
		if kind, isCRD := o.DefinedKind(); isCRD {
			u.definitions[kind] = o
		} else if o.Is("", "Namespace") {
			u.namespaces[o.Name()] = o
		}
	}
	u.newSets = setsAmong(u.missingFrom(before, after))
}

// missingFrom returns the candidates that release does not have.
func (u *Upgrade) missingFrom(release, candidates []*objects.Object) []*objects.Object {
	has := make(map[objects.ID]bool, len(release))
	for _, o := range release {
		has[o.ID().Scoped(u.table)] = true
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(o *objects.Object) bool { return has[o.ID().Scoped(u.table)] })
}

// An Outcome is what an upgrade does to one object of the old release.
type Outcome struct {
	// Fate is set for an object that leaves the release.
	Fate Fate
	// Loss is a clause that says what data is lost, or "" if none is.
	Loss string
	// DeletedWith is the Namespace or the CRD that takes the object with it, although nothing would prune its data otherwise.
	DeletedWith *objects.Object
	// Successor is the StatefulSet that takes a removed one's place, without its claims.
	Successor *objects.Object
	// Field is the one whose change causes the loss.
	Field []string
	// MovedFrom is the unit that may delete an object which another now applies. Doubtful says that the other may be in time.
	MovedFrom *units.Unit
	Doubtful  bool
}

// Removal says what becomes of an object that the new release does not have.
func (u *Upgrade) Removal(o *objects.Object) Outcome {
	outcome := Outcome{Fate: u.fateOf(o), Loss: Loss(o, nil)}
	if u.followed.isExpanded(o) {
		return Outcome{Fate: outcome.Fate}
	}
	if outcome.Fate == Pruned && outcome.Loss != "" {
		return outcome
	}
	if cascaded := u.cascade(o); cascaded.DeletedWith != nil {
		return cascaded
	}
	if outcome.Fate == HandedOver {
		return Outcome{Fate: HandedOver}
	}
	if successor := u.newSets.successor(o); outcome.Loss == "" && successor != nil {
		outcome.Loss = Loss(o, successor)
		outcome.Successor = successor
	}
	return outcome
}

// Change says what is lost of an object that both releases have.
func (u *Upgrade) Change(before, after *objects.Object) Outcome {
	if cascaded := u.cascade(before); cascaded.Loss != "" {
		return cascaded
	}
	if loss := Loss(before, after); loss != "" {
		_, field := claimsLost(before, after)
		return Outcome{Loss: loss, Field: field}
	}
	if u.mayBeUnderArgoCD(after) && isDeletedOnEverySync(after) && !isDeletedOnEverySync(before) {
		if loss := Loss(before, nil); loss != "" {
			return Outcome{Loss: "Argo CD deletes it at every sync to make it again, and " + loss, Field: []string{"metadata", "annotations"}}
		}
	}
	return u.followed.move(before)
}

func (u *Upgrade) mayBeUnderArgoCD(o *objects.Object) bool {
	if u.followed == nil {
		return u.syncedBy != agent.Flux
	}
	unit := u.followed.after.Owner(o.ID())
	return unit == nil || unit.Object == nil || unit.Installer == units.ArgoCD
}

// IsReplacedOnEverySync reports whether Argo CD deletes and recreates o whenever it syncs, even if o has not changed.
// It never does that to a Namespace or a CRD.
func IsReplacedOnEverySync(o *objects.Object) bool {
	_, isCRD := o.DefinedKind()
	return agent.ArgoCD.Traits().Recreate.IsOn(o) && !isCRD && !o.Is("", "Namespace")
}

// isDeletedOnEverySync adds the hooks, of which Argo CD deletes any kind before it makes it again.
func isDeletedOnEverySync(o *objects.Object) bool {
	return IsReplacedOnEverySync(o) || hooks.IsHook(o)
}

// cascade is the outcome for an object whose Namespace or CRD is pruned, which no annotation prevents. It is zero for any other.
func (u *Upgrade) cascade(o *objects.Object) Outcome {
	outcome := Outcome{Fate: Pruned, DeletedWith: u.namespaces[o.ID().Scoped(u.table).Namespace]}
	if outcome.DeletedWith == nil {
		outcome.DeletedWith = u.definitions[o.GroupKind()]
	}
	if outcome.DeletedWith == nil {
		return Outcome{}
	}
	outcome.Loss = Loss(o, nil)
	if outcome.Loss == "" && hasClaimTemplates(o) && outcome.DeletedWith.Is("", "Namespace") {
		outcome.Loss = "its claims would be deleted too"
	}
	return outcome
}
