package report

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// The limits are in bytes, of which a text has at least as many as it has characters.
const (
	// maxComment is GitHub's 65,536, less room for the line about what was left out and for a job's own footer.
	maxComment = 64_000
	// maxFindings and maxNotes leave most of a comment to the changes.
	maxFindings = 16_000
	maxNotes    = 4_000
	// maxFence keeps one object from crowding out the rest.
	maxFence = 6_000

	maxMarkdownFieldLines = 60
	maxHighlights         = 12
	// maxOpenLines is the longest diff that is not folded.
	maxOpenLines = 20
)

// commentMarker lets a CI job find its earlier comment.
const commentMarker = "<!-- sluice diff -->"

// Markdown returns a report as a pull request comment that GitHub accepts: a summary, the findings,
// the changes with the worst first, and the standing warnings. It ends by saying what did not fit.
func Markdown(r *diff.Report) string {
	var page comment
	summary := DiffSummary(r)
	tally := Palette{}.Tally(r.Findings)
	if tally != "" {
		summary += ". " + tally
	}
	page.add(fmt.Sprintf("%s\n## Sluice diff\n\n**%s.** Compared with %s.\n\n", commentMarker, summary, codeSpan(r.Base)), maxComment)

	fresh, standing := r.Findings.SplitStanding()
	omitted := page.notes(diffNotes(r))
	omitted = append(omitted, page.findings(fresh)...)
	omitted = append(omitted, page.changes(r)...)
	omitted = append(omitted, wordOmitted(page.standing(standing), "standing warning")...)
	if len(omitted) > 0 {
		fmt.Fprintf(&page, "---\n\n**Left out to fit a comment:** %s. Run `sluice diff` to see everything.\n", strings.Join(omitted, "; "))
	}
	return page.String()
}

// A comment is Markdown that has to fit a forge's limit.
type comment struct {
	strings.Builder
	// escape, if set, rewrites what is added before its size is counted.
	escape func(string) string
}

// add writes text if the comment stays within limit.
func (c *comment) add(text string, limit int) bool {
	text = Inert(text) // A job may print the comment in its log.
	if c.escape != nil {
		text = c.escape(text)
	}
	fits := c.Len()+len(text) <= limit
	if fits {
		c.WriteString(text)
	}
	return fits
}

// section writes as many items as fit in room, and returns how many did not.
func (c *comment) section(heading string, items []string, room int) (rest int) {
	if len(items) == 0 {
		return 0
	}
	c.WriteString(heading)
	limit := c.Len() + room
	for len(items) > 0 && c.add(items[0], limit) {
		items = items[1:]
	}
	c.WriteString("\n")
	return len(items)
}

// wordOmitted counts the items that did not fit, if there are any.
func wordOmitted(count int, noun string) []string {
	if count == 0 {
		return nil
	}
	return []string{text.Count(count, noun)}
}

// notes writes sentences as a list, and words what it left out.
func (c *comment) notes(sentences []string) (omitted []string) {
	var items []string
	for _, sentence := range sentences {
		items = append(items, "- "+prose(sentence)+"\n")
	}
	return wordOmitted(c.section("", items, maxNotes), "note")
}

// findings writes the section on findings, and words what it left out.
func (c *comment) findings(found findings.List) (omitted []string) {
	var items []string
	for _, shared := range Group(found) {
		items = append(items, markdownFinding(shared))
	}
	return wordOmitted(c.section("### Findings\n\n", items, maxFindings), "finding")
}

// changes writes a report's changes, and words what it left out. Diffs may not take the room that later headings need, up to half.
func (c *comment) changes(r *diff.Report) (omitted []string) {
	runs := diffRuns(r)
	if len(runs) == 0 {
		return nil
	}
	c.WriteString("### Changes\n\n")
	all := namesCompared(r)
	headings := make([]string, len(runs))
	reserved := 0
	for i, run := range runs {
		headings[i] = markdownHeading(all, run)
		reserved += len(headings[i])
	}
	var unfenced, total int
	unlisted := map[diff.Impact]int{}
	for i, run := range runs {
		if total > 0 || !c.add(headings[i], maxComment) {
			changes := len(run.objects) * max(run.variants, 1)
			unlisted[run.Impact] += changes
			total += changes
			continue
		}
		reserved -= len(headings[i])
		fits := c.add(markdownDiff(run.body(maxMarkdownFieldLines)), maxComment-min(reserved, maxComment/2))
		if !fits && (len(run.objects) > 1 || run.variants > 0 || len(run.Fields) > 0) {
			unfenced++
		}
	}
	if unfenced > 0 {
		omitted = append(omitted, "the details of "+text.Count(unfenced, "change"))
	}
	if total > 0 {
		omitted = append(omitted, fmt.Sprintf("%s (%s)", text.Count(total, "more change"), tallyImpacts(unlisted)))
	}
	return omitted
}

func markdownFinding(s Shared) string {
	text := fmt.Sprintf("- **%s** %s", s.Severity, codeSpan(string(s.Rule)))
	for _, place := range []string{strings.TrimSpace(s.subject()), s.Field, s.Pos().String()} {
		if place != "" {
			text += " · " + codeSpan(place)
		}
	}
	text += "<br>" + prose(s.Message)
	if s.Fix != "" {
		text += "<br>Fix: " + prose(s.Fix)
	}
	return text + "\n"
}

func markdownHeading(all comparedNames, run diffRun) string {
	label := map[diff.Impact]string{diff.DataLoss: "🔴 data-loss: ", diff.Recreate: "🟠 recreate: ", diff.Restart: "🟡 restart: "}[run.Impact]
	heading := fmt.Sprintf("#### %s%s %s\n\nIn %s.", label, run.Action, codeSpan(run.subject()), prose(all.where(run.Environments)))
	if run.MovedFrom != "" {
		heading += " " + run.movement() + codeSpan(run.MovedFrom) + "."
	}
	heading = strings.TrimSpace(heading+" "+prose(run.reason())) + "\n\n"
	for i, highlight := range run.Highlights {
		if i == maxHighlights {
			heading += "- and " + text.Number(len(run.Highlights)-i) + " more\n"
			break
		}
		heading += fmt.Sprintf("- **%s:** %s\n", highlight.Concern, codeSpan(highlight.Text))
	}
	if len(run.Highlights) > 0 {
		heading += "\n"
	}
	return heading
}

func markdownDiff(lines []diff.Line) string {
	if len(lines) == 0 {
		return ""
	}
	var shown []string
	size := 0
	for i, line := range lines {
		if size > maxFence {
			shown = append(shown, "  "+leftOut(len(lines)-i).Text)
			break
		}
		text := string(line.Op) + " " + clip(line.Text)
		if line.Op == diff.Gap {
			text = "@@ " + clip(line.Text) + " @@"
		}
		shown = append(shown, text)
		size += len(text) + 1
	}
	fenced := fence("diff", strings.Join(shown, "\n"))
	if len(shown) > maxOpenLines {
		return "<details><summary>" + text.Count(len(shown), "line") + "</summary>\n\n" + fenced + "\n</details>\n\n"
	}
	return fenced + "\n"
}
