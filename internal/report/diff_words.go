package report

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// DiffSummary reads like "3 objects changed in 2 of 50 environments: 1 data-loss, 2 restart".
// It counts an object once, however many environments change it.
func DiffSummary(r *diff.Report) string {
	compared := len(r.Environments) - len(r.Named(diff.Failed))
	if compared == 0 {
		return "Nothing could be compared"
	} else if !r.Differs() {
		return "No changes in " + text.Count(compared, "environment")
	}
	where := text.Count(compared, "environment")
	if differing := compared - len(r.Named(diff.Unchanged)); differing < compared {
		where = text.Number(differing) + " of " + where
	}
	changed := r.Objects()
	counts := map[diff.Impact]int{}
	for _, change := range changed {
		counts[change.Impact]++
	}
	summary := text.Count(len(changed), "object") + " changed in " + where
	if tally := tallyImpacts(counts); counts[diff.None] < len(changed) {
		summary += ": " + tally
	}
	return summary
}

func tallyImpacts(counts map[diff.Impact]int) string {
	var parts []string
	for _, impact := range diff.Impacts() {
		if counts[impact] > 0 && impact == diff.None {
			parts = append(parts, text.Number(counts[impact])+" other")
		} else if counts[impact] > 0 {
			parts = append(parts, text.Number(counts[impact])+" "+string(impact))
		}
	}
	return strings.Join(parts, ", ")
}

// comparedNames holds the sorted names of the environments that were compared.
type comparedNames []string

func namesCompared(r *diff.Report) comparedNames {
	var names comparedNames
	for _, env := range r.Environments {
		if env.Status != diff.Failed {
			names = append(names, env.Name)
		}
	}
	return names
}

// where names some of the fleet in few words.
func (f comparedNames) where(names []string) string {
	const few, most = 3, 12
	if missing := len(f) - len(names); len(names) > few && missing <= most && missing < len(names) {
		others := slices.DeleteFunc(slices.Clone(f), func(name string) bool {
			_, found := slices.BinarySearch(names, name)
			return found
		})
		switch {
		case len(others) != missing:
		case missing == 0:
			return "all " + text.Count(len(names), "environment")
		default:
			return text.Count(len(names), "environment") + ", all but " + strings.Join(others, ", ")
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most-1], ", "), text.Number(len(names)-most+1))
	}
	return strings.Join(names, ", ")
}

// diffNotes tells what happened to whole environments, and what else is no object's change.
func diffNotes(r *diff.Report) []string {
	var notes []string
	all := namesCompared(r)
	for _, kind := range []struct {
		status diff.Status
		lead   string
	}{{diff.Failed, "Not compared, for errors: "}, {diff.Removed, "No longer in the project: "}, {diff.New, "New: "}} {
		if names := r.Named(kind.status); len(names) > 0 {
			notes = append(notes, kind.lead+all.where(names)+".")
		}
	}
	for _, note := range r.Notes() {
		notes = append(notes, "In "+all.where(note.Environments)+": "+note.Text)
	}
	return notes
}

func leftOut(lines int) diff.Line {
	return diff.Line{Op: diff.Context, Text: "… " + text.Count(lines, "more line") + "; -o json has them all"}
}

func valueLines(op diff.Op, value *doc.Node) []diff.Line {
	if value == nil {
		return nil
	}
	text := value.Str()
	if text != redact.Placeholder && !strings.Contains(text, "\n") {
		text = string(yamlio.Append(nil, value))
	}
	var lines []diff.Line
	for line := range strings.Lines(text) {
		lines = append(lines, diff.Line{Op: op, Text: strings.TrimSuffix(line, "\n")})
	}
	return lines
}
