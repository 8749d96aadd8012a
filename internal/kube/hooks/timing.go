package hooks

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/kube/objects"
)

// An Event is a moment in the life of a Helm release.
type Event string

// The events, in order. Install and Upgrade are when Helm applies the objects that are not hooks.
const (
	PreInstall  Event = "pre-install"
	Install     Event = "install"
	PostInstall Event = "post-install"
	PreUpgrade  Event = "pre-upgrade"
	Upgrade     Event = "upgrade"
	PostUpgrade Event = "post-upgrade"
	PreDelete   Event = "pre-delete"
	PostDelete  Event = "post-delete"
)

// Lifecycle returns the events in the order that a release meets them.
func Lifecycle() []Event {
	return []Event{PreInstall, Install, PostInstall, PreUpgrade, Upgrade, PostUpgrade, PreDelete, PostDelete}
}

// IsUpgrade reports whether e is part of `helm upgrade`.
func (e Event) IsUpgrade() bool { return strings.HasSuffix(string(e), string(Upgrade)) }

// AppliedAt reports whether Helm applies o at one of these events.
func AppliedAt(o *objects.Object, wanted ...Event) bool {
	if !IsHelmHook(o) {
		return slices.Contains(wanted, Install) || slices.Contains(wanted, Upgrade)
	}
	return slices.ContainsFunc(eventsOf(o), func(event string) bool { return slices.Contains(wanted, Event(event)) })
}

// HelmWeight returns a hook's weight. Helm takes one that is not a number for 0.
func HelmWeight(hook *objects.Object) int {
	weight, _ := strconv.Atoi(annotation(hook, helmHook+"-weight").Text())
	return weight
}

// CompareHelm orders two hooks of one event as Helm does: by weight, and then by name.
// Of hooks that tie, Jobs and Pods come after what they can refer to.
func CompareHelm(a, b *objects.Object) int {
	return cmp.Or(cmp.Compare(HelmWeight(a), HelmWeight(b)), cmp.Compare(a.Name(), b.Name()))
}

// A DeletePolicy says when the installer deletes a hook.
type DeletePolicy struct{ BeforeCreation, OnSuccess, OnFailure bool }

// DeletePolicyOf reads Helm's policy for a hook, or else Argo CD's. Both default to deleting it before it is made again.
func DeletePolicyOf(hook *objects.Object) DeletePolicy {
	stated := cmp.Or(annotation(hook, helmHook+"-delete-policy"), annotation(hook, argoCDHook+"-delete-policy")).Text()
	words := strings.ToLower(strings.ReplaceAll(stated, "-", ""))
	return DeletePolicy{
		BeforeCreation: words == "" || strings.Contains(words, "beforehookcreation"),
		OnSuccess:      strings.Contains(words, "hooksucceeded"),
		OnFailure:      strings.Contains(words, "hookfailed"),
	}
}

// A Wave is when Argo CD applies an object. It waits for each wave to be healthy before it starts the next.
type Wave struct {
	Step   Step
	Number int
}

// Compare orders waves by time.
func (w Wave) Compare(other Wave) int {
	return cmp.Or(cmp.Compare(w.Step, other.Step), cmp.Compare(w.Number, other.Number))
}

func (w Wave) String() string { return "wave " + strconv.Itoa(w.Number) + " of " + w.Phase() }

// Phase returns Argo CD's name for the wave's step.
func (w Wave) Phase() string { return []string{"PreSync", "Sync", "PostSync"}[w.Step-Before] }

// WaveNumber reads o's sync wave as Argo CD does: without an integer there, it takes Helm's weight.
func WaveNumber(o *objects.Object) int {
	number, err := strconv.Atoi(annotation(o, "argocd.argoproj.io/sync-wave").Text())
	if err != nil {
		return HelmWeight(o)
	}
	return number
}

// WaveOf returns the first wave in which Argo CD applies o. synced is false if a sync that succeeds leaves o out.
// Argo CD cannot tell an install from an upgrade, so it runs Helm's hooks for either at every sync.
func WaveOf(o *objects.Object) (wave Wave, synced bool) {
	number := WaveNumber(o)
	if stated := annotation(o, argoCDHook); stated != nil {
		phases := strings.Split(strings.ReplaceAll(stated.Text(), " ", ""), ",")
		for _, step := range []Step{Before, With, After} {
			wave = Wave{step, number}
			if slices.Contains(phases, wave.Phase()) {
				return wave, true
			}
		}
		return Wave{}, false
	}
	switch {
	case AppliedAt(o, PreInstall, PreUpgrade):
		return Wave{Before, number}, true
	case AppliedAt(o, PostInstall, PostUpgrade):
		return Wave{After, number}, true
	}
	return Wave{With, number}, !IsHelmHook(o)
}

// IsHook reports whether Helm or Argo CD would run o as a hook.
func IsHook(o *objects.Object) bool { return IsHelmHook(o) || IsArgoCDHook(o) }
