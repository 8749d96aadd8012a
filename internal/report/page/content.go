package page

import (
	"sluice.dev/sluice/internal/diff"
)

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
		kept, e.Cut = kept+fit, e.Cut+len(lines)-fit
		e.Content = append(e.Content, version{places.of(v.Environments), newLines(lines[:fit])})
	}
	return kept
}
