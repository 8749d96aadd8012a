package publish

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/publish/git"
	"sluice.dev/sluice/internal/publish/location"
	"sluice.dev/sluice/internal/publish/oci"
	"sluice.dev/sluice/internal/tree"
)

// A delivery is one tree on its way to one location.
type delivery struct {
	tree *tree.Tree
	to   Location

	changed        bool
	commit, digest string
	err            error
}

func (d *delivery) result() Result {
	result := Result{Environment: d.tree.Environment, Location: d.to, Status: Unchanged, Commit: d.commit, Digest: d.digest}
	switch {
	case d.err != nil:
		result.Status, result.Error = Failed, d.err.Error()
	case d.changed:
		result.Status = Published
	}
	return result
}

// A destination changes in one atomic step: a git branch or an OCI tag. It records outcomes in its deliveries.
type destination interface {
	// inspect reads what is there, and writes nothing.
	inspect(ctx context.Context)
	// write does nothing if inspect failed.
	write(ctx context.Context, source Source)
}

func group(deliveries []*delivery) []destination {
	var destinations []destination
	var branches []*branchDestination
	for _, d := range deliveries {
		if d.to.Kind() != location.KindGit {
			destinations = append(destinations, &tagDestination{delivery: d})
			continue
		}
		i := slices.IndexFunc(branches, func(b *branchDestination) bool { return b.deliveries[0].to.SameBranch(d.to) })
		if i < 0 {
			i, branches = len(branches), append(branches, &branchDestination{})
			destinations = append(destinations, branches[i])
		}
		branches[i].deliveries = append(branches[i].deliveries, d)
	}
	return destinations
}

type branchDestination struct {
	deliveries []*delivery
	base       *git.Snapshot
}

func (b *branchDestination) inspect(ctx context.Context) {
	var err error
	b.base, err = git.Fetch(ctx, b.deliveries[0].to)
	for _, d := range b.deliveries {
		if d.err = err; err == nil {
			d.err = b.base.Check(git.Update{Path: d.to.Path(), Tree: d.tree})
		}
	}
}

func (b *branchDestination) write(ctx context.Context, source Source) {
	if b.base == nil {
		return
	}
	updates := make([]git.Update, len(b.deliveries))
	for i, d := range b.deliveries {
		updates[i] = git.Update{Path: d.to.Path(), Tree: d.tree}
	}
	outcome, err := git.Publish(ctx, b.base, updates, git.Provenance{URL: source.URL, Revision: source.Revision, Author: source.author})
	for i, d := range b.deliveries {
		if d.err = err; err == nil {
			d.commit, d.changed = outcome.Commit, outcome.Changed[i]
		}
	}
}

type tagDestination struct {
	*delivery
	pending *oci.Pending
}

func (t *tagDestination) inspect(ctx context.Context) {
	t.pending, t.err = oci.Prepare(ctx, t.to, t.tree)
}

func (t *tagDestination) write(ctx context.Context, source Source) {
	if t.err == nil {
		t.digest, t.changed, t.err = t.pending.Publish(ctx, oci.Provenance{URL: source.URL, Revision: source.Revision})
	}
}
