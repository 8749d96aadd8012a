package report

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/text"
)

// maxUntried leaves most of a comment to the whole diff.
const maxUntried = 24_000

// narrowed returns a report that has only some of r's changes, and none of its notes.
func narrowed(r *diff.Report, changes []diff.Change) *diff.Report {
	byEnvironment := map[string][]diff.Change{}
	for _, change := range changes {
		byEnvironment[change.Environment] = append(byEnvironment[change.Environment], change)
	}
	part := &diff.Report{Base: r.Base}
	for _, env := range r.Environments {
		part.Environments = append(part.Environments, diff.Environment{Name: env.Name, Status: diff.Changed, Bundles: env.Bundles, Changes: byEnvironment[env.Name]})
	}
	return part
}

func untriedSummary(untried []diff.Change) string {
	if len(untried) == 0 {
		return "An earlier wave has had every change"
	}
	return "No earlier wave has had these changes to " + text.Count(len(untried), "object")
}

// Untried returns, for a terminal, those of a promotion's changes that no earlier wave has had. It is empty if nothing changes.
func (p Palette) Untried(whole *diff.Report, untried []diff.Change) string {
	switch {
	case len(whole.Changes()) == 0:
		return ""
	case len(untried) == 0:
		return "\n" + untriedSummary(untried) + ".\n"
	}
	return "\n" + p.Warning(untriedSummary(untried)+":") + "\n\n" + p.Diff(narrowed(whole, untried))
}

// PromotionMarkdown is [Markdown] with a first section for the changes that no earlier wave has had.
// Lines are sentences about the targets, to go before that.
func PromotionMarkdown(whole *diff.Report, untried []diff.Change, lines ...string) string {
	var page comment
	summary := "No target changes"
	if whole.Differs() {
		summary = DiffSummary(whole)
	}
	page.add(fmt.Sprintf("## Sluice promotion\n\n**%s.**\n\n", summary), maxComment)
	omitted := page.notes(slices.Concat(lines, diffNotes(whole)))
	omitted = append(omitted, page.findings(whole.Findings)...)
	omitted = append(omitted, page.untried(whole, untried)...)
	omitted = append(omitted, page.changes(whole)...)
	if len(omitted) > 0 {
		fmt.Fprintf(&page, "---\n\n**Left out to fit a comment:** %s. Run `sluice promote --dry-run -o json` to see everything.\n", strings.Join(omitted, "; "))
	}
	return page.String()
}

// untried writes the section on the changes that no earlier wave has had, and words what it left out.
func (c *comment) untried(whole *diff.Report, untried []diff.Change) (omitted []string) {
	if len(whole.Changes()) > 0 {
		c.WriteString("### Untried\n\n" + untriedSummary(untried) + ".\n\n")
	}
	var sections []string
	part := narrowed(whole, untried)
	all := namesCompared(part)
	for _, run := range diffRuns(part) {
		sections = append(sections, markdownHeading(all, run)+markdownDiff(run.body(maxMarkdownFieldLines)))
	}
	return wordOmitted(c.section("", sections, maxUntried), "untried change")
}
