package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/store/forge"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/ledger"
)

// A Proposal is all that a pull request for one environment needs.
type Proposal struct {
	publish.Proposal
	Environment string
	// Target is in the live branch, and has any login that the repository's URL had.
	Target publish.Location
	Forge  forge.Settings
	// Digest is the tree's. Withdrawn says that there is none, as an earlier wave was rolled back.
	Digest    string
	Withdrawn bool
	// Via says which command proposes it, and Revision is the tree's source revision, if that is known.
	Via      ledger.Via
	Revision string
	// Diff is what merging it changes. Untried holds those of the changes that no earlier wave has had, and is nil but for a promotion.
	Diff    diff.Environment
	Untried []diff.Change
}

// PullRequests keeps the pull requests of one run's proposals.
type PullRequests struct {
	// Describe words a proposal or, if there is nothing to merge, the reason to close its pull request.
	Describe func(Proposal) forge.Text
	client   forge.Client
}

// propose sees to the pull request of a tree that went to another branch than the live one.
func (d Delivery) propose(ctx context.Context, t gatedTree, comparer *diff.Comparer, source publish.Source, result *publish.Result) (err error) {
	proposal := Proposal{
		Proposal: *result.Proposal, Environment: result.Environment, Target: result.Location, Forge: t.forge, Digest: t.Tree.Digest,
		Via: cmp.Or(t.Step.Via, ledger.Publish), Revision: t.revision(source), Untried: t.untried,
	}
	if proposal.Differs {
		proposal.Diff, err = t.gate.Diff(comparer, proposal.Base)
	}
	if err != nil {
		return fmt.Errorf("cannot describe the proposal for %s: %w", proposal.Environment, err)
	}
	return d.SyncPullRequest(ctx, proposal, result)
}

// SyncPullRequest opens, updates or closes the pull request of a proposal, and notes the outcome in its target's result.
// A dry run only works out the forge.
func (d Delivery) SyncPullRequest(ctx context.Context, proposal Proposal, result *publish.Result) error {
	if d.PullRequests == nil {
		return nil
	}
	repository, err := forge.Locate(proposal.Target, proposal.Forge)
	if errors.Is(err, forge.ErrUnknownKind) {
		if proposal.Differs {
			result.Warn(fmt.Sprintf("It gets no pull request, as %v. Set delivery.git.propose.forge to github, gitlab, gitea, forgejo or none.", err))
		}
		return nil
	}
	var outcome *forge.PullRequest
	if err == nil && repository.Kind != forge.None && !d.Options.DryRun {
		_, end := d.Progress.Start("Updating the pull request of "+proposal.Environment, 0)
		request := forge.Request{Branch: proposal.Branch, Text: d.PullRequests.Describe(proposal), Close: !proposal.Differs, IsCurrent: proposal.isCurrent}
		outcome, err = d.PullRequests.client.Sync(ctx, repository, request)
		end()
	}
	if outcome != nil {
		shown := proposal.Proposal
		shown.PullRequest = outcome
		result.Proposal = &shown
	}
	if err == nil {
		return nil
	}
	result.Error = err.Error()
	if d.Options.DryRun {
		return fmt.Errorf("%s can have no pull request: %w", proposal.Environment, err)
	}
	return fmt.Errorf("the branch %s is up to date, but the pull request of %s is not; a later run can finish the job: %w", proposal.Branch, proposal.Environment, err)
}

// isCurrent reports whether the branches are still as the proposal left them, with no later proposal and no merge.
func (p Proposal) isCurrent(ctx context.Context) (bool, error) {
	live, proposed, err := git.ProposedDigests(ctx, p.Target, p.Branch)
	if err != nil {
		return false, err
	}
	if !p.Differs {
		return proposed == "" || proposed == live, nil
	}
	// A proposal that undoes an edit by hand has the live digest from the start.
	isMerged := live == p.Digest && (p.Base == nil || p.Base.Digest != live)
	return proposed == p.Digest && !isMerged, nil
}
