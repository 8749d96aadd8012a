// Package gate decides whether a tree may replace what its targets hold, and says what the change leaves to do.
package gate

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/tree"
)

// A Gate judges one environment's new tree at each of its targets. It is safe for concurrent use.
type Gate struct {
	checker  *check.Checker
	pos      doc.Pos
	delivery project.Delivery
	result   func() (*render.Result, error)
	next     tree.Lazy

	mutex sync.Mutex
	// verdicts holds the latest of [Gate.Allows] for each target, by its name, and vetted that of [Gate.Vet].
	verdicts, vetted map[string]verdict
}

// A verdict is the comparison with one stored tree.
type verdict struct {
	// digest is empty for a tree that was edited, as its marker no longer describes it.
	digest               string
	found, unusedWaivers findings.List
	notes                []Note
}

// New returns the gate for next, which is the tree of result.
func New(checker *check.Checker, result *render.Result, next tree.Lazy) *Gate {
	kept := func() (*render.Result, error) { return result, nil }
	return &Gate{
		checker: checker, pos: result.Environment.Pos, delivery: result.Environment.Delivery, result: kept, next: next,
		verdicts: map[string]verdict{}, vetted: map[string]verdict{},
	}
}

// Recalled returns the gate for a tree that is known only by its marker. It can vet the targets that hold that tree already, unless [ReadsKeys].
func Recalled(env *project.Environment, next tree.Marker) *Gate {
	g := New(nil, &render.Result{Environment: env}, (&tree.Tree{Marker: next}).Lazy())
	g.result = func() (*render.Result, error) { return nil, errors.New("only the cache knows its tree") }
	return g
}

// Forget lets go of the rendered objects, which take far more memory than their tree. If a target holds another tree,
// the gate calls again for them, and refuses unless they still give the tree that is being published.
func (g *Gate) Forget(again func() (*render.Result, error)) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.result = func() (*render.Result, error) {
		result, err := again()
		if err != nil {
			return nil, err
		}
		built, err := result.Tree()
		if err == nil && built.Digest != g.next.Digest {
			err = errors.New("it now gives another tree")
		}
		return result, err
	}
}

// Allows reports whether the new tree may replace the one stored at a target. It fits [publish.Release.Gate].
func (g *Gate) Allows(target publish.Location, stored *tree.Tree) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	v := g.judge(target, stored)
	g.verdicts[target.String()] = v
	return v.found.Err() == nil
}

// WouldRefuse reports whether the new tree could not replace one that is at none of its targets. Nothing of it is reported.
func (g *Gate) WouldRefuse(other *tree.Tree) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.compare(other).found.Err() != nil
}

// Diff compares the new tree with a stored one, which may be nil.
func (g *Gate) Diff(comparer *diff.Comparer, stored *tree.Tree) (diff.Environment, error) {
	result, err := g.result()
	if err != nil {
		return diff.Environment{}, err
	}
	return comparer.Compare(stored, g.next.Load(), result.Input), nil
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
	result, err := g.result()
	if err != nil {
		v.found = findings.List{findings.Configf(g.pos, "The environment was rendered again to compare it with what is published: %v.", err).
			WithFix("publish again, and leave the project's files alone meanwhile")}
		return v
	}
	// No agent can apply a file that does not parse, and refusing would keep it there for ever.
	input, _ := render.Against(nil, result.Input, stored, g.pos)
	v.found, v.unusedWaivers = g.checker.Compare(input, result.Policy)
	v.notes = notesOn(input, stored, g.next.Load())
	return v
}

// edited warns rather than refuses: the publish is what repairs the tree, and the rules have seen the edits.
func (g *Gate) edited(target publish.Location, stored *tree.Tree) findings.Finding {
	var paths []string
	for _, difference := range tree.Compare(stored, g.next.Load()) {
		paths = append(paths, difference.Path)
	}
	differing := "only line ends"
	if len(paths) > 0 {
		differing = text.Names(paths)
	}
	return findings.Configf(g.pos, "The tree at %s was edited after it was published, and publishing replaces the edits. What differs: %s.", target, differing).
		WithFix("make any edit that should last in the project").AsWarning()
}

// Report returns what the gate found at the targets, each thing once. Results are the environment's own, and may be missing.
func (g *Gate) Report(results []publish.Result) (found findings.List, notes []Note) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var unusedWaivers findings.List
	for i, target := range slices.Sorted(maps.Keys(g.verdicts)) {
		v := g.verdicts[target]
		found = append(found, v.found...)
		if i == 0 {
			unusedWaivers = slices.Clone(v.unusedWaivers)
		}
		unusedWaivers = slices.DeleteFunc(unusedWaivers, func(f findings.Finding) bool {
			return !slices.ContainsFunc(v.unusedWaivers, func(other findings.Finding) bool { return other.Pos() == f.Pos() && other.Message == f.Message })
		})
	}
	for _, v := range g.vetted {
		found = append(found, v.found...)
	}
	if len(results) == 0 {
		unusedWaivers = nil
	}
	for _, result := range results {
		if result.Status == publish.Failed || result.Status == publish.Refused {
			unusedWaivers = nil // The next run may need the waiver.
			continue
		}
		target := result.Location.String()
		for _, note := range slices.Concat(g.vetted[target].notes, g.verdicts[target].notes) {
			if !slices.ContainsFunc(notes, note.equal) {
				notes = append(notes, note)
			}
		}
	}
	return append(found, unusedWaivers...).In(g.next.Environment, "").Sorted(), notes
}
