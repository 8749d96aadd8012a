package report

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/text"
)

// fold takes out of groups what reads better told once: the bulk of a chart's new version. It returns the rest, in their order.
// Nothing that loses data, recreates an object or gives new rights is folded.
func fold(groups []diff.Group) (rest []diff.Group, folded []diffRun) {
	groups, reruns := foldReruns(groups)
	var parts []part
	for i, group := range groups {
		for _, one := range group.Split() {
			parts = append(parts, part{Group: &one, origin: i})
		}
	}
	parts, restarts := foldRestarts(parts)
	parts, schemas := foldSchemas(parts)
	parts, edits := foldEdits(parts)

	left := make([][]diff.Group, len(groups))
	for _, p := range parts {
		left[p.origin] = append(left[p.origin], *p.Group)
	}
	for i, group := range groups {
		switch {
		case len(left[i]) == len(group.Fields):
			rest = append(rest, group)
		case len(left[i]) > 0:
			rest = append(rest, diff.Join(left[i]))
		case group.MovedFrom != "":
			move := diff.Change{Bundle: group.Bundle, MovedFrom: group.MovedFrom, Object: group.Object, Action: diff.Modify, Impact: diff.None}
			rest = append(rest, diff.Group{Change: move, Environments: group.Environments})
		}
	}
	return rest, slices.Concat(restarts, reruns, schemas, edits)
}

// A part is one field of a group. Folding copies each many times, so it is small.
type part struct {
	*diff.Group
	// origin is that group's index.
	origin int
}

func (p part) field() diff.Field { return p.Fields[0] }

// place is equal for the parts that one entry can tell.
func (p part) place() string { return fmt.Sprintf("%q %q", p.Bundle, p.Environments) }

// isRoutine reports whether p has an impact, and gives no new rights.
func (p part) isRoutine(impact diff.Impact) bool {
	return p.Impact == impact && len(diffRun{Group: *p.Group}.rights()) == 0
}

// firstOfEach returns the first of each object's parts.
func firstOfEach(parts []part) []part {
	var first []part
	for _, own := range GroupBy(parts, func(p part) string { return p.Bundle + " " + p.Object.APIVersion + " " + p.Object.String() }) {
		first = append(first, own[0])
	}
	return first
}

// runOf starts the entry that tells parts. It has each field once, and no lines yet.
func runOf(parts []part) diffRun {
	run := diffRun{Group: diff.Group{Environments: parts[0].Environments}}
	run.Change = diff.Change{Object: parts[0].Object, Action: diff.Modify, Impact: parts[0].Impact, Reason: parts[0].Reason}
	var bundles []string
	for _, p := range firstOfEach(parts) {
		run.objects = append(run.objects, p.Object)
		bundles = append(bundles, p.Bundle)
	}
	run.Bundle = text.Names(slices.Compact(slices.Sorted(slices.Values(bundles))))
	for _, same := range GroupBy(parts, func(p part) string { return p.field().AnyContainer() }) {
		run.Fields = append(run.Fields, diff.Field{Path: same[0].field().AnyContainer()})
	}
	return run
}

// tell adds edits to an entry, each with the parts that share it.
func (r *diffRun) tell(edits [][]part) {
	for _, same := range edits {
		r.lines = append(r.lines, editLines(same, len(r.objects))...)
		for _, p := range same {
			r.Highlights = appendNew(r.Highlights, p.Highlights)
		}
	}
}

// foldRestarts makes one entry of a bundle's workloads that restart for a reason that they share, such as a version's label.
func foldRestarts(all []part) (rest []part, runs []diffRun) {
	candidates, _ := partition(all, func(p part) bool { return p.isRoutine(diff.Restart) })
	sharing := map[int]bool{}
	for _, same := range GroupBy(candidates, func(p part) string { return p.place() + editOf(p) }) {
		if len(firstOfEach(same)) > 1 {
			for _, p := range same {
				sharing[p.origin] = true
			}
		}
	}
	taken, rest := partition(all, func(p part) bool { return sharing[p.origin] && p.isRoutine(diff.Restart) })
	for _, parts := range GroupBy(taken, part.place) {
		run := runOf(parts)
		byReason := GroupBy(firstOfEach(parts), func(p part) string { return p.Reason })
		run.Reason = slices.MaxFunc(byReason, func(a, b []part) int { return len(a) - len(b) })[0].Reason
		run.lines = objectLines(firstOfEach(parts), run.Reason)
		edits := GroupBy(parts, editOf)
		images, others := partition(edits, func(same []part) bool { return same[0].field().IsImage() })
		for _, same := range images {
			run.Highlights = append(run.Highlights, diff.Highlight{Concern: diff.Image, Text: imageChange(same[0].field()) + whichOf(same, len(run.objects))})
		}
		run.tell(others)
		runs = append(runs, run)
	}
	return rest, runs
}

// editOf is equal for the parts that say the same. An image's change is one, in whichever container it is.
func editOf(p part) string {
	if field := p.field(); field.IsImage() {
		return field.Before.Str() + " " + field.After.Str()
	}
	return p.field().Edit()
}

func appendNew(highlights, more []diff.Highlight) []diff.Highlight {
	for _, highlight := range more {
		if !slices.Contains(highlights, highlight) {
			highlights = append(highlights, highlight)
		}
	}
	return highlights
}

// foldEdits tells once each harmless edit that several objects share. Labels and annotations make one entry, which comes last.
// Any other edit is told with the objects that have it.
func foldEdits(all []part) (rest []part, runs []diffRun) {
	keyOf := func(p part) string { return fmt.Sprintf("%q %q %s", p.Environments, p.Reason, p.field().Edit()) }
	candidates, _ := partition(all, func(p part) bool { return p.isRoutine(diff.None) })
	shared, _ := partition(GroupBy(candidates, keyOf), func(same []part) bool { return len(firstOfEach(same)) > 1 })
	isShared := map[string]bool{}
	for _, same := range shared {
		isShared[keyOf(same[0])] = true
	}
	_, rest = partition(all, func(p part) bool { return p.isRoutine(diff.None) && isShared[keyOf(p)] })

	metadata, others := partition(shared, func(same []part) bool { return strings.HasPrefix(same[0].field().Path, "metadata.") })
	for _, edits := range GroupBy(others, func(same []part) string { return fmt.Sprintf("%q %v", headingOf(same), runOf(same).objects) }) {
		parts := slices.Concat(edits...)
		run := runOf(parts)
		run.lines = objectLines(firstOfEach(parts), run.Reason)
		run.tell(edits)
		runs = append(runs, run)
	}
	for _, edits := range GroupBy(metadata, headingOf) {
		parts := slices.Concat(edits...)
		run := runOf(parts)
		if len(run.objects) <= maxNamed {
			run.lines = objectLines(firstOfEach(parts), run.Reason)
		}
		run.tell(edits)
		runs = append(runs, run)
	}
	return rest, runs
}

// headingOf is equal for edits that are in the same bundles and environments, with the same reason.
func headingOf(same []part) string {
	return fmt.Sprintf("%q %q %q", runOf(same).Bundle, same[0].Environments, same[0].Reason)
}

// foldReruns pairs each hook's Job that goes with the one that takes its place.
func foldReruns(all []diff.Group) (rest []diff.Group, runs []diffRun) {
	isRenamed := func(g diff.Group) bool {
		return g.Action != diff.Modify && g.Impact == diff.None && g.Object.Lasting() != g.Object
	}
	keyOf := func(g diff.Group) string { return part{Group: &g}.place() + g.Object.Lasting().String() }
	if !slices.ContainsFunc(all, isRenamed) {
		return all, nil
	}
	jobs, _ := partition(all, isRenamed)
	isPaired := map[string]bool{}
	for _, same := range GroupBy(jobs, keyOf) {
		isPaired[keyOf(same[0])] = len(same) == 2 && same[0].Action != same[1].Action
	}
	paired, rest := partition(all, func(g diff.Group) bool { return isRenamed(g) && isPaired[keyOf(g)] })
	added, _ := partition(paired, func(g diff.Group) bool { return g.Action == diff.Add })
	for _, jobs := range GroupBy(added, func(g diff.Group) string { return part{Group: &g}.place() }) {
		run := diffRun{Group: diff.Group{Environments: jobs[0].Environments}}
		run.Change = diff.Change{Bundle: jobs[0].Bundle, Object: jobs[0].Object.Lasting(), Action: rerun, Impact: diff.None}
		for _, job := range jobs {
			run.objects = append(run.objects, job.Object.Lasting())
			run.Highlights = appendNew(run.Highlights, job.Highlights)
		}
		runs = append(runs, run)
	}
	return rest, runs
}

// rerun is how an entry words the removal of a Job together with the addition of its successor.
const rerun diff.Action = "rerun"
