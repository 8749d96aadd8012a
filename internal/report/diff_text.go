package report

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/diff"
)

// maxTextFieldLines keeps one field, such as a CRD's new version, from burying the rest.
const maxTextFieldLines = 100

// Diff returns a report's changes for a terminal, each once and the worst first. It leaves out the findings and the summary.
func (p Palette) Diff(r *diff.Report) string {
	var text strings.Builder
	if notes := diffNotes(r); len(notes) > 0 {
		for _, note := range notes {
			text.WriteString(Printable(note) + "\n")
		}
		text.WriteString("\n")
	}
	all := namesCompared(r)
	previous := ""
	for _, run := range diffRuns(r) {
		// Where environments change one object in different ways, those share a heading.
		if heading := p.diffHeading(run); heading != previous {
			if previous != "" {
				text.WriteString("\n")
			}
			text.WriteString(heading)
			previous = heading
		}
		fmt.Fprintf(&text, "  in %s\n", Printable(all.where(run.Environments)))
		for _, highlight := range run.Highlights {
			fmt.Fprintf(&text, "    %s %s\n", p.Warning("! "+string(highlight.Concern)+":"), Printable(highlight.Text))
		}
		for _, line := range run.body(maxTextFieldLines) {
			text.WriteString("    " + p.diffLine(line) + "\n")
		}
	}
	if previous != "" {
		text.WriteString("\n")
	}
	return text.String()
}

func (p Palette) diffHeading(run diffRun) string {
	label := string(run.Action)
	switch run.Impact {
	case diff.None:
		label = p.Bold(label)
	case diff.Restart:
		label = p.Warning(label + "[" + string(run.Impact) + "]")
	default:
		label = p.Error(label + "[" + string(run.Impact) + "]")
	}
	heading := label + " " + p.Bold(Printable(run.subject())) + "\n"
	if run.MovedFrom != "" {
		heading += "  " + run.movement() + Printable(run.MovedFrom) + ".\n"
	}
	if reason := run.reason(); reason != "" {
		heading += "  " + Printable(reason) + "\n"
	}
	return heading
}

func (p Palette) diffLine(line diff.Line) string {
	switch text := Printable(line.Text); {
	case line.Op == diff.Added:
		return p.Added("  + " + text)
	case line.Op == diff.Deleted:
		return p.Removed("  - " + text)
	case line.Op == diff.Context:
		return p.Dim("    " + text)
	case text == "":
		return p.Dim("    …")
	default:
		return text
	}
}
