package render

import (
	"context"
	"fmt"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/tree"
)

// Against returns input with an earlier tree as its baseline. An error comes with the objects that could be read.
// What only that tree has is placed at pos, since the tree is not among the user's files. No rule blames its other objects.
// The parser, which may be nil, takes the files that the input's objects do not account for.
func Against(parser *tree.Parser, input check.Input, earlier *tree.Tree, pos doc.Pos) (_ check.Input, err error) {
	input.Baseline, err = earlier.AppliedWith(tree.NewReader(parser, input.Objects))
	rendered := make(map[objects.ID]bool, len(input.Objects))
	for _, o := range input.Objects {
		rendered[o.ID()] = true
	}
	for _, o := range input.Baseline {
		if !rendered[o.ID()] {
			o.Root = o.Root.AllAt(pos)
			o.Settle()
		}
	}
	objects.SetKinds(input.Baseline, input.Kinds)
	input.BaselineAgent = earlier.SyncedBy()
	return input, err
}

func (r *Renderer) withBaseline(ctx context.Context, env *project.Environment, input check.Input) (check.Input, error) {
	if r.options.Baseline == nil {
		return input, nil
	}
	earlier, err := r.options.Baseline(ctx, env)
	if err != nil || earlier == nil {
		return input, err
	}
	input, err = Against(&r.parser, input, earlier, env.Pos)
	if err != nil {
		return input, fmt.Errorf("the earlier release of %s is damaged: %s", env.Name, err.Error())
	}
	return input, nil
}
