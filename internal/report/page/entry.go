package page

import (
	"cmp"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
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
	Scope *scope
	Open  bool

	Change  *diff.Change
	Fields  []field
	Content []version
	// Cut counts the lines of Fields or Content that did not fit, and CutVersions what was not begun.
	Cut, CutVersions int

	Finding *findings.Finding
	Source  string

	Note string

	bundle       string
	environments []string
	levels       []level
	versions     []diff.Version
}

type field struct {
	Path      string
	Reordered bool
	Lines     []line
}

// A section holds the entries of one bundle.
type section struct {
	Bundle  string
	Column  int
	Entries []*entry
}

// newEntries returns the entries, worst first.
func newEntries(r *diff.Report, sources *report.Sources) []*entry {
	var entries []*entry
	for _, shared := range report.Group(r.Findings) {
		entries = append(entries, &entry{
			Finding: &shared.Finding, Source: sources.Line(shared.Finding),
			bundle: shared.Bundle, environments: shared.Environments, levels: []level{levelOf(shared.Finding)},
		})
	}
	for _, group := range r.Groups() {
		entries = append(entries, &entry{
			Change: &group.Change, versions: group.Versions,
			bundle: group.Bundle, environments: group.Environments, levels: levelsOf(group.Change),
		})
	}
	for _, note := range r.Notes() {
		entries = append(entries, &entry{Note: note.Text, bundle: wholeEnvironment, environments: note.Environments, levels: []level{harmless}})
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(slices.Min(a.levels), slices.Min(b.levels)) })
	return entries
}

// tally counts objects, as the terminal's summary does, and findings.
func tally(changed []diff.Change, entries []*entry) []mark {
	var whole counts
	for _, change := range changed {
		whole.add(levelsOf(change)...)
	}
	for _, e := range entries {
		if e.Finding != nil {
			whole.add(e.levels...)
		}
	}
	return whole.marks()
}

// arrange puts as many entries as fit into sections, and points the matrix at them.
func arrange(entries []*entry, m *matrix, places *scopes) (sections []*section, omitted int) {
	byBundle := map[string]*section{}
	lines := 0
	room := maxContentLines
	for i, e := range entries {
		if i >= maxEntries || lines > maxPageLines {
			m.link(e, "omitted")
			omitted++
			continue
		}
		e.ID = fmt.Sprint("entry-", i+1)
		e.Scope = places.of(e.environments)
		size := e.fillFields() + 3 // The heading and the reason take about as much room.
		lines += size
		room -= e.fillContent(room, places)
		e.Open = !e.IsBare() && size <= openEntryLines && lines <= openPageLines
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
		lines := f.Lines
		if lines == nil {
			lines = append(linesOf(diff.Deleted, f.Before), linesOf(diff.Added, f.After)...)
		}
		fit := min(len(lines), maxEntryLines-kept)
		kept += fit
		e.Cut += len(lines) - fit
		if kept < maxEntryLines || fit > 0 {
			e.Fields = append(e.Fields, field{f.Path, f.Reordered, newLines(lines[:fit])})
		}
	}
	return kept
}

// Marks returns the entry's levels.
func (e *entry) Marks() []mark {
	var own counts
	own.add(e.levels...)
	return own.marks()
}

// IsBare reports whether the heading says it all, as for most objects that come or go.
func (e *entry) IsBare() bool {
	c := e.Change
	return c != nil && len(c.Fields)+len(c.Highlights) == 0 && c.Reason == "" && c.MovedFrom == ""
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

// maxContentLines is the page's room for added objects. It is apart from the rest, so that they crowd out no change.
const maxContentLines = 20000

// A version is an added object in some environments. Each after the first is a diff from the first.
type version struct {
	Scope *scope
	Lines []line
}

// fillContent shows as much of an added object as fits in room, and returns how many lines that took.
func (e *entry) fillContent(room int, places *scopes) (kept int) {
	room = min(room, maxEntryLines)
	for i, v := range e.versions {
		if kept >= room {
			e.CutVersions = len(e.versions) - i
			break
		}
		var lines []diff.Line
		if i == 0 {
			lines = linesOf(diff.Added, v.Content)
		} else {
			lines = v.From(e.versions[0])
		}
		fit := min(len(lines), room-kept)
		kept += fit
		e.Cut += len(lines) - fit
		e.Content = append(e.Content, version{places.of(v.Environments), newLines(lines[:fit])})
	}
	return kept
}
