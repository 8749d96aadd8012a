// Package gate decides whether a tree may replace what its targets hold, and says what the change leaves to do.
package gate

import (
	"maps"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/tree"
)

// A Gate judges one environment's new tree at each of its targets. It is safe for concurrent use.
type Gate struct {
	checker *check.Checker
	result  *render.Result
	next    *tree.Tree

	mutex sync.Mutex
	// verdicts holds the latest for each target, by its name.
	verdicts map[string]verdict
}

// A verdict is the comparison with one stored tree.
type verdict struct {
	// digest is empty for a tree that was edited, as its marker no longer describes it.
	digest       string
	found, spent findings.List
	notes        []Note
}

// New returns the gate for next, which is the tree of result.
func New(checker *check.Checker, result *render.Result, next *tree.Tree) *Gate {
	return &Gate{checker: checker, result: result, next: next, verdicts: map[string]verdict{}}
}

// Allows reports whether the new tree may replace the one stored at a target. It fits [publish.Release.Gate].
func (g *Gate) Allows(target publish.Location, stored *tree.Tree) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	v := g.judge(target, stored)
	g.verdicts[target.String()] = v
	return v.found.Err() == nil
}

func (g *Gate) judge(target publish.Location, stored *tree.Tree) verdict {
	if stored.Verify() != nil {
		v := g.compare(stored)
		v.found = append(v.found, g.edited(target, stored))
		return v
	}
	for _, v := range g.verdicts {
		if v.digest == stored.Digest {
			return v
		}
	}
	v := g.compare(stored)
	v.digest = stored.Digest
	return v
}

func (g *Gate) compare(stored *tree.Tree) (v verdict) {
	// No agent can apply a file that does not parse, and refusing would keep it there for ever.
	input, _ := render.Against(g.result.Input, stored, g.result.Environment.Pos)
	v.found, v.spent = g.checker.Compare(input, g.result.Policy)
	v.notes = notesOn(input, stored, g.next)
	return v
}

// edited warns rather than refuses: the publish is what repairs the tree, and the rules have seen the edits.
func (g *Gate) edited(target publish.Location, stored *tree.Tree) findings.Finding {
	var paths []string
	for _, difference := range tree.Compare(stored, g.next) {
		paths = append(paths, difference.Path)
	}
	differing := "only line ends"
	if len(paths) > 0 {
		differing = report.Names(paths)
	}
	return findings.Configf(g.result.Environment.Pos, "The tree at %s was edited after it was published, and publishing replaces the edits. What differs: %s.", target, differing).
		WithFix("make any edit that should last in the project").AsWarning()
}

// Report returns what the gate found at the targets, each thing once. Results are the environment's own, and may be missing.
func (g *Gate) Report(results []publish.Result) (found findings.List, notes []Note) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var spent findings.List
	for i, target := range slices.Sorted(maps.Keys(g.verdicts)) {
		v := g.verdicts[target]
		if found = append(found, v.found...); i == 0 {
			spent = slices.Clone(v.spent)
		}
		spent = slices.DeleteFunc(spent, func(f findings.Finding) bool {
			return !slices.ContainsFunc(v.spent, func(other findings.Finding) bool { return other.Pos() == f.Pos() && other.Message == f.Message })
		})
	}
	if len(results) == 0 {
		spent = nil
	}
	for _, result := range results {
		if result.Status == publish.Failed || result.Status == publish.Refused {
			spent = nil // The next run may need the waiver.
			continue
		}
		for _, note := range g.verdicts[result.Location.String()].notes {
			if !slices.ContainsFunc(notes, note.equal) {
				notes = append(notes, note)
			}
		}
	}
	return append(found, spent...).In(g.next.Environment, "").Sorted(), notes
}
