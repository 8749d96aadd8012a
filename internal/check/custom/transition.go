package custom

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
)

// A Transition is a change that breaks one of a CRD's rules about oldSelf.
type Transition struct {
	Path doc.Path
	// Reason is the rule's own message, with no secret in it.
	Reason string
}

// Transitions returns the rules of crd that forbid turning before into after.
// Across two versions it returns none, since only the cluster can convert between them.
func (v *Validator) Transitions(before, after, crd *objects.Object) []Transition {
	if crd == nil || before.APIVersion() != after.APIVersion() || before.Root.Equal(after.Root) {
		return nil
	}
	c, _ := v.versionOf(after, crd)
	if c == nil || c.transitionRules() == nil {
		return nil
	}
	stored := func(o *objects.Object) any {
		_, root := v.versionOf(o, crd)
		data := root.Unstructured()
		c.prune(data, true)
		defaulting.PruneNonNullableNullsWithoutDefaults(data, c.structural)
		defaulting.Default(data, c.structural)
		return data
	}
	data := stored(after)
	broken := func(old any) field.ErrorList {
		errs, _ := c.transitionRules().Validate(context.Background(), nil, c.structural, data, old, celconfig.RuntimeCELCostBudget)
		return errs
	}

	// What also fails when nothing changes is no fault of the change. It may read what only the cluster fills in.
	anyway := broken(data)
	r := &reading{top: place{node: after.Root, schema: c.source}}
	var found []Transition
	for _, err := range broken(stored(before)) {
		if !slices.ContainsFunc(anyway, func(other *field.Error) bool { return other.Field == err.Field && other.Detail == err.Detail }) {
			at, _ := r.top.follow(err.Field)
			path, _ := after.Root.PathTo(at.node)
			found = append(found, Transition{path, redact.Foreign(before).Message(r.reason(err))})
		}
	}
	slices.SortFunc(found, func(a, b Transition) int { return strings.Compare(a.Path.String()+a.Reason, b.Path.String()+b.Reason) })
	return found
}
