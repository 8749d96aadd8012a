package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
)

func (a *app) publishCommand() *cobra.Command {
	var flags deliveryFlags
	var stated publish.Source
	var from string
	var restoreKey bool
	cmd := &cobra.Command{
		Use:   "publish [ENV...]",
		Short: "Render environments, commit them to git and push them as OCI artifacts",
		Long: `Publish renders the named environments, or all, and sends each to the targets in its
delivery. One with no target goes to the bare repository dist/hydrated.git and the
OCI layout dist/oci. If any environment has an error, nothing is published.

What is published is always a fresh render. The cache only spares the render of an
environment whose targets hold its tree already; --no-cache renders every one.

The gate compares each tree with what its targets hold now, and refuses a change to an
immutable field or a removal that loses data, unless it is waived.

An environment with a promotion gets a candidate, for sluice promote. One that was
rolled back is left alone until sluice resume.`,
		Example: `  sluice publish
  sluice publish --dry-run
  sluice publish --from git+dist/hydrated.git#hydrated/kind@1a2b3c4
  sluice publish kind --git https://git.example.com/hydrated.git --oci oci://registry.example.com/fleet`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			delivery, err := a.readDelivery(cmd, flags)
			if err := cmp.Or(err, stated.Validate()); err != nil {
				return err
			}
			delivery.Options.Source = stated
			switch {
			case from == "" && restoreKey:
				return errors.New("--restore-key goes only with --from")
			case from == "":
				return a.publish(cmd.Context(), args, delivery)
			case cmd.Flag("shard").Changed:
				return errors.New("--from names one tree, so it cannot go with --shard")
			case len(args) > 1:
				return errors.New("--from names one tree, so it takes at most one environment")
			}
			return a.restore(cmd.Context(), from, release.RestoreRequest{Environment: strings.Join(args, ""), RestoreKey: restoreKey, Delivery: delivery})
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "publish the earlier tree at this `LOCATION` instead of a render")
	cmd.Flags().BoolVar(&restoreKey, "restore-key", false, "with --from, let the tree bring back the sync.publicKey that it had")
	cmd.Flags().StringVar(&stated.URL, "source", "", "record this git `URL` as the source, instead of the checkout's remote")
	cmd.Flags().StringVar(&stated.Revision, "revision", "", "record this `revision` of the source, instead of the checkout's HEAD")
	flags.addAll(cmd)
	return cmd
}

func (a *app) publish(ctx context.Context, args []string, delivery release.Delivery) error {
	f, err := a.openCachedFleet(ctx, args)
	if err != nil {
		return err
	}
	defer f.Close()
	published, err := release.Publish(ctx, release.PublishRequest{Fleet: f, Delivery: delivery})
	return a.printPublished(ctx, published, err, delivery.Options.DryRun)
}

func (a *app) restore(ctx context.Context, from string, request release.RestoreRequest) error {
	earlier, err := publish.ParseLocation(from)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	p, openErr := a.openProject(ctx)
	request.From = earlier
	request.Project = p
	published, err := release.Restore(ctx, request)
	if errors.Is(err, release.ErrNoProject) {
		return openErr
	}
	if published.WithoutProject != "" {
		a.notef("No project here gives the environment %s, so the gate has no facts, severities or waivers. `sluice facts %[1]s` says why.", published.WithoutProject)
	}
	return a.printPublished(ctx, published, err, request.Options.DryRun)
}

const (
	nothingPublished = "Nothing was published."
	gateRefusedLate  = "A target changed during the publish, and the gate then refused to replace it."
)

// printPublished tells what a publish or a restore did, as far as it came before failure.
func (a *app) printPublished(ctx context.Context, published release.Published, failure error, dryRun bool) error {
	if err := a.reportOutcome(published.Outcome, nil, nothingPublished); err != nil || published.Trees == nil {
		return cmp.Or(failure, err)
	}
	a.printCaveats(published)
	a.document.Targets = published.Targets
	if failure != nil && ctx.Err() != nil && !published.Wrote() {
		return failure // Interrupted, with no target to tell of.
	}
	a.printTargets(published.Targets)
	consequence := nothingPublished
	if len(published.Targets) > 0 && !dryRun {
		consequence = gateRefusedLate
		results := published.ByEnvironment()
		for _, sent := range published.Trees {
			a.printHoldings(sent, results[sent.Name])
		}
	}
	a.document.Notes = published.Notes
	a.printNotes()
	if err := cmp.Or(failure, a.report(published.Gate, consequence)); err != nil {
		return err
	}
	switch {
	case dryRun:
		a.summarize("Dry run of " + a.renderedCount() + ": nothing was written")
	case published.Wrote():
		a.summarize("Published " + a.renderedCount())
	case slices.ContainsFunc(published.Targets, func(r publish.Result) bool { return r.Status == publish.OnHold }):
		a.summarize("Every target is held or up to date for " + a.renderedCount())
	default:
		a.summarize("Every target is up to date for " + a.renderedCount())
	}
	return nil
}

func (a *app) printCaveats(published release.Published) {
	if published.Source.Dirty {
		a.notef("The project has uncommitted changes, which %s does not hold.", published.Source.Revision)
	}
	for _, warning := range published.Unsigned {
		a.notef("warning: %s", warning)
	}
	if len(published.Local) > 0 {
		repository, layout := publish.LocalFolders(a.placer.root)
		a.notef("Publishing %s locally, to the bare repository %s and the OCI layout %s.",
			text.Names(published.Local), shown(repository), shown(layout))
	}
}

func (a *app) printTargets(results []publish.Result) {
	a.printf("%s", report.Targets(results))
	for _, target := range results {
		if target.Signed {
			a.notef("Signed %s.", target.Location)
		}
		if target.Warning != "" {
			a.notef("warning: %s: %s", target.Location, target.Warning)
		}
	}
}

func (a *app) printNotes() {
	for _, note := range a.document.Notes {
		a.notef("note: %s: %s", note.Environment, note.Message)
		for _, command := range note.Commands {
			a.notef("  %s", command)
		}
	}
}

// printHoldings says which tree each target has, for an environment that did not reach them all.
func (a *app) printHoldings(sent fleet.Summary, results []publish.Result) {
	if !slices.ContainsFunc(results, func(r publish.Result) bool { return r.Status == publish.Failed || r.Status == publish.Refused }) {
		return
	}
	var parts []string
	for _, result := range results {
		holds := "could not be read or has no tree"
		switch {
		case result.Status == publish.Published || result.Status == publish.Unchanged:
			holds = fmt.Sprintf("holds the new tree %.19s", sent.Digest)
		case result.Status == publish.Candidate || result.Status == publish.Proposed:
			holds = fmt.Sprintf("has the new tree %.19s waiting", sent.Digest)
		case result.Previous != "":
			holds = fmt.Sprintf("held the tree %.19s when last read", result.Previous)
		}
		parts = append(parts, result.Location.String()+" "+holds)
	}
	a.notef("%s: %s.", sent.Name, strings.Join(parts, "; "))
}
