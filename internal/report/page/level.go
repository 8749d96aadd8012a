package page

import (
	"slices"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
)

// A level is something that the page counts, and gives a colour and a shape. The worst comes first.
type level int

const (
	failing level = iota
	losesData
	recreates
	widens
	restarts
	warns
	harmless
	levels
)

// A mark is a level as it is shown. Class is its name in the style sheet.
type mark struct {
	Class, Label string
	Count        int
}

func (l level) mark(count int) mark {
	m := [levels]mark{
		failing:   {Class: "error", Label: "error"},
		losesData: {Class: "data-loss", Label: "loses data"},
		recreates: {Class: "recreate", Label: "needs a recreate"},
		widens:    {Class: "notable", Label: "new rights"},
		restarts:  {Class: "restart", Label: "restarts pods"},
		warns:     {Class: "warning", Label: "warning"},
		harmless:  {Class: "none", Label: "no impact"},
	}[l]
	m.Count = count
	return m
}

func legend() []mark {
	marks := make([]mark, levels)
	for l := range levels {
		marks[l] = l.mark(0)
	}
	return marks
}

// counts holds a number for each level.
type counts [levels]int

func (c *counts) add(found ...level) {
	for _, l := range found {
		c[l]++
	}
}

// worst returns [levels], which is milder than any level, if nothing was counted.
func (c *counts) worst() level {
	l := failing
	for l < levels && c[l] == 0 {
		l++
	}
	return l
}

// marks returns the levels that occur, worst first.
func (c *counts) marks() []mark {
	var marks []mark
	for l := range levels {
		if c[l] > 0 {
			marks = append(marks, l.mark(c[l]))
		}
	}
	return marks
}

// levelsOf returns a change's impact, and whether it adds rights. One that does is not harmless.
func levelsOf(change diff.Change) []level {
	var found []level
	switch change.Impact {
	case diff.DataLoss:
		found = append(found, losesData)
	case diff.Recreate:
		found = append(found, recreates)
	case diff.Restart:
		found = append(found, restarts)
	}
	if slices.ContainsFunc(change.Highlights, func(h diff.Highlight) bool { return h.Concern != diff.Image }) {
		found = append(found, widens)
	}
	if found == nil {
		return []level{harmless}
	}
	return found
}

func levelOf(finding findings.Finding) level {
	if finding.Severity == findings.Error {
		return failing
	}
	return warns
}
