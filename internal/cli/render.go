package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/manifests"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/text"
)

// hydratedFolder is where in a project render writes, without --out.
const hydratedFolder = "hydrated"

func (a *app) renderCommand() *cobra.Command {
	var out string
	var stdout bool
	var bundles []string
	loose := manifests.Request{Stdin: a.stdin}
	cmd := &cobra.Command{
		Use:   "render [ENV...]",
		Short: "Compile environments into hydrated/",
		Long: `Render compiles the named environments, or all, and writes each to hydrated/ENV.
If any has an error, nothing is written.

With -f and --follow it prints what a Flux, Argo CD or k3s repository puts on a cluster.
That runs no rule, and --bundle then names a Kustomization, a HelmRelease or an Application.`,
		Example: `  sluice render
  sluice render kind --out /tmp/manifests
  sluice render kind --stdout --bundle datashim
  sluice render -f clusters/prod --follow --platform eks --kubernetes 1.34 --stdout`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(bundles) > 0 && !stdout:
				return errors.New("--bundle needs --stdout, as a tree always holds a whole environment")
			case stdout && a.output != formatText && a.output != formatJSON:
				return fmt.Errorf("--stdout and -o %s both take standard output; choose one", a.output)
			case stdout && cmd.Flag("shard").Changed:
				return errors.New("--stdout prints one environment, so it cannot go with --shard")
			case out != "" && stdout:
				return errors.New("choose --out or --stdout, not both")
			}
			if err := refuseEmpty(cmd, "out"); err != nil {
				return err
			}
			isLoose, err := namesManifests(cmd, args, &loose)
			switch {
			case err != nil:
				return err
			case isLoose && !stdout:
				return errors.New("-f needs --stdout, as only an environment has a tree")
			case isLoose:
				return a.renderManifests(cmd.Context(), &loose, bundles)
			case stdout:
				return a.printManifests(cmd.Context(), args, bundles)
			}
			f, err := a.openCachedFleet(cmd.Context(), args)
			if err != nil {
				return err
			}
			defer f.Close()
			return a.writeTrees(cmd.Context(), f, cmp.Or(out, filepath.Join(f.Project.Root, hydratedFolder)))
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write to this `folder` instead of hydrated/")
	cmd.Flags().BoolVar(&stdout, "stdout", false, "print one environment's manifests, in the order to apply them")
	cmd.Flags().StringSliceVar(&bundles, "bundle", nil, "with --stdout, print only the bundle of this `name`; repeatable")
	addManifestFlags(cmd, &loose)
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("bundle", a.completeInstances))
	return cmd
}

func (a *app) writeTrees(ctx context.Context, f *fleet.Fleet, dir string) error {
	written, err := f.Write(ctx, dir)
	if err := a.reportOutcome(written.Outcome, err, "Nothing was written."); err != nil {
		return err
	}
	if len(written.Pruned) > 0 {
		a.notef("Removed what is no longer an environment: %s.", text.Names(written.Pruned))
	}
	changed := "nothing changed"
	if len(written.Changed) > 0 {
		changed = text.Names(written.Changed) + " changed"
	}
	a.summarize(fmt.Sprintf("Rendered %s to %s; %s", a.renderedCount(), shown(dir), changed))
	return nil
}

// renderedCount reads like "4 environments (212 objects)".
func (a *app) renderedCount() string {
	total := 0
	for _, environment := range a.document.Environments {
		total += environment.Objects
	}
	return fmt.Sprintf("%s (%s)", text.Count(len(a.document.Environments), "environment"), text.Count(total, "object"))
}

func (a *app) printManifests(ctx context.Context, args, bundles []string) error {
	f, err := a.openFleet(ctx, args)
	if err != nil {
		return err
	}
	if len(f.Names) != 1 {
		return fmt.Errorf("--stdout prints one environment, as the manifests go to one cluster: name one of %s", text.Names(f.Names))
	}
	rendered, err := a.renderOne(ctx, f, render.Options{}, "")
	if err != nil {
		return err
	}
	rendered, err = onlyBundles(rendered, bundles)
	if err != nil {
		return err
	}
	if err := a.printObjects(rendered.Ordered()); err != nil {
		return err
	}
	a.summarize(fmt.Sprintf("Rendered %s (%s)", f.Names[0], text.Count(len(rendered.Objects), "object")))
	return nil
}

// renderOne renders a fleet of one environment, and reports its findings.
func (a *app) renderOne(ctx context.Context, f *fleet.Fleet, options render.Options, consequence string) (*render.Result, error) {
	result, outcome, err := f.One(ctx, options)
	return result, a.reportOutcome(outcome, err, consequence)
}

// onlyBundles narrows a render to what --bundle names, if that is given.
func onlyBundles(rendered *render.Result, bundles []string) (*render.Result, error) {
	if len(bundles) == 0 {
		return rendered, nil
	}
	narrowed, err := rendered.Only(bundles)
	if err != nil {
		return nil, usageError{err}
	}
	return narrowed, nil
}

func (a *app) printObjects(all []*objects.Object) error {
	if a.output == formatJSON {
		for _, o := range all {
			a.document.Objects = append(a.document.Objects, o.Root)
		}
		return nil
	}
	_, err := a.stdout.Write(objects.Stream(all))
	return err
}
