package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/manifests"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/report/page"
)

func (a *app) diffCommand() *cobra.Command {
	var against string
	var access publish.Access
	loose := manifests.Request{Stdin: a.stdin}
	var view diffFlags
	cmd := &cobra.Command{
		Use:   "diff [ENV...]",
		Short: "Show what changes, and what that does on the cluster",
		Long: `Diff renders the named environments, or all, and compares them with golden/ by object and field.
A change that many environments share is told once, and the worst comes first: data-loss,
recreate, restart. Secret values are never shown. It exits 1 if anything differs.

--against takes a folder of environments, git:REV (golden/ at that revision), published,
a location, env:NAME (another environment of the project), or live (a running cluster).

With -f it compares anybody's manifests with git:REV or with another path, and needs no project.
--follow adds all that they tell Flux, Argo CD or k3s to apply.`,
		Example: `  sluice diff
  sluice diff prod --against published
  sluice diff prod --against live --context prod-admin
  sluice diff --bundle cert-manager
  sluice diff staging --against env:prod
  sluice diff --against git:origin/main -o markdown > comment.md
  sluice diff -o html > diff.html
  sluice diff -f clusters/prod --follow --platform eks --kubernetes 1.34 --against git:origin/main`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := readAccess(cmd, access)
			if err := cmp.Or(err, refuseEmpty(cmd, "against"), view.check(cmd, against)); err != nil {
				return err
			}
			isLoose, err := namesManifests(cmd, args, &loose)
			if err != nil {
				return err
			}
			if isLoose {
				loose.Against = against
				return a.diffManifests(cmd.Context(), &loose, view.bundles)
			}
			return a.diff(cmd.Context(), args, release.CompareRequest{Against: against, Options: options, Bundles: view.bundles, Cluster: view.cluster})
		},
	}
	cmd.Flags().StringVar(&against, "against", "", "compare with `BASE` instead of golden/")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("against", a.completeBases))
	addRegistryFlags(cmd, &access)
	addManifestFlags(cmd, &loose)
	addRuleFlags(cmd, &loose)
	a.addDiffFlags(cmd, &view)
	return offerFormats(reportsFindings(cmd), formatMarkdown, formatHTML)
}

func (a *app) diff(ctx context.Context, args []string, request release.CompareRequest) (err error) {
	a.document.Changes = []diff.Change{}
	var comparison release.Comparison
	request.Fleet, err = a.openCachedFleet(ctx, args)
	if err == nil {
		defer request.Fleet.Close()
		comparison, err = release.Compare(ctx, request)
	}
	// A project that does not load still gets its report, lest a comment be empty.
	if found, isMistake := findings.From(err); isMistake && !isUsage(err) {
		comparison.Findings = append(comparison.Findings, found...).Sorted()
		err = nil
	}
	a.document.Unchecked = comparison.Unchecked
	failed := a.report(comparison.Findings, "")
	if err != nil {
		return err
	}
	return a.finishDiff(a.reportOf(request.BaseName(), comparison), failed)
}

// finishDiff shows a report after its findings. failed is the result of reporting those.
func (a *app) finishDiff(whole *diff.Report, failed error) error {
	if failed != nil && whole.Differs() {
		a.note() // Parts the findings from the changes.
	}
	if err := a.printDiff(whole); err != nil {
		return err
	}
	if failed == nil {
		a.summarize(report.DiffSummary(whole))
	} else if len(whole.Named(diff.Failed)) < len(whole.Environments) {
		a.notef("%s.", report.DiffSummary(whole))
	}
	if whole.Differs() {
		return errFailed
	}
	return failed
}

// reportOf joins a comparison and the findings so far. Its environments are never nil, so that JSON has a list.
func (a *app) reportOf(base string, comparison release.Comparison) *diff.Report {
	return &diff.Report{Base: base, Full: a.fullDiff, Findings: a.document.Findings, Environments: append([]diff.Environment{}, comparison.Environments...)}
}

// printDiff shows a report in the chosen format, or adds it to the JSON.
func (a *app) printDiff(whole *diff.Report) (err error) {
	switch a.output {
	case formatHTML:
		err = page.Write(a.stdout, whole, a.sources)
	case formatMarkdown:
		_, err = io.WriteString(a.stdout, report.Markdown(whole))
	case formatJSON:
		a.document.Changes = whole.Changes()
		a.document.Compared = whole.Environments
	default:
		a.printf("%s", a.stdoutPalette.Diff(whole))
	}
	return err
}
