package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/scaffold"
	"sluice.dev/sluice/internal/scaffold/adopt"
	"sluice.dev/sluice/internal/text"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	var follows bool
	var adoption adopt.Request
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a small working project, or one around the manifests that you have",
		Long: `Init writes a project with one bundle and two environments. It works offline, and never overwrites a file.

With --from, the project renders what you already have: a kustomization, a Helm chart, a KfDef, or YAML.
Files inside DIR are used where they are. Others are copied to upstream/, with all that they read.

With --follow too, PATH is where Flux, Argo CD or k3s starts. Each Kustomization, HelmRelease, Application
and HelmChart becomes an instance, and the project's render is compared with what the agent applies.
That fetches the charts and sources.`,
		Example: `  sluice init
  sluice init fleet
  sluice init --from deploy/overlays/prod
  sluice init fleet --from ~/charts/web
  sluice init --from clusters/prod --follow --platform eks --kubernetes 1.34`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			dir := a.dir
			if len(args) == 1 {
				dir = args[0]
			}
			switch changed := cmd.Flags().Changed; {
			case follows && !changed("from"):
				return errors.New("--follow needs --from, with the folder or the file that the agent starts from")
			case follows:
				adoption.Dir = dir
				adoption.From = from
				return a.initFollowing(cmd.Context(), adoption)
			case changed("platform") || changed("kubernetes") || changed("namespace"):
				return errors.New("--platform, --kubernetes and --namespace need --follow; otherwise state them in environments/environments.cue")
			case changed("from"):
				return a.initFrom(dir, from)
			}
			a.document.Files, err = scaffold.Init(dir)
			if err != nil {
				return err
			}
			a.notef("Started a project in %s. Read environments/ and bundles/, then run: sluice render", folderName(dir))
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "wrap the kustomization, chart, KfDef or YAML at this `path`")
	cmd.Flags().BoolVar(&follows, "follow", false, "with --from: make an instance of each thing that Flux, Argo CD or k3s applies")
	cmd.Flags().StringVar(&adoption.Platform, "platform", "", "with --follow: the cluster's platform, by `name`")
	cmd.Flags().StringVar(&adoption.Kubernetes, "kubernetes", "", "with --follow: the cluster's `version`, such as 1.34")
	cmd.Flags().StringVarP(&adoption.Namespace, "namespace", "n", "", "with --follow: the `namespace` that the objects at the path are applied in, if they name none")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("platform", completePlatforms))
	return cmd
}

func (a *app) initFollowing(ctx context.Context, request adopt.Request) error {
	_, end := a.showProgress("Following", 0)
	adopted, err := adopt.Repository(ctx, request)
	end()
	a.document.Files = adopted.Files
	if err != nil {
		return err
	}
	if adopted.Report == nil {
		shortenFiles(adopted.Findings)
		return a.report(adopted.Findings, "Nothing was written.")
	}
	a.document.Adoption = adopted.Report
	a.notef("Started a project in %s, with %s in the environment %s.", folderName(request.Dir), text.Count(len(adopted.Report.Instances), "instance"), adopted.Report.Environment)
	if a.output != formatJSON {
		a.printStderr(a.stderrPalette.Adoption(adopted.Report))
	}
	if err := a.report(adopted.Findings, "The project was written, but it does not render yet, so it was not compared."); err != nil {
		return err
	}
	a.notef("Next, describe your cluster in environments/environments.cue, then run in that project: sluice lock && sluice render")
	a.notef("Before you hand the cluster over as docs/migrating.md says, see what would change on it: sluice diff %s --against live", adopted.Report.Environment)
	return nil
}

func (a *app) initFrom(dir, from string) error {
	wrapped, err := scaffold.Wrap(dir, from)
	a.document.Files = wrapped.Files
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	a.notef("Started a project in %s, around the %s %s.", folderName(dir), wrapped.Kind, from)
	for _, note := range wrapped.Notes {
		a.notef("%s", note)
	}
	a.notef("Next, describe your cluster in environments/environments.cue, then run in that project: sluice render")
	return nil
}

func folderName(dir string) string {
	dir = filepath.Clean(dir)
	if dir != "." {
		return dir
	}
	return "this folder"
}
