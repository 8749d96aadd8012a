package release

import (
	"context"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/tree"
)

// A Stored is a tree that was published earlier, as a candidate or to its target, and is to go to its targets now.
type Stored struct {
	Tree *tree.Tree
	// Result stands in for its render: see [render.Renderer.Restored].
	Result *render.Result
	// Via, Release and Replaces are those of [publish.Step].
	Via               ledger.Via
	Release, Replaces ledger.Release
	// Signed says that the agent will find a signature, even if this run has no key.
	Signed bool
	// Untried holds the changes of a promotion that no earlier wave has had.
	Untried []diff.Change
}

// Resend sends stored trees through the gate to their environments' targets, byte for byte. If a gate refuses, nothing is written.
func (d Delivery) Resend(ctx context.Context, root string, trees []Stored, run gate.Run) (Published, error) {
	published := Published{Source: publish.DescribeAuthor(root)}
	published.Trees = []fleet.Summary{}
	var checker check.Checker
	var all []gatedTree
	for _, stored := range trees {
		gated, err := d.prepare(root, &checker, stored.Result, stored.Tree)
		if err != nil {
			return published, err
		}
		gated.Step.Via = stored.Via
		gated.Step.Release = stored.Release
		gated.Step.Replaces = stored.Replaces
		gated.Step.Named = run.AnyRevision
		gated.untried = stored.Untried
		if stored.Signed {
			gated.unsigned = ""
		}
		all = append(all, gated)
		published.Trees = append(published.Trees, fleet.Summary{Name: stored.Tree.Environment, Objects: len(stored.Result.Objects), Digest: stored.Tree.Digest})
	}
	return d.send(ctx, all, published, run, nil)
}
