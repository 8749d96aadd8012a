package release

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/release/baseline"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

// compared is one environment's part of a [Comparison].
type compared struct {
	diff.Environment
	// upgrade holds the findings of the rules about upgrades, and earlier those that the base has.
	upgrade, earlier findings.List
}

// A treeComparer compares environments with their earlier trees. It is safe for concurrent use, and its zero value is ready.
type treeComparer struct {
	changes diff.Comparer
}

// compare renders a cached environment again only if it differs from its earlier tree, and was not compared with that before.
func (t *treeComparer) compare(ctx context.Context, r *fleet.Rendered, earlier *baseline.Earlier) (compared, error) {
	c := compared{Environment: diff.Environment{Name: r.Name, Status: diff.Unchanged}}
	if !earlier.Equals(r) && !t.recall(&c, r, earlier.Version()) {
		result, built, err := r.Result(ctx)
		if err != nil {
			return compared{}, err
		}
		before, err := earlier.Tree()
		if err != nil {
			return compared{}, err
		}
		c = t.compareAfresh(before, built, result, r.Findings())
		keep(c, r, earlier.Version())
	}
	order, err := r.Order(ctx)
	c.Bundles = order.Bundles
	c.Edges = order.Edges
	if c.Status == diff.Unchanged {
		// A warning that blames no object, such as that of a misspelled value, may be new without changing the tree.
		c.earlier = slices.DeleteFunc(slices.Clone(r.Findings()), func(f findings.Finding) bool { return f.Rule == findings.Config && f.Object.Kind == "" })
	}
	return c, err
}

func (t *treeComparer) compareAfresh(before, built *tree.Tree, result *render.Result, found findings.List) compared {
	c := compared{Environment: t.changes.Compare(before, built, result.Input)}
	c.Files = nil
	if c.Status != diff.Changed {
		return c
	}
	input, _ := render.Against(&t.changes.Parser, result.Input, before, result.Environment.Pos) // The diff tells what could not be read.
	placeBlamed(input, found, result.Environment.Pos)
	c.earlier = result.Checker.Earlier(input, found)
	if result.Environment.IsOrWas(before.Environment) {
		c.upgrade, _ = result.Checker.Compare(input, result.Policy)
	}
	return c
}

// placeBlamed places at pos each of the baseline's objects that the schema rule blames. Its message may name the line
// of another field, which must not depend on where the object was read from.
func placeBlamed(input check.Input, found findings.List, pos doc.Pos) {
	blamed := map[findings.Object]bool{}
	for _, finding := range found {
		if finding.Rule == findings.Schema {
			blamed[finding.Object.Lasting()] = true
		}
	}
	for _, o := range input.Baseline {
		if len(blamed) > 0 && blamed[o.Blame().Lasting()] {
			o.Root = o.Root.AllAt(pos)
		}
	}
}

const comparisonNote = "comparison"

// A savedComparison is what the cache has of a [compared]. Like a report, it holds no secret.
type savedComparison struct {
	Status  diff.Status
	Notes   []string
	Changes diff.Saved
	Earlier findings.List
	Upgrade fleet.StoredFindings
	// Lines is what the positions of Upgrade depend on.
	Lines string
}

func keep(c compared, r *fleet.Rendered, version string) {
	if version == "" {
		return
	}
	saved := savedComparison{
		Status: c.Status, Notes: c.Notes, Changes: diff.Save(c.Changes), Earlier: c.earlier, Upgrade: fleet.StoreFindings(c.upgrade), Lines: r.Lines(),
	}
	r.Keep(saved, comparisonNote, version)
}

// recall fills c in, if the environment was compared with this version of its earlier tree, and its inputs are the same.
func (t *treeComparer) recall(c *compared, r *fleet.Rendered, version string) (found bool) {
	var saved savedComparison
	if version == "" || !r.Recall(&saved, comparisonNote, version) || len(saved.Upgrade) > 0 && saved.Lines != r.Lines() {
		return false
	}
	changes, err := t.changes.Restore(saved.Changes)
	if err != nil {
		return false
	}
	c.Status = saved.Status
	c.Notes = saved.Notes
	c.Changes = changes
	c.earlier = saved.Earlier
	c.upgrade = saved.Upgrade.List()
	return true
}
