package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/objects"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/tree"
)

func (a *app) testCommand() *cobra.Command {
	var update bool
	cmd := &cobra.Command{
		Use:   "test [ENV...]",
		Short: "Compare environments with golden/",
		Long: `Test renders the named environments, or all, and compares them with golden/.
It prints what differs and exits 1. Once the change is what you meant, --update locks it.`,
		Example: `  sluice test
  sluice test kind --update`,
		ValidArgsFunction: a.completeEnvironments,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.selectEnvironments(cmd.Context(), args)
			if err != nil {
				return err
			}
			golden := filepath.Join(s.project.Root, "golden")
			if update {
				return a.writeTrees(cmd.Context(), s, golden)
			}
			return a.compareTrees(cmd.Context(), s, golden)
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "rewrite golden/ instead of comparing")
	return cmd
}

// A difference is a golden file that the render does not match.
type difference struct {
	Environment string      `json:"environment"`
	Path        string      `json:"path"`
	Status      tree.Status `json:"status"`
	lines       string
}

func (a *app) compareTrees(ctx context.Context, s *selection, dir string) error {
	var differences collector[difference]
	compare := func(name string, rendered *tree.Tree) error {
		golden, err := tree.ReadDir(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		for _, file := range tree.Compare(golden, rendered) {
			differences.add(difference{name, file.Path, file.Status, changedLines(file)})
		}
		return nil
	}
	err := a.eachTree(ctx, s, "", func(_ *render.Result, built *tree.Tree) error { return compare(built.Environment, built) })
	if err != nil {
		return err
	}
	locked, err := tree.Environments(dir)
	if err != nil {
		return err
	}
	for _, name := range locked {
		if s.whole && !slices.Contains(s.names, name) {
			if err := compare(name, nil); err != nil {
				return err
			}
		}
	}
	a.document.Differences = differences.sortedBy(func(d difference) string { return d.Environment })
	if len(a.document.Differences) == 0 {
		a.summarize("golden/ matches " + a.renderedCount())
		return nil
	}
	for _, d := range a.document.Differences {
		a.printf("%s %s\n%s", d.Status, report.Printable("golden/"+d.Environment+"/"+d.Path), d.lines)
	}
	a.notef("golden/ differs in %s. If that is what you meant, run: sluice test --update", report.Count(len(a.document.Differences), "file"))
	return errFailed
}

// changedLines shows how a file changed, unless it holds a Secret.
func changedLines(file tree.Difference) string {
	if file.Status != tree.Changed || strings.HasPrefix(filepath.Base(file.Path), "secret_") || holdsSecret(file.Want) {
		return ""
	}
	var text strings.Builder
	const headerLines = 3
	for _, line := range slices.Collect(strings.Lines(string(diff.Diff("golden", file.Want, "rendered", file.Got))))[headerLines:] {
		text.WriteString("  " + report.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return text.String()
}

func holdsSecret(text []byte) bool {
	all, _ := objects.Read("", text)
	return slices.ContainsFunc(all, func(o *objects.Object) bool { return o.Is("", "Secret") })
}
