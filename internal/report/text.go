// Package report formats findings, diffs and explanations: as text, Markdown, SARIF and GitHub annotations.
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// Text writes findings for a terminal. One that several environments share is told once, and standing ones only in brief.
func (p Palette) Text(w io.Writer, found findings.List, sources *Sources) error {
	var text strings.Builder
	fresh, standing := found.SplitStanding()
	for _, group := range Group(fresh) {
		label := p.severity(group.Severity, fmt.Sprintf("%s[%s]", group.Severity, group.Rule))
		fmt.Fprintf(&text, "%s%s\n", label, p.Bold(Printable(group.subject())))
		switch place := group.Pos().String(); {
		case group.Object.Kind != "" && group.Field != "":
			fmt.Fprintf(&text, "  %s\n", Printable(strings.TrimSpace(place+"  "+group.Field)))
		case place != "":
			fmt.Fprintf(&text, "  %s\n", Printable(place))
		}
		if line := sources.Line(group.Finding); line != "" {
			fmt.Fprintf(&text, "  %s %s\n", p.Dim(strconv.Itoa(group.Line)+" │"), Printable(line))
		}
		fmt.Fprintf(&text, "  %s\n", Printable(group.Message))
		if group.Fix != "" {
			fmt.Fprintf(&text, "  %s %s\n", p.Added("fix:"), Printable(group.Fix))
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(w, Inert(text.String()+p.standing(standing)))
	return err
}

func (p Palette) severity(severity findings.Severity, text string) string {
	if severity == findings.Error {
		return p.Error(text)
	}
	return p.Warning(text)
}

// A Shared finding is the same in each of its environments.
type Shared struct {
	findings.Finding
	Environments []string
}

// Group merges the findings that differ only in their environment, keeping their order.
func Group(found findings.List) []Shared {
	var groups []Shared
	index := map[findings.Finding]int{}
	for _, finding := range found {
		environment := finding.Environment
		finding.Environment = ""
		i, seen := index[finding]
		if !seen {
			i = len(groups)
			index[finding] = i
			groups = append(groups, Shared{Finding: finding})
		}
		if environment != "" {
			groups[i].Environments = append(groups[i].Environments, environment)
		}
	}
	return groups
}

func (s Shared) subject() string {
	var parts []string
	if len(s.Environments) > 0 {
		parts = append(parts, text.Names(s.Environments))
	}
	if s.Bundle != "" {
		parts = append(parts, s.Bundle)
	}
	if s.Object.Kind != "" && s.Object.String() != s.Bundle { // A followed unit may blame its own object.
		parts = append(parts, s.Object.String())
	}
	if len(parts) == 0 {
		return ""
	}
	return " " + strings.Join(parts, " › ")
}

// Tally reads like "2 errors, 1 warning", counting a shared finding once. It is empty if there are none.
func (p Palette) Tally(found findings.List) string {
	counts := map[findings.Severity]int{}
	fresh, standing := found.SplitStanding()
	for _, group := range Group(fresh) {
		counts[group.Severity]++
	}
	var parts []string
	for _, severity := range []findings.Severity{findings.Error, findings.Warning} {
		if counts[severity] > 0 {
			noun := string(severity)
			if severity == findings.Warning && len(standing) > 0 {
				noun = "new " + noun
			}
			parts = append(parts, p.severity(severity, text.Count(counts[severity], noun)))
		}
	}
	if len(standing) > 0 {
		parts = append(parts, text.Count(len(Group(standing)), "standing warning"))
	}
	return strings.Join(parts, ", ")
}
