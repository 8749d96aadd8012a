package report

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// PrintableLines is [Printable] for text that may keep its line breaks.
func PrintableLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Printable escapes what a terminal would act on, so that a user's text stays text on one line.
func Printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			safe.WriteByte(' ')
		case unicode.IsGraphic(r):
			safe.WriteRune(r)
		default:
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

var commandStart = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

// Inert escapes what a CI runner would obey in whole lines of output: "::" at the start of one, and
// "##[" or "##vso[" anywhere. The escapes mean the same inside a JSON or CUE string.
func Inert(lines string) string {
	if strings.Contains(lines, "::") {
		lines = commandStart.ReplaceAllString(lines, `$1\u003a:`)
	}
	return strings.ReplaceAll(strings.ReplaceAll(lines, "##[", `##\u005b`), "##vso[", `##vso\u005b`)
}
