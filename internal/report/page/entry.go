package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/yamlio"
)

// These keep the page small enough to open. It says what they leave out.
const (
	maxEntries    = 2000
	maxPageLines  = 40000
	maxEntryLines = 500
	maxLineBytes  = 2000
)

// Entries start open, the worst first, until they hold this many lines. A long one starts closed.
const (
	openPageLines  = 400
	openEntryLines = 60
)

// An entry is one change, finding or note, with every environment that it applies to.
type entry struct {
	ID    string
	Mark  mark
	Scope *scope
	Open  bool

	Change *diff.Change
	Fields []field
	// Cut counts the lines of Fields that did not fit.
	Cut int

	Finding *findings.Finding
	Source  string

	Note string

	bundle       string
	environments []string
	levels       []level
}

type field struct {
	Path      string
	Reordered bool
	Lines     []diff.Line
}

// A section holds the entries of one bundle.
type section struct {
	Bundle  string
	Column  int
	Entries []*entry
}

// newEntries returns the entries, worst first.
func newEntries(r *diff.Report, groups []diff.Group, sources *report.Sources) []*entry {
	var entries []*entry
	for _, shared := range report.Group(r.Findings) {
		entries = append(entries, &entry{
			Finding: &shared.Finding, Source: sources.Line(shared.Finding),
			bundle: shared.Bundle, environments: shared.Environments, levels: []level{levelOf(shared.Finding)},
		})
	}
	for _, group := range groups {
		entries = append(entries, &entry{Change: &group.Change, bundle: group.Bundle, environments: group.Environments, levels: levelsOf(group.Change)})
	}
	for _, note := range r.Notes() {
		entries = append(entries, &entry{Note: note.Text, bundle: wholeEnvironment, environments: note.Environments, levels: []level{harmless}})
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(slices.Min(a.levels), slices.Min(b.levels)) })
	return entries
}

func tally(entries []*entry) []mark {
	var whole counts
	for _, e := range entries {
		if e.Note == "" {
			whole.add(e.levels...)
		}
	}
	return whole.marks()
}

// arrange puts as many entries as fit into sections, and points the matrix at them.
func arrange(entries []*entry, m *matrix, places *scopes) (sections []*section, omitted int) {
	byBundle := map[string]*section{}
	lines := 0
	for i, e := range entries {
		if i >= maxEntries || lines > maxPageLines {
			m.link(e, "omitted")
			omitted++
			continue
		}
		e.ID, e.Mark, e.Scope = fmt.Sprint("entry-", i+1), e.levels[0].mark(0), places.of(e.environments)
		size := e.fillFields() + 3 // The heading and the reason take about as much room.
		lines += size
		e.Open = size <= openEntryLines && lines <= openPageLines
		m.link(e, e.ID)
		if byBundle[e.bundle] == nil {
			byBundle[e.bundle] = &section{Bundle: e.bundle, Column: m.columnOf[e.bundle]}
			sections = append(sections, byBundle[e.bundle])
		}
		byBundle[e.bundle].Entries = append(byBundle[e.bundle].Entries, e)
	}
	return sections, omitted
}

// fillFields turns a change's fields into lines, those with the worst impact first, and returns how many it kept.
func (e *entry) fillFields() (kept int) {
	if e.Change == nil {
		return 0
	}
	fields := slices.Clone(e.Change.Fields)
	slices.SortStableFunc(fields, func(a, b diff.Field) int { return b.Impact.Rank() - a.Impact.Rank() })
	for _, f := range fields {
		lines := slices.Clone(f.Lines)
		if lines == nil {
			lines = append(linesOf(diff.Deleted, f.Before), linesOf(diff.Added, f.After)...)
		}
		fit := min(len(lines), maxEntryLines-kept)
		kept, e.Cut = kept+fit, e.Cut+len(lines)-fit
		for i, line := range lines[:fit] {
			if over := len(line.Text) - maxLineBytes; over > 0 {
				lines[i].Text = strings.ToValidUTF8(line.Text[:maxLineBytes], "") + "… and " + report.Count(over, "more byte")
			}
		}
		if kept < maxEntryLines || fit > 0 {
			e.Fields = append(e.Fields, field{f.Path, f.Reordered, lines[:fit]})
		}
	}
	return kept
}

func linesOf(op diff.Op, value *doc.Node) []diff.Line {
	if value == nil {
		return nil
	}
	whole := value.Str()
	if !strings.Contains(strings.TrimSpace(whole), "\n") {
		whole = string(yamlio.Append(nil, value))
	}
	var lines []diff.Line
	for text := range strings.Lines(whole) {
		lines = append(lines, diff.Line{Op: op, Text: strings.TrimSuffix(text, "\n")})
	}
	return lines
}

// Concerns returns the kinds of a change's highlights, each once.
func (e *entry) Concerns() []diff.Concern {
	var concerns []diff.Concern
	for _, highlight := range e.Change.Highlights {
		concerns = append(concerns, highlight.Concern)
	}
	slices.Sort(concerns)
	return slices.Compact(concerns)
}
