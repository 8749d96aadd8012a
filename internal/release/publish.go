// Package release publishes, restores and compares the trees of a project's environments.
//
// Nothing here prints. An error is a failure to run, and comes with as much of the result as is known.
// A user's mistakes, and the gate's refusals, are findings in the result.
package release

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/fleet/targets"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/gate"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/store/forge"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/tree"
)

// Delivery says where trees go, and how. The zero Delivery sends them unsigned to their environments' own targets.
type Delivery struct {
	Override targets.Override
	// Options holds the keys. The URL and revision of its Source, where set, replace those of the project's checkout.
	Options  publish.Options
	Progress fleet.Progress
	// PullRequests is nil if proposals get none.
	PullRequests *PullRequests
}

// A PublishRequest is the input of [Publish].
type PublishRequest struct {
	Fleet *fleet.Fleet
	Delivery
}

// Published is the result of [Publish] and [Restore].
type Published struct {
	// Outcome is the render's. If it has an error finding, nothing was written.
	fleet.Outcome
	// Source is what the commits and artifacts record.
	Source publish.Source
	// Unsigned has a warning for each environment whose agent will not accept the tree. A dry run has none.
	Unsigned []string
	// Local names the environments that go to the project's dist/ folder. A dry run has none.
	Local []string
	// Targets has a result for each environment at each target. It is empty if the run stopped before writing.
	Targets []publish.Result
	// Gate holds what the gates found. An error among them is a refusal.
	Gate  findings.List
	Notes []gate.Note
	// WithoutProject names the restored environment if no project gives it, so that the gate had no facts, severities or waivers.
	WithoutProject string
}

// Publish renders a fleet, and sends each tree to its targets. If any environment has an error, or a gate refuses, nothing is written.
// The fleet's cache spares the render of an environment whose targets all hold its tree already. What is sent is always a fresh render.
func Publish(ctx context.Context, request PublishRequest) (Published, error) {
	root := request.Fleet.Project.Root
	renders := newRenders(request)
	err := renders.start(ctx)
	published := Published{Outcome: renders.outcome}
	if published.Trees == nil {
		return published, err
	}
	stated := request.Options.Source
	published.Source = publish.DescribeSource(root)
	published.Source.URL = cmp.Or(stated.URL, published.Source.URL)
	if stated.Revision != "" {
		published.Source.Revision = stated.Revision
		published.Source.Dirty = false
	}
	var stranded findings.List
	request.Options.Review = func(ctx context.Context, series []publish.Series) bool {
		stranded = strandedTrees(ctx, request.Fleet, renders.all, series)
		return stranded.Err() == nil
	}
	if request.Fleet.HasCache() {
		request.Options.Notes = known.Notes{Cache: request.Fleet}
	}
	published, err = request.send(ctx, renders.all, published, gate.Run{Checkout: &git.Checkout{Dir: root}}, renders.replace)
	published.Outcome = renders.outcome
	if published.Targets == nil && errors.Is(err, errRender) {
		published.Trees = nil
		return published, nil // The findings say why.
	}
	// An error that came to light after the first write must not pass for one that stopped the run.
	if published.Targets != nil && published.Findings.Err() != nil {
		published.Gate = append(published.Gate, published.Findings...)
		published.Findings = nil
	}
	published.Gate = append(published.Gate, stranded...).Sorted()
	return published, err
}

// A gatedTree is one environment's tree, ready to send.
type gatedTree struct {
	publish.Release
	gate *gate.Gate
	// pos is the environment's, and agentReads is the target that its agent follows.
	pos        doc.Pos
	agentReads publish.Location
	local      bool
	unsigned   string
	// forge and untried are for the pull request.
	forge   forge.Settings
	untried []diff.Change
}

func (d Delivery) prepare(root string, checker *check.Checker, result *render.Result, built *tree.Tree) (gatedTree, error) {
	return d.address(root, result.Environment, built.Lazy(), gate.New(checker, result, built.Lazy()))
}

// address says where an environment's tree goes.
func (d Delivery) address(root string, env *project.Environment, t tree.Lazy, g *gate.Gate) (gatedTree, error) {
	locations, local, err := targets.Of(root, env, d.Override)
	var step publish.Step
	step.ProposeFor, step.ProposeIn = targets.Proposal(root, env)
	return gatedTree{
		Release: publish.Release{Tree: t, Targets: locations, Gate: g.Allows, RenamedFrom: env.Delivery.RenamedFrom, Step: step},
		gate:    g, pos: env.Pos, agentReads: targets.ReadByAgent(root, env),
		local: local, unsigned: targets.Unsigned(env, d.Override, d.Options), forge: targets.Forge(env),
	}, err
}

// vetted returns the release, with its gate set to vet each target for a run.
func (t gatedTree) vetted(run gate.Run) publish.Release {
	run.AgentReads = t.agentReads
	run.Options.Source.Revision = t.revision(run.Options.Source)
	t.Vet = func(ctx context.Context, held publish.Held) bool { return t.gate.Vet(ctx, run, held) }
	return t.Release
}

// A replacer renders recalled trees, puts them in their places among those that are being sent, and returns them.
type replacer func(ctx context.Context, environments []string) ([]gatedTree, error)

// send publishes the trees, and adds what happened to published. It needs replace only if some are recalled.
func (d Delivery) send(ctx context.Context, all []gatedTree, published Published, run gate.Run, replace replacer) (Published, error) {
	d.Options.Source = published.Source
	run.Options = d.Options
	var releases []publish.Release
	var local []string
	hasOCI := false
	for _, t := range all {
		releases = append(releases, t.vetted(run))
		hasOCI = hasOCI || slices.ContainsFunc(t.Targets, func(to publish.Location) bool { return to.Kind() != location.KindGit })
		if t.local && !d.Options.DryRun {
			local = append(local, t.Tree.Environment)
		}
		// A dry run often has no access to the key.
		if t.unsigned != "" && !d.Options.DryRun {
			published.Unsigned = append(published.Unsigned, t.Tree.Environment+": "+t.unsigned)
		}
	}
	// Which environments a promotion moves is not the user's choice.
	if d.Options.OCI.SignWith != nil && len(all) > 0 && !hasOCI && all[0].Step.Via != ledger.Promote {
		return published, errors.New("--key signs OCI artifacts, and there is no OCI target: add one with --oci or delivery.oci, or leave --key out")
	}
	published.Local = local
	doing := "Contacting the targets of " + text.Count(len(all), "environment")
	_, end := d.Progress.Start(doing, 0)
	d.Options.Render = func(ctx context.Context, environments []string) (fresh []publish.Release, err error) {
		end()
		trees, err := replace(ctx, environments)
		_, end = d.Progress.Start(doing, 0)
		for _, t := range trees {
			fresh = append(fresh, t.vetted(run))
		}
		return fresh, err
	}
	results, err := publish.Run(ctx, releases, d.Options)
	end()
	published.Targets = results
	byEnvironment := published.ByEnvironment()
	var comparer diff.Comparer
	proposed := map[string]*publish.Result{}
	for i, result := range results {
		if result.Proposal != nil {
			proposed[result.Environment] = &results[i]
		}
	}
	for _, t := range all {
		if result := proposed[t.Tree.Environment]; result != nil {
			err = errors.Join(err, d.propose(ctx, t, &comparer, published.Source, result))
		}
		found, notes := t.gate.Report(byEnvironment[t.Tree.Environment])
		published.Gate = append(published.Gate, found...)
		published.Notes = append(published.Notes, notes...)
	}
	published.Gate = published.Gate.Sorted()
	if errors.Is(err, publish.ErrGate) {
		return published, nil // The findings say why.
	}
	return published, err
}

// revision returns the source revision of the tree, which is the run's unless the tree was published earlier.
func (t gatedTree) revision(run publish.Source) string {
	if t.Step.Via == ledger.Promote || t.Step.Via == ledger.Rollback {
		return t.Step.Release.Revision
	}
	return run.Revision
}

// Wrote reports whether any target was changed, or was given a candidate or a proposal.
func (p Published) Wrote() bool {
	return slices.ContainsFunc(p.Targets, func(r publish.Result) bool {
		return r.Status == publish.Published || r.Status == publish.Candidate || r.Status == publish.Proposed
	})
}

// ByEnvironment groups Targets by the environment's name.
func (p Published) ByEnvironment() map[string][]publish.Result {
	results := map[string][]publish.Result{}
	for _, result := range p.Targets {
		results[result.Environment] = append(results[result.Environment], result)
	}
	return results
}
