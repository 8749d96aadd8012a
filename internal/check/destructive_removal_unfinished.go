package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// unfinishedRemovals looks at what has left the render but is annotated to stay. That is a hand-over, unless
// the object's own bundle requires its kind to be absent: then it is a removal that no agent will carry out.
func unfinishedRemovals(x *index, kept []*objects.Object) {
	for _, o := range kept {
		if !mustBeAbsent(x, o) {
			continue
		}
		fix := "restore it; or, if the removal is meant, waive this finding, release, and run `" + objects.DeleteCommand(x.identity(o)) + "`"
		var others []string
		for _, other := range kept {
			if other != o && other.Bundle == o.Bundle {
				others = append(others, other.Blame().String())
			}
		}
		slices.Sort(others)
		if len(others) > 0 {
			fix += ". Then delete what else the bundle leaves behind: " + strings.Join(others, ", ")
		}
		x.report(o.Errorf(DestructiveRemoval, o.Root,
			"This object was in the last release, and its bundle now wants it gone. Its annotations stop an agent from pruning it, "+
				"so it would stay until it is deleted by hand, and whatever was made for it would go then.").WithFix(fix))
	}
}

func mustBeAbsent(x *index, o *objects.Object) bool {
	return slices.ContainsFunc(x.requirements, func(r Requirement) bool {
		return r.Bundle == o.Bundle && slices.ContainsFunc(r.Absent, func(kind string) bool {
			return isSameKind(kinds.Parse(kind), o.GroupKind())
		})
	})
}
