package page

import (
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// token matches a word, or any other character.
var token = regexp.MustCompile(`(?s)[\pL\pN]+|.`)

// A line is a line of a diff. Changed is set if it replaces, or is replaced by, a line with the same Head and Tail.
type line struct {
	Op                  diff.Op
	Head, Changed, Tail string
}

func newLines(from []diff.Line) []line {
	lines := make([]line, len(from))
	for i, l := range from {
		if over := len(l.Text) - maxLineBytes; over > 0 {
			l.Text = strings.ToValidUTF8(l.Text[:maxLineBytes], "") + "… and " + text.Count(over, "more byte")
		}
		lines[i] = line{Op: l.Op, Head: l.Text}
	}
	is := func(i int, op diff.Op) bool { return i >= 0 && i < len(lines) && lines[i].Op == op }
	for i := range lines {
		if is(i, diff.Deleted) && is(i+1, diff.Added) && !is(i-1, diff.Deleted) && !is(i+2, diff.Added) {
			contrast(&lines[i], &lines[i+1])
		}
	}
	return lines
}

// contrast picks out what lies between the words that two lines start and end with.
func contrast(before, after *line) {
	a := token.FindAllString(before.Head, -1)
	b := token.FindAllString(after.Head, -1)
	var head, tail int
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	split := func(l *line, tokens []string) {
		end := len(tokens) - tail
		l.Head = strings.Join(tokens[:head], "")
		l.Changed = strings.Join(tokens[head:end], "")
		l.Tail = strings.Join(tokens[end:], "")
	}
	if head+tail > 0 {
		split(before, a)
		split(after, b)
	}
}

// linesOf writes a value as YAML, or a string of several lines as itself.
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

// A phrase is part of a sentence. Code is what stood between backquotes.
type phrase struct {
	Text string
	Code bool
}

func phrases(sentence string) []phrase {
	if strings.Count(sentence, "`")%2 == 1 {
		return []phrase{{Text: sentence}}
	}
	var all []phrase
	for i, text := range strings.Split(sentence, "`") {
		all = append(all, phrase{text, i%2 == 1})
	}
	return all
}
