package check

import "sluice.dev/sluice/internal/findings"

// duplicateObject finds one identity twice, in one bundle or two.
func duplicateObject(x *index) {
	for _, earlier := range x.shadowed {
		o := x.byID[x.identity(earlier)]
		place := "at " + earlier.Pos().String()
		switch {
		case !earlier.Pos().Known():
			place = "in the same input"
		case earlier.Bundle != o.Bundle:
			place = "by the bundle " + earlier.Bundle + ", " + place
		}
		outcome := "The two differ, so whichever is applied last would overwrite the other."
		if earlier.Root.Equal(o.Root) {
			outcome = "kustomize and Flux refuse one object twice, and removing either copy would prune both."
		}
		x.report(o.Errorf(findings.DuplicateObject, o.Root, "This object is also defined %s. %s", place, outcome).
			WithFix("keep one and drop the other, for example with the Remove function, or rename one"))
	}
}
