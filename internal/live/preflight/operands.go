package preflight

import (
	"context"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
)

func (r *run) findForeignOperands(ctx context.Context) {
	for _, requirement := range r.Input.Requirements {
		for _, kind := range requirement.Absent {
			operands, _ := r.cluster.List(ctx, refs.DeclaredID(kind, "").GroupKind)
			for _, operand := range operands {
				why := whyForeign(operand, r.rendered.Find(operand.ID()))
				if why == "" {
					continue
				}
				finding := errorAt(ForeignOperand, requirement.Pos, "The cluster has the %s, %s. The bundle %s allows none but its own, and would overwrite that one or compete with it.",
					operand.Blame(), why, requirement.Bundle).WithFix("leave the bundle out and use that one, or delete it from the cluster")
				finding.Bundle = requirement.Bundle
				finding.Object = operand.Blame()
				finding.Field = "requires.absent"
				r.add(finding)
			}
		}
	}
}

// whyForeign returns "" for an operand that is ours. A tree leaves no mark of its own, so that is one which is rendered,
// has no owner, and either is applied by a GitOps agent or already is as the render would make it.
func whyForeign(operand, rendered *objects.Object) string {
	owners := operand.Get("metadata", "ownerReferences").Items()
	byAgent := slices.ContainsFunc(operand.Get("metadata", "managedFields").Items(), func(entry *doc.Node) bool {
		return agent.IsFieldManager(entry.Get("manager").Str())
	})
	switch {
	case rendered == nil:
		return "which this environment does not render"
	case len(owners) > 0:
		return fmt.Sprintf("which belongs to the %s %s", owners[0].Get("kind").Str(), owners[0].Get("name").Str())
	case byAgent || holds(operand.Root, rendered.Root.Without("apiVersion").Without("status")):
		return ""
	}
	return "which no GitOps agent applied, and which differs from the render"
}

// holds reports whether actual has all that wanted states. It may have more fields, as defaults add them.
func holds(actual, wanted *doc.Node) bool {
	switch wanted.Kind() {
	case doc.MapKind:
		return !slices.ContainsFunc(wanted.Fields(), func(field doc.Field) bool { return !holds(actual.Get(field.Key), field.Value) })
	case doc.ListKind:
		return slices.EqualFunc(actual.Items(), wanted.Items(), holds)
	default:
		return !wanted.IsSet() || wanted.Equal(actual)
	}
}
