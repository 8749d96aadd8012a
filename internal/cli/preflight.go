package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/live"
	"sluice.dev/sluice/internal/live/preflight"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/text"
)

func (a *app) preflightCommand() *cobra.Command {
	var access live.Access
	cmd := &cobra.Command{
		Use:   "preflight ENV",
		Short: "Compare an environment with a live cluster, and change nothing there",
		Long: `Preflight renders an environment and holds it against a live cluster: facts that differ, missing
operators, missing existing objects and keys, foreign operands, then a server-side dry run.`,
		Example:           `  sluice preflight prod --context prod-admin`,
		ValidArgsFunction: a.completeOneEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("preflight takes one environment: sluice preflight ENV")
			}
			if err := checkClusterFlags(cmd, access); err != nil {
				return err
			}
			return a.preflight(cmd.Context(), args, access)
		},
	}
	addClusterFlags(cmd, &access)
	return cmd
}

func (a *app) preflight(ctx context.Context, args []string, access live.Access) error {
	f, err := a.openFleet(ctx, args)
	if err != nil {
		return err
	}
	result, err := a.renderOne(ctx, f, render.Options{}, clusterNotRead)
	if err != nil {
		return err
	}
	var name string
	outcome, err := live.Visit(ctx, access, func(ctx context.Context, cluster *live.Cluster) (preflight.Report, error) {
		name = cluster.Context
		return preflight.Run(ctx, cluster, result)
	})
	if err != nil {
		return err
	}
	a.document.DryRun = &outcome.Tally
	a.document.Unchecked = nil // The dry run's counts say what went unchecked.
	a.document.Withheld = 0    // The findings say which are missing.
	tried := describeDryRun(outcome.Tally)
	if err := a.report(outcome.Findings, tried+"."); err != nil {
		return err
	}
	a.summarize(fmt.Sprintf("Compared %s with the cluster %q: no errors. %s", args[0], name, tried))
	return nil
}

func describeDryRun(tally preflight.Tally) string {
	text := "The dry run accepted " + text.Count(tally.Accepted, "object")
	if tally.Refused > 0 {
		text += fmt.Sprintf(" and refused %d", tally.Refused)
	}
	if tally.Deferred > 0 {
		text += fmt.Sprintf("; %d cannot be tried until the render's own Namespaces, CRDs or roles are there", tally.Deferred)
	}
	if tally.Untried > 0 {
		text += fmt.Sprintf("; %d could not be tried", tally.Untried)
	}
	return text
}

const clusterNotRead = "The cluster was not read."

func addClusterFlags(cmd *cobra.Command, access *live.Access) {
	addKubeconfigFlags(cmd, &access.Target)
	cmd.Flags().DurationVar(&access.Timeout, "timeout", 2*time.Minute, "give up on the cluster after this long in all")
}

func addKubeconfigFlags(cmd *cobra.Command, target *live.Target) {
	cmd.Flags().StringVar(&target.Kubeconfig, "kubeconfig", "", "use this `file` instead of $KUBECONFIG or ~/.kube/config")
	cmd.Flags().StringVar(&target.Context, "context", "", "use the context of this `name` instead of the current one")
}

// checkClusterFlags refuses an empty flag, as an unset variable in a script would otherwise pick another cluster.
func checkClusterFlags(cmd *cobra.Command, access live.Access) error {
	if access.Timeout <= 0 {
		return errors.New("--timeout must be above zero, such as 30s")
	}
	return refuseEmpty(cmd, "kubeconfig", "context")
}
