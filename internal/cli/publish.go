package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/baseline"
	"sluice.dev/sluice/internal/delivery"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/tree"
)

func (a *app) publishCommand() *cobra.Command {
	var override delivery.Override
	cmd := &cobra.Command{
		Use:   "publish [ENV...]",
		Short: "Render environments, commit them to git and push them as OCI artifacts",
		Long: `Publish renders the named environments, or all, and sends each to the targets in its
delivery. One with no target goes to the bare repository dist/hydrated.git and the
OCI layout dist/oci. If any environment has an error, nothing is published.`,
		Example: `  sluice publish
  sluice publish --local
  sluice publish kind --git https://git.example.com/hydrated.git --oci oci://registry.example.com/fleet`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			if override.Local && (override.Git != "" || override.OCI != "") {
				return errors.New("--local names the targets, so it cannot go with --git or --oci")
			}
			if err := cmp.Or(refuseEmpty(cmd, "git", "oci"), override.Validate()); err != nil {
				return err
			}
			s, err := a.selectEnvironments(cmd.Context(), args)
			if err != nil {
				return err
			}
			return a.publish(cmd.Context(), s, override)
		},
	}
	cmd.Flags().StringVar(&override.Git, "git", "", "publish to the branch hydrated/ENV of this `URL` instead")
	cmd.Flags().StringVar(&override.OCI, "oci", "", "publish to `oci://HOST/PREFIX`/ENV:latest instead")
	cmd.Flags().BoolVar(&override.Local, "local", false, "publish to dist/hydrated.git and dist/oci instead")
	return cmd
}

// refuseEmpty stops an unset shell variable from silently meaning the default.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == "" {
			return errors.New("--" + name + " is empty")
		}
	}
	return nil
}

func (a *app) publish(ctx context.Context, s *selection, override delivery.Override) error {
	s.options = render.Options{Publishing: true, Baseline: baseline.Published(s.project.Root, override).Objects}
	var releases collector[publish.Release]
	var local collector[string]
	err := a.eachTree(ctx, s, "Nothing was published.", func(result *render.Result, built *tree.Tree) error {
		targets, isLocal, err := delivery.Targets(s.project.Root, result.Environment, override)
		if isLocal {
			local.add(built.Environment)
		}
		releases.add(publish.Release{Tree: built, Targets: targets})
		return err
	})
	if err != nil {
		return err
	}
	if names := local.sortedBy(itself); len(names) > 0 {
		dist := shown(filepath.Join(s.project.Root, "dist"))
		a.notef("Publishing %s locally, to the bare repository %s and the OCI layout %s.",
			report.Names(names), filepath.Join(dist, "hydrated.git"), filepath.Join(dist, "oci"))
	}
	ordered := releases.sortedBy(func(r publish.Release) string { return r.Tree.Environment })
	a.document.Targets, err = publish.Run(ctx, ordered, publish.Options{Source: publish.DescribeSource(s.project.Root)})
	a.printTargets()
	if err == nil {
		a.summarize("Published " + a.renderedCount())
	}
	return err
}

func (a *app) printTargets() {
	width := 0
	for _, target := range a.document.Targets {
		width = max(width, len(target.Environment))
	}
	for _, target := range a.document.Targets {
		a.printf("%-9s  %-*s  %-19.19s  %s\n", target.Status, width, target.Environment,
			cmp.Or(target.Digest, target.Commit[:min(12, len(target.Commit))]), report.Printable(target.Location.String()))
	}
}
