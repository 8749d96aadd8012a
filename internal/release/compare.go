package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/live"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release/baseline"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
	"sluice.dev/sluice/internal/watchdog"
)

// A CompareRequest is the input of [Compare] and [CheckUpgrade].
type CompareRequest struct {
	Fleet *fleet.Fleet
	// Against is a base as [baseline.Open] reads it. To Compare, "" and "golden" are the project's golden/.
	Against string
	// Options say how to reach a registry.
	Options publish.Options
	// Cluster says how to reach the base [Live].
	Cluster live.Access
	// Bundles, if set, narrows [Compare] to those bundles.
	Bundles []string
	// Kubernetes, if set, is the version that [CheckUpgrade] checks for. Against may then be empty.
	Kubernetes string
}

// BaseName names the base for a report.
func (r CompareRequest) BaseName() string { return baseline.Name(r.Against) }

// A Comparison is the result of [Compare] and [CompareGolden].
type Comparison struct {
	fleet.Outcome
	// Environments is sorted by name, and includes those that did not change and those that only the base has.
	Environments []diff.Environment
}

// GoldenDir returns the folder of a project's golden trees.
func GoldenDir(p *project.Project) string { return filepath.Join(p.Root, "golden") }

// Compare renders a fleet, and compares it with a base by object and field. It goes on past the errors that the rules find,
// and adds the findings of the rules about upgrades. An environment that does not render is [diff.Failed].
func Compare(ctx context.Context, request CompareRequest) (Comparison, error) {
	compare := compareTrees
	if request.IsLive() {
		compare = compareLive
	}
	comparison, err := compare(ctx, request)
	if err != nil {
		return comparison, err
	}
	whole := diff.Report{Environments: comparison.Environments, Findings: comparison.Findings}
	narrowed, err := whole.Only(request.Bundles)
	if err != nil {
		return Comparison{}, fleet.UnknownError{List: findings.Of(err)}
	}
	comparison.Environments = narrowed.Environments
	comparison.Findings = narrowed.Findings
	return comparison, nil
}

func compareTrees(ctx context.Context, request CompareRequest) (Comparison, error) {
	options := render.Options{Lenient: true}
	base, f, err := request.open(ctx, options)
	if err != nil {
		return Comparison{}, err
	}
	defer base.Close()
	var comparer treeComparer
	all, outcome, err := fleet.Each(ctx, f, options, func(r *fleet.Rendered) (compared, error) {
		return comparer.compare(ctx, r, base.Of(ctx, r.Name))
	})
	comparison := Comparison{Outcome: outcome}
	var earlier findings.List
	for _, name := range f.Names {
		if len(all) == 0 || all[0].Name != name {
			comparison.Environments = append(comparison.Environments, diff.Environment{Name: name, Status: diff.Failed})
			continue
		}
		comparison.Environments = append(comparison.Environments, all[0].Environment)
		comparison.Findings = append(comparison.Findings, all[0].upgrade.In(name, "")...)
		earlier = append(earlier, all[0].earlier...)
		all = all[1:]
	}
	comparison.Findings = comparison.Findings.Sorted().MarkStanding(earlier)
	if err == nil && f.Whole() {
		former := sync.OnceValue(func() map[string]bool { return formerNames(ctx, f) })
		err = comparison.addRemoved(ctx, &comparer.changes, base, func(name string) bool { return f.Keeps(name) || former()[name] })
		err = cmp.Or(err, context.Cause(ctx))
	}
	return comparison, err
}

// open finds the base, and narrows the fleet to what can be compared with it.
func (r CompareRequest) open(ctx context.Context, options render.Options) (baseline.Base, *fleet.Fleet, error) {
	f := r.Fleet
	if r.Against == "" || r.Against == "golden" {
		r.Against = GoldenDir(f.Project)
		if _, err := os.Stat(r.Against); err != nil {
			return baseline.Base{}, nil, errors.New("there is no golden/ to compare with: lock today's render with `sluice test --update`, or name another base with --against")
		}
	}
	base, err := baseline.Open(ctx, f, r.Against, r.Options, func(name string) (*tree.Tree, error) {
		if err := f.Require(name); err != nil {
			return nil, err
		}
		if slices.Equal(f.Names, []string{name}) {
			return nil, fmt.Errorf("name another environment to compare with %s", name)
		}
		result, err := renderAlone(ctx, f.Renderer(options), name)
		if err != nil {
			return nil, err
		}
		return result.Tree()
	})
	if err != nil {
		return base, nil, fmt.Errorf("--against: %w", err)
	}
	if f.Whole() && slices.Contains(f.Names, base.Only) {
		return base, f.Filter(func(name string) bool { return name == base.Only }), nil
	}
	return base, f.Filter(func(name string) bool { return name != base.Sibling }), nil
}

// formerNames returns the names that the project's environments were renamed from, or nil if ctx ends first.
func formerNames(ctx context.Context, f *fleet.Fleet) map[string]bool {
	names, _ := watchdog.Await(ctx, func() (map[string]bool, error) { // A project that has been listed loads.
		names := map[string]bool{}
		err := f.Project.Load()
		for _, name := range f.Project.Names() {
			if env, err := f.Project.Environment(name); err == nil {
				names[env.Delivery.RenamedFrom] = true
			}
		}
		return names, err
	})
	return names
}

// addRemoved adds the environments that the base has, and the project no longer does.
func (c *Comparison) addRemoved(ctx context.Context, comparer *diff.Comparer, base baseline.Base, except func(string) bool) error {
	if base.Environments == nil {
		return nil
	}
	removed, err := base.Environments(ctx, except)
	if err != nil {
		return err
	}
	for _, name := range removed {
		earlier, err := base.Tree(ctx, &project.Environment{Name: name})
		if err != nil {
			return err
		}
		c.Environments = append(c.Environments, comparer.Compare(earlier, nil, check.Input{}))
	}
	slices.SortStableFunc(c.Environments, func(a, b diff.Environment) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// CompareGolden compares a fleet with the files in golden/, which need not be whole trees. It uses the fleet's cache,
// and compares nothing if an environment has an error.
func CompareGolden(ctx context.Context, f *fleet.Fleet) (Comparison, error) {
	base := baseline.Files(GoldenDir(f.Project))
	folder := f.Folder(GoldenDir(f.Project))
	var comparer diff.Comparer
	all, outcome, err := fleet.Each(ctx, f, render.Options{}, func(r *fleet.Rendered) (diff.Environment, error) {
		if folder.Holds(r) {
			return diff.Environment{Name: r.Name, Status: diff.Unchanged}, nil
		}
		result, built, err := r.Result(ctx)
		if err != nil {
			return diff.Environment{}, err
		}
		golden, err := base.Tree(ctx, result.Environment)
		if err != nil {
			return diff.Environment{}, err
		}
		return comparer.Compare(golden, built, result.Input), nil
	})
	if outcome.Trees == nil {
		return Comparison{Outcome: outcome}, err
	}
	folder.Remember()
	comparison := Comparison{outcome, all}
	err = comparison.addRemoved(ctx, &comparer, base, f.Keeps)
	return comparison, err
}
