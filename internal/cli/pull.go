package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/tree"
)

func (a *app) pullCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "pull LOCATION --out DIR",
		Short: "Fetch and verify a published tree",
		Long: `Pull fetches one environment's tree, checks it against its digest, and writes it to a folder.

LOCATION is git+URL#BRANCH[:PATH], oci://HOST/REPO[:TAG|@DIGEST] or oci-layout://DIR:TAG.`,
		Example: `  sluice pull oci://registry.example.com/fleet/kind:latest --out kind
  sluice pull git+dist/hydrated.git#hydrated/kind --out kind
  sluice pull oci-layout://dist/oci:kind --out kind`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || out == "" {
				return errors.New("pull takes one location and a folder: sluice pull LOCATION --out DIR")
			}
			location, err := publish.ParseLocation(args[0])
			if err != nil {
				return err
			}
			pulled, err := publish.Pull(cmd.Context(), location)
			if err != nil {
				return err
			}
			all, err := pulled.Objects()
			if err != nil {
				return err
			}
			if err := tree.WriteDir(out, pulled); err != nil {
				return err
			}
			a.document.Environments = []treeSummary{{Name: pulled.Environment, Objects: len(all), Digest: pulled.Digest}}
			a.notef("Pulled %s (%s, %s) to %s.", pulled.Environment, report.Count(len(all), "object"), pulled.Digest, out)
			return nil
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the tree to this `folder`")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}
