package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/explain"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/watchdog"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain ENV KIND/NAME [FIELD]",
		Short: "Show which line, value or function produced an object or a field",
		Long: `Explain shows the line that produced a field, the values and facts behind that, and each
function that changed it. With no field, it shows the object's origin and every change to it.
It runs no checks, so it works on an environment that fails them.

An object is KIND[.GROUP]/[NAMESPACE/]NAME. A field is a path as findings print it, or the end of one.`,
		Example: `  sluice explain prod Deployment/web
  sluice explain prod Deployment/web spec.replicas
  sluice explain prod Deployment/shop/web 'containers[name=web].image'`,
		ValidArgsFunction: a.completeExplain,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return errors.New("explain takes an environment, an object and perhaps a field: sluice explain ENV KIND/NAME [FIELD]")
			}
			ref, err := objects.ParseRef(args[1])
			if err != nil {
				return err
			}
			field, err := doc.ParsePath(strings.Join(args[2:], ""))
			if err != nil {
				return err
			}
			return a.explain(cmd.Context(), args[0], ref, field)
		},
	}
}

func (a *app) explain(ctx context.Context, environment string, ref objects.Ref, field doc.Path) error {
	explainer, err := a.explainer(ctx, environment)
	if err != nil {
		return err
	}
	told, err := watchdog.Await(ctx, func() ([]explain.Explanation, error) { return explainer.Explain(ref, field) })
	if _, unknown := errors.AsType[explain.UnknownError](err); unknown {
		return usageError{err}
	} else if err != nil {
		return err
	}
	a.document.Explanations = told
	a.printf("%s", report.Explanations(told, a.stdoutPalette))
	if len(told) > 1 {
		a.notef("%s is defined %d times.", ref, len(told))
	}
	return nil
}

func (a *app) explainer(ctx context.Context, environment string) (*explain.Explainer, error) {
	f, err := a.openFleet(ctx, []string{environment})
	if err != nil {
		return nil, err
	}
	renderer := render.New(f.Project, render.Options{Programs: a.allowedPrograms()})
	seen, err := watchdog.Await(ctx, func() (*render.Inspection, error) { return renderer.Inspect(ctx, environment) })
	if err != nil {
		return nil, err
	}
	a.sources = report.NewSources(seen.ReadFile)
	return explain.New(f.Project, seen, func(pos doc.Pos) string { return a.sources.Line(findings.Finding{}.At(pos)) }), nil
}

func (a *app) completeExplain(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return a.completeEnvironments(cmd, args, typed)
	}
	if len(args) > 2 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	a.output = formatText
	a.allowExec = false // Pressing Tab runs nobody's program.
	explainer, err := a.explainer(cmd.Context(), args[0])
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if len(args) == 1 {
		return completions(explainer.Names(), typed), cobra.ShellCompDirectiveNoFileComp
	}
	ref, _ := objects.ParseRef(args[1]) // What does not parse names no object.
	return completions(explainer.Fields(ref, typed), typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// completions keeps the names that start with typed, and that a shell can be handed as one line.
func completions(names []string, typed string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || report.Printable(name) != name })
}
