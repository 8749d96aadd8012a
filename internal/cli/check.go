package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/manifests"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/render"
)

func (a *app) checkCommand() *cobra.Command {
	var against string
	loose := manifests.Request{Stdin: a.stdin}
	var access publish.Access
	cmd := &cobra.Command{
		Use:   "check [ENV...]",
		Short: "Find what would fail on the cluster, in environments or in any manifests",
		Long: `Check renders the named environments, or all, and reports findings. It writes nothing.
With -f it checks anybody's manifests instead, and needs no project. --follow adds all that
they tell Flux, Argo CD or k3s to apply.

--against adds the rules about upgrades. It takes a folder of environments such as golden,
git:REV (golden/ at that revision), published, or a location. With -f it takes a path or git:REV.`,
		Example: `  sluice check --against git:origin/main
  sluice check --watch
  sluice check prod --kubernetes 1.35
  helm template my-release ./chart | sluice check -f - --platform openshift --kubernetes 1.33
  sluice check -f clusters/prod --follow --platform eks --kubernetes 1.34
  sluice check -f overlays/prod --facts prod.yaml --against last-release.yaml`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			isLoose, err := namesManifests(cmd, args, &loose, "kubernetes")
			if err := cmp.Or(refuseEmpty(cmd, "against", "kubernetes"), err); err != nil {
				return err
			}
			if isLoose {
				loose.Against = against
				return a.checkManifests(cmd.Context(), &loose)
			}
			if loose.InspectImages {
				return errors.New("--inspect-images needs -f: a project records its images with `sluice lock --inspect-images`")
			}
			if against == "" && loose.Kubernetes == "" {
				return a.checkEnvironments(cmd.Context(), args)
			}
			options, err := readAccess(cmd, access)
			if err != nil {
				return err
			}
			return a.checkUpgrades(cmd.Context(), args, release.CompareRequest{Against: against, Options: options, Kubernetes: loose.Kubernetes})
		},
	}
	addRegistryFlags(cmd, &access)
	flags := cmd.Flags()
	flags.StringVar(&against, "against", "", "compare with the release in `BASE`")
	addManifestFlags(cmd, &loose)
	addRuleFlags(cmd, &loose)
	flags.Lookup("kubernetes").Usage = "the cluster's `version`, such as 1.34; for environments, the one to upgrade to"
	flags.BoolVar(&loose.InspectImages, "inspect-images", false, "with -f: ask the registries about each image, and check the pods against the answers")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("against", a.completeBases))
	return cmd
}

func (a *app) checkEnvironments(ctx context.Context, args []string) error {
	f, err := a.openCachedFleet(ctx, args)
	if err != nil {
		return err
	}
	defer f.Close()
	outcome, err := f.Check(ctx, render.Options{})
	if err := a.reportOutcome(outcome, err, ""); err != nil {
		return err
	}
	a.summarize("Checked " + a.renderedCount() + ": no errors")
	return nil
}
