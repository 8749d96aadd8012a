package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/watchdog"
)

func (a *app) listCommand() *cobra.Command {
	list := func(cmd *cobra.Command, args []string) error { return a.listEnvironments(cmd.Context(), args) }
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the environments, their images, or the bundles that they can use",
		Long:  "List shows each environment's platform, Kubernetes version, bundles and publish targets. It renders nothing.",
		Example: `  sluice list
  sluice list -o json
  sluice list images
  sluice list bundles`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("list takes environments, bundles or images, not %q", args[0])
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              list,
	}
	cmd.AddCommand(a.listBundlesCommand(), a.listImagesCommand(), &cobra.Command{
		Use:               "environments [ENV...]",
		Short:             "List the named environments, or all",
		Example:           "  sluice list environments kind -o json",
		ValidArgsFunction: a.completeEnvironments,
		RunE:              list,
	})
	return cmd
}

// listEnvironments lists the sound environments, and reports the others.
func (a *app) listEnvironments(ctx context.Context, args []string) error {
	f, err := a.openFleet(ctx, args)
	if err != nil {
		return err
	}
	all, found, err := f.List(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"ENVIRONMENT", "PLATFORM", "KUBERNETES", "BUNDLES", "TARGETS"}}
	for _, env := range all {
		rows = append(rows, []string{env.Name, env.Platform, env.Kubernetes, text.Names(env.Bundles), cmp.Or(strings.Join(env.Targets, ", "), "-")})
	}
	a.document.Inventory = all
	a.printTable(withLabels(rows, all))
	if err := a.report(found, ""); err != nil {
		return err
	}
	a.summarize(text.Count(len(all), "environment"))
	return nil
}

// withLabels adds a column to the table of environments, if any has labels.
func withLabels(rows [][]string, environments []*fleet.Listed) [][]string {
	if !slices.ContainsFunc(environments, func(env *fleet.Listed) bool { return len(env.Labels) > 0 }) {
		return rows
	}
	rows[0] = append(rows[0], "LABELS")
	for i, env := range environments {
		rows[i+1] = append(rows[i+1], cmp.Or(strings.Join(labelPairs(env.Labels), ","), "-"))
	}
	return rows
}

func (a *app) listBundlesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "bundles [NAME]",
		Short: "List the project's bundles and the built-in ones, or one's values",
		Long: `Bundles lists what an instance can use. With NAME, it shows that bundle's values: their types,
defaults and comments. Outside a project it shows the built-in catalog.`,
		Example: `  sluice list bundles
  sluice list bundles datashim`,
		ValidArgsFunction: a.completeBundles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("list bundles takes at most one bundle: sluice list bundles [NAME]")
			}
			if err := a.checkDirectory(); err != nil {
				return err
			}
			root, _ := project.Find(a.dir) // Outside a project there is still the catalog.
			if len(args) == 1 {
				return a.describeBundle(cmd.Context(), root, args[0])
			}
			a.listBundles(root)
			return nil
		},
	}
}

func (a *app) listBundles(root string) {
	a.document.Bundles = project.ListBundles(root)
	rows := [][]string{{"BUNDLE", "FROM", "DESCRIPTION"}}
	for _, bundle := range a.document.Bundles {
		rows = append(rows, []string{bundle.Name, bundleHome(bundle), cmp.Or(bundle.Description, "-")})
	}
	a.printTable(rows)
	a.summarize(text.Count(len(a.document.Bundles), "bundle") + ". `sluice list bundles NAME` shows the values of one")
}

func bundleHome(bundle project.BundleInfo) string {
	if bundle.Builtin {
		return "built-in"
	}
	return "project"
}

func (a *app) describeBundle(ctx context.Context, root, name string) error {
	a.sources = sourcesIn(root)
	bundle, err := watchdog.Await(ctx, func() (project.BundleInfo, error) { return project.DescribeBundle(root, name, watchdog.From(ctx)) })
	if _, isMistake := findings.From(err); isMistake && bundle.Name == "" {
		return usageError{err}
	} else if err != nil {
		return err
	}
	a.document.Bundles = []project.BundleInfo{bundle}
	palette := a.stdoutPalette
	a.printf("%s\n\n", strings.TrimSpace(palette.Bold(report.Printable(bundle.Name))+" ("+bundleHome(bundle)+")  "+report.Printable(bundle.Description)))
	values := 0
	for i, value := range bundle.Values {
		hasFields := i+1 < len(bundle.Values) && strings.HasPrefix(bundle.Values[i+1].Path, value.Path+".")
		if !hasFields {
			values++
		}
		if !hasFields || value.Comment != "" || value.Required || value.Optional || value.Default != nil {
			a.printValue(value)
		}
	}
	a.summarize(bundle.Name + " takes " + text.Count(values, "value"))
	return nil
}

func (a *app) printValue(value project.ValueInfo) {
	palette := a.stdoutPalette
	line := palette.Bold(report.Printable(value.Path))
	switch {
	case value.Required:
		line += " " + palette.Warning("(required)")
	case value.Optional:
		line += " (optional)"
	case value.Default != nil:
		line += " = " + palette.Added(report.Printable(string(value.Default)))
	}
	a.printf("%s  %s\n", line, palette.Dim(report.Printable(value.Type)))
	if value.Comment != "" {
		a.printf("    %s\n", report.Printable(value.Comment))
	}
}
