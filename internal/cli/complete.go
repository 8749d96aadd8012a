package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/project"
)

func (a *app) completeEnvironments(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	f, err := a.openFleet(cmd.Context(), nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return slices.DeleteFunc(f.Project.Names(), func(name string) bool { return slices.Contains(args, name) }), cobra.ShellCompDirectiveNoFileComp
}

// completeOneEnvironment is for a command that takes no second one.
func (a *app) completeOneEnvironment(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeEnvironments(cmd, args, prefix)
}

// completeInstances offers the bundles of the environments named so far, or of all.
func (a *app) completeInstances(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if f, err := a.openFleet(cmd.Context(), args); err == nil {
		environments, _, _ := f.List(cmd.Context()) // Those that are sound still complete.
		for _, env := range environments {
			names = append(names, env.Bundles...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), cobra.ShellCompDirectiveNoFileComp
}

// completeBundles offers the project's bundles and the built-in ones.
func (a *app) completeBundles(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(args) == 0 {
		root, _ := project.Find(a.dir) // Outside a project there is still the catalog.
		for _, bundle := range project.ListBundles(root) {
			names = append(names, bundle.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completePlatforms(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return project.Platforms(), cobra.ShellCompDirectiveNoFileComp
}

// completeBases offers the named values of --against, and leaves folders to the shell once none fits.
func (a *app) completeBases(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	bases := []string{"golden", "published", "git:HEAD"}
	if cmd.Name() == "diff" {
		bases = append(bases, "live")
		names, _ := a.completeEnvironments(cmd, args, "")
		for _, name := range names {
			bases = append(bases, "env:"+name)
		}
	}
	return slices.DeleteFunc(bases, func(base string) bool { return !strings.HasPrefix(base, prefix) }), cobra.ShellCompDirectiveDefault
}

func isCompletion(cmd *cobra.Command) bool {
	return cmd != nil && strings.HasPrefix(cmd.Name(), cobra.ShellCompRequestCmd)
}

// explainCompletion gives cobra's own commands what the others have: examples, and a usage error.
func explainCompletion(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"help":                  "sluice help render",
		"completion":            "source <(sluice completion bash)",
		"completion bash":       "source <(sluice completion bash)",
		"completion zsh":        "source <(sluice completion zsh)",
		"completion fish":       "sluice completion fish | source",
		"completion powershell": "sluice completion powershell | Out-String | Invoke-Expression",
	}
	for path, example := range examples {
		if cmd, _, err := root.Find(strings.Fields(path)); err == nil {
			cmd.Example = "  " + example
			if path == "completion" {
				cmd.RunE = func(*cobra.Command, []string) error {
					return errors.New("completion takes a shell: bash, zsh, fish or powershell")
				}
			}
		}
	}
}
