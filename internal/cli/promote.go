package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/rollout"
	"sluice.dev/sluice/internal/text"
)

func (a *app) promoteCommand() *cobra.Command {
	var flags deliveryFlags
	var revision string
	cmd := &cobra.Command{
		Use:   "promote [ENV...]",
		Short: "Move published candidates on to the next wave",
		Long: `Promote gives each environment that has a promotion its last published candidate that is ready:
one whose release reached every environment in promotion.after, and has soaked there. The tree goes
byte for byte, with no render, through the gate. One run moves a release one wave on.

It lists the changes that no earlier wave has had. An environment that is not ready is no error.`,
		Example: `  sluice promote
  sluice promote -l tier=prod --dry-run
  sluice promote prod-eu --revision 1a2b3c4`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := a.openRollout(cmd, args, flags)
			if err != nil {
				return err
			}
			promoted, err := rollout.Promote(cmd.Context(), rollout.PromoteRequest{Request: request, Named: args, Revision: revision})
			return a.printPromoted(promoted, err, flags.dryRun)
		},
	}
	flags.addAll(cmd)
	cmd.Flags().StringVar(&revision, "revision", "", "promote the candidate of this source `revision`, even if it is older or was rolled back from")
	a.addShardFlag(cmd)
	return offerFormats(reportsFindings(cmd), formatMarkdown)
}

func (a *app) openRollout(cmd *cobra.Command, args []string, flags deliveryFlags) (request rollout.Request, err error) {
	request.Delivery, err = a.readDelivery(cmd, flags)
	if err == nil {
		request.Fleet, err = a.openFleet(cmd.Context(), args)
	}
	return request, err
}

func (a *app) printPromoted(promoted rollout.Promoted, failure error, dryRun bool) error {
	if promoted.Targets == nil {
		return failure
	}
	for _, warning := range promoted.Warnings {
		a.notef("warning: %s", warning)
	}
	refused := a.printResent(promoted.Published)
	whole := &diff.Report{Base: "published", Environments: promoted.Diffs, Findings: a.document.Findings}
	a.document.Changes = whole.Changes()
	a.document.Untried = promoted.Untried
	a.printf("%s", a.stdoutPalette.Untried(whole, promoted.Untried))
	if a.output == formatMarkdown {
		_, err := io.WriteString(a.stdout, report.PromotionMarkdown(whole, promoted.Untried, describeTargets(promoted.Targets)...))
		failure = cmp.Or(failure, err)
	}
	if err := cmp.Or(failure, refused); err != nil {
		return err
	}
	switch {
	case len(promoted.Targets) == 0:
		a.summarize("No selected environment has a `promotion`")
	case dryRun:
		a.summarize("Dry run: nothing was written")
	default:
		a.summarize(tallyEnvironments(promoted.Targets))
	}
	return nil
}

// printResent tells what happened to stored trees, and returns errFailed if a gate refused one.
func (a *app) printResent(sent release.Published) error {
	a.printCaveats(sent)
	a.document.Environments = sent.Trees
	a.document.Targets = sent.Targets
	a.printTargets(sent.Targets)
	a.document.Notes = sent.Notes
	a.printNotes()
	consequence := "No target was changed."
	if sent.Wrote() {
		consequence = gateRefusedLate
	}
	return a.report(sent.Gate, consequence)
}

// describeTargets gives a sentence for each environment, or for each of its targets where they differ.
func describeTargets(results []publish.Result) []string {
	var lines []string
	for _, result := range results {
		line := result.Environment + ": " + string(result.Status)
		if detail := cmp.Or(result.Error, result.Reason, result.Revision); detail != "" {
			line += ", " + detail
		}
		if request := result.PullRequest(); request != nil {
			line += ", pull request " + string(request.Status) + " at " + request.URL
		}
		lines = append(lines, line+".")
	}
	return slices.Compact(lines)
}

// tallyEnvironments reads like "Promoted 2 environments; 1 waiting".
func tallyEnvironments(results []publish.Result) string {
	names := map[publish.Status][]string{}
	for _, result := range results {
		names[result.Status] = slices.Compact(append(names[result.Status], result.Environment))
	}
	parts := []string{"Promoted " + text.Count(len(names[publish.Published]), "environment")}
	for _, status := range []publish.Status{publish.Proposed, publish.Unchanged, publish.Waiting, publish.OnHold} {
		if len(names[status]) > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", text.Number(len(names[status])), status))
		}
	}
	return strings.Join(parts, "; ")
}
