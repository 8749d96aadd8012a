package source

import (
	"fmt"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/watchdog"
)

// A Target is where a source's objects are going. Only a chart's objects depend on it.
type Target struct {
	Environment, Instance string
	// Namespace is the instance's. It may be empty.
	Namespace string
	Cluster   *cluster.Facts
	// APIs lists what the cluster serves, sorted, as "GROUP/VERSION" and as "GROUP/VERSION/KIND".
	// It is a function so that only a chart pays for it.
	APIs func() []string
	// FreshSecrets has a chart really generate the values of its withheld Secrets.
	FreshSecrets bool
	// Watchdog may be nil.
	Watchdog *watchdog.Dog
}

// Reading describes reading a path to a watchdog. Kustomize is quadratic, and takes minutes for thousands of
// objects that are meant, so this gets twelve times the limit on time.
func Reading(name string) watchdog.Work {
	return watchdog.Work{
		What: fmt.Sprintf("Reading %q", name), Suspect: "bases that are included many times over, or thousands of objects in one kustomization",
		ExtraTime: 11,
	}
}

func rendering(chart string) watchdog.Work {
	return watchdog.Work{What: fmt.Sprintf("Rendering the chart %q", chart), Suspect: "a template with a huge range, or one that includes itself"}
}

// watch watches the target's work on the source at pos.
func (t Target) watch(work watchdog.Work, pos doc.Pos) (done func()) {
	work.Environment = t.Environment
	work.Bundle = t.Instance
	work.Pos = pos
	return t.Watchdog.Watch(work)
}
