package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// A change that differs between environments is shown in full if it has up to maxVariants variants. Otherwise keptVariants are shown.
const maxVariants, keptVariants = 5, 3

// A diffRun is one entry: a group, or several objects that come, go or move together with the same to say of each.
type diffRun struct {
	diff.Group
	objects []findings.Object
	// variants is set if the run only counts that many others, which are like the ones that are shown.
	variants int
	// lines is the body of an entry that tells once what several objects share, and title may say what they are.
	lines []diff.Line
	title string
}

func diffRuns(r *diff.Report) []diffRun {
	var runs []diffRun
	index := map[string]int{}
	groups := r.Groups()
	var folded []diffRun
	if !r.Full {
		groups, folded = fold(groups)
	}
	for _, group := range groups {
		run := diffRun{Group: group, objects: []findings.Object{group.Object}}
		if run.isPlain() {
			key := fmt.Sprintf("%q %q", []string{string(group.Action), group.Bundle, group.MovedFrom, group.Reason}, group.Environments)
			if i, seen := index[key]; seen {
				runs[i].objects = append(runs[i].objects, group.Object)
				continue
			}
			index[key] = len(runs)
		}
		runs = append(runs, run)
	}
	runs = append(runs, folded...)
	slices.SortStableFunc(runs, func(a, b diffRun) int {
		return cmp.Or(b.Impact.Rank()-a.Impact.Rank(), min(len(b.rights()), 1)-min(len(a.rights()), 1))
	})
	return foldVariants(runs)
}

// isPlain reports whether an object's name is all that there is to tell.
func (r diffRun) isPlain() bool {
	return len(r.Fields) == 0 && r.Impact == diff.None && len(r.Highlights) == 0
}

// theme is equal for runs that differ only in values, images, or the names of plain objects.
func (r diffRun) theme() string {
	parts := []string{r.Bundle, r.MovedFrom, string(r.Action), string(r.Impact), r.Reason}
	for _, object := range r.objects {
		parts = append(parts, r.shared(object).String())
	}
	for _, field := range r.Fields {
		parts = append(parts, field.Path)
	}
	return fmt.Sprintf("%q %q", parts, r.rights())
}

// shared leaves out the name of a plain object that comes or goes, which may follow its environment as a Route's does.
func (r diffRun) shared(object findings.Object) findings.Object {
	if r.Action != diff.Modify && r.isPlain() {
		object.Name = ""
	}
	return object
}

// rights returns the highlights that are not about an image.
func (r diffRun) rights() []diff.Highlight {
	return slices.DeleteFunc(slices.Clone(r.Highlights), func(h diff.Highlight) bool { return h.Concern == diff.Image })
}

// foldVariants keeps a value that every environment has its own of from filling the screen.
func foldVariants(runs []diffRun) []diffRun {
	total := map[string]int{}
	for _, run := range runs {
		total[run.theme()]++
	}
	var kept []diffRun
	seen := map[string]int{}
	// rest has the index in kept of the run that counts a theme's other variants.
	rest := map[string]int{}
	for _, run := range runs {
		theme := run.theme()
		seen[theme]++
		switch {
		case total[theme] <= maxVariants || seen[theme] <= keptVariants:
			kept = append(kept, run)
		case seen[theme] == keptVariants+1:
			run.Object = run.shared(run.Object)
			run.Environments = slices.Clone(run.Environments)
			run.variants = total[theme] - keptVariants
			run.Highlights = run.rights()
			rest[theme] = len(kept)
			kept = append(kept, run)
		default:
			folded := &kept[rest[theme]]
			folded.Environments = append(folded.Environments, run.Environments...)
		}
	}
	for _, i := range rest {
		kept[i].Environments = slices.Compact(slices.Sorted(slices.Values(kept[i].Environments)))
	}
	return kept
}

func (r diffRun) subject() string {
	switch {
	case r.title != "":
		return r.Bundle + " › " + r.title
	case len(r.objects) > 1:
		return r.Bundle + " › " + text.Count(len(r.objects), "object")
	case r.Object.Name == "":
		return r.Bundle + " › " + r.Object.Kind
	}
	return r.Bundle + " › " + r.Object.String()
}

// movement is the start of a sentence that ends with MovedFrom.
func (r diffRun) movement() string {
	from := "from the bundle "
	if strings.Contains(r.MovedFrom, " ") { // The name of a followed repository's unit starts with its kind.
		from = "from the "
	}
	if len(r.objects) > 1 {
		return "They move here " + from
	}
	return "It moves here " + from
}

func (r diffRun) reason() string {
	if len(r.objects) > 1 && r.Reason != "" {
		return "For each: " + r.Reason
	}
	return r.Reason
}

// body is the run's objects or fields, as a diff. A field's path is a [diff.Gap] that has text.
func (r diffRun) body(maxFieldLines int) []diff.Line {
	var lines []diff.Line
	if r.variants > 0 {
		for _, field := range r.Fields {
			lines = append(lines, diff.Line{Op: diff.Gap, Text: field.Path})
		}
		return append(lines, diff.Line{Op: diff.Context, Text: "… " + text.Count(r.variants, "more variant") + "; name an environment to see its own, or use -o html"})
	}
	if r.lines != nil {
		return r.lines
	}
	if len(r.objects) > 1 {
		op := map[diff.Action]diff.Op{diff.Add: diff.Added, diff.Remove: diff.Deleted, diff.Modify: diff.Context, rerun: diff.Context}[r.Action]
		for _, object := range r.objects {
			lines = append(lines, diff.Line{Op: op, Text: object.String()})
		}
	}
	for _, field := range r.Fields {
		lines = append(lines, fieldLines(field, maxFieldLines)...)
	}
	return lines
}

// fieldLines is a field's path, and up to most lines of its values.
func fieldLines(field diff.Field, most int) []diff.Line {
	heading := diff.Line{Op: diff.Gap, Text: field.Path}
	own := field.Lines
	if field.Reordered {
		heading.Text += " (reordered)"
	}
	if own == nil {
		own = append(valueLines(diff.Deleted, field.Before), valueLines(diff.Added, field.After)...)
	}
	if len(own) > most {
		own = append(own[:most:most], leftOut(len(own)-most))
	}
	return append([]diff.Line{heading}, own...)
}
