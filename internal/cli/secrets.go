package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/text"
)

func (a *app) secretsCommand() *cobra.Command {
	var bundles []string
	cmd := &cobra.Command{
		Use:   "secrets ENV",
		Short: "Write the Secrets that charts leave out of the tree to a pipe, with new passwords and keys",
		Long: `Secrets renders the Secrets of the charts that have secrets: "existing", and writes them to a pipe.
What a chart generates is new on each run, so create them once, and never apply them over those in use.
It refuses a terminal and a file.`,
		Example: `  sluice secrets prod | kubectl create -f -
  sluice secrets prod --bundle db | sops encrypt --filename-override db.yaml > db.yaml`,
		ValidArgsFunction: a.completeOneEnvironment,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) != 1:
				return errors.New("secrets takes one environment: sluice secrets ENV")
			case !isPipe(a.stdout):
				return errors.New("secrets writes only to a pipe, as a terminal or a file would keep them: sluice secrets ENV | kubectl create -f -")
			}
			return a.printSecrets(cmd.Context(), args[0], bundles)
		},
	}
	cmd.Flags().StringSliceVar(&bundles, "bundle", nil, "write only the Secrets of the bundle of this `name`; repeatable")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("bundle", a.completeInstances))
	return cmd
}

// isPipe takes a socket for one too, since some shells make their pipes of sockets.
func isPipe(w io.Writer) bool {
	file, isFile := w.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

func (a *app) printSecrets(ctx context.Context, environment string, bundles []string) error {
	f, err := a.openFleet(ctx, []string{environment})
	if err != nil {
		return err
	}
	rendered, err := a.renderOne(ctx, f, render.Options{SkipRules: true, FreshSecrets: true}, "No Secret was written.")
	if err != nil {
		return err
	}
	rendered, err = onlyBundles(rendered, bundles)
	if err != nil {
		return err
	}
	secrets := slices.SortedFunc(slices.Values(rendered.Input.Withheld), func(a, b *objects.Object) int { return a.ID().Compare(b.ID()) })
	if len(secrets) == 0 {
		a.notef(`There is no Secret to make: no chart with secrets: "existing" has one that the tree does not provide.`)
		return nil
	}
	if err := a.printObjects(secrets); err != nil {
		return err
	}
	a.notef("Wrote %s of %s. What a chart generates is new on each run, so create them only once.", text.Count(len(secrets), "Secret"), environment)
	return nil
}

// withheld says how many Secrets the user has to make, or is empty.
func (a *app) withheld() string {
	if a.document.Withheld == 0 {
		return ""
	}
	return fmt.Sprintf("The cluster must already have %s that `sluice secrets ENV` makes.", text.Count(a.document.Withheld, "Secret"))
}
