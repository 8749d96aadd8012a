package source

import (
	"fmt"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/watchdog"
)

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
	work.Environment, work.Bundle, work.Pos = t.Environment, t.Instance, pos
	return t.Watchdog.Watch(work)
}
