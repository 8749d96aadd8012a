package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// A Run is what one command found, for a tool that shows findings beside the code.
type Run struct {
	Version  string
	Findings findings.List
	// Failure says why the command could not run, or is empty.
	Failure string
	// Place returns where to show a finding, relative to the repository's root. Moved says that
	// the finding's own file is not there, so this is the nearest thing that is.
	Place func(Shared) (pos doc.Pos, moved bool)
}

// GitHub writes a run as workflow commands, which GitHub Actions turns into annotations.
func GitHub(w io.Writer, run Run) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var text strings.Builder
	for _, group := range Group(run.Findings) {
		pos, moved := run.Place(group)
		var properties []string
		if pos.File != "" {
			properties = append(properties, "file="+property.Replace(Inert(Printable(pos.File))))
		}
		if pos.File != "" && pos.Line > 0 {
			properties = append(properties, "line="+strconv.Itoa(pos.Line))
		}
		properties = append(properties, "title="+property.Replace(string(group.Rule)))
		fmt.Fprintf(&text, "::%s %s::%s\n", group.Severity, strings.Join(properties, ","), data.Replace(Inert(group.describe(moved))))
	}
	if run.Failure != "" {
		fmt.Fprintf(&text, "::error title=sluice::%s\n", data.Replace(Inert(PrintableLines(run.Failure))))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// describe tells a finding to someone who has its line in front of them, so it quotes none.
func (s Shared) describe(moved bool) string {
	lines := []string{s.Message}
	if s.Fix != "" {
		lines = append(lines, "fix: "+s.Fix)
	}
	if subject := strings.TrimSpace(s.subject()); subject != "" {
		lines = append(lines, "in: "+subject)
	}
	if s.Field != "" {
		lines = append(lines, "field: "+s.Field)
	}
	if moved && s.File != "" {
		lines = append(lines, "from: "+s.Pos().String())
	}
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
