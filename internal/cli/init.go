package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/scaffold"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Start a small working project",
		Long:  "Init writes a project with one bundle and two environments. It works offline, and never overwrites a file.",
		Example: `  sluice init
  sluice init fleet`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) (err error) {
			dir := a.dir
			if len(args) == 1 {
				dir = args[0]
			}
			if a.document.Files, err = scaffold.Init(dir); err != nil {
				return err
			}
			place := filepath.Clean(dir)
			if place == "." {
				place = "this folder"
			}
			a.notef("Started a project in %s. Read environments/ and bundles/, then run: sluice render", place)
			return nil
		},
	}
}
