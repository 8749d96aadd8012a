package helm

import "strings"

// hole stands for a template's action, which may print anything.
const hole = "\x00"

const blanks = " \t\n\f\r"

// withHoles returns a template with a hole on each line of each action or comment.
func withHoles(template string) string {
	// No action reaches past the last braces, and one that starts before them always ends.
	last := strings.LastIndex(template, "}}")
	if last < 0 {
		return template
	}
	rest := template[:last+len("}}")]
	var text strings.Builder
	text.Grow(len(template))
	for {
		before, inside, found := strings.Cut(rest, "{{")
		text.WriteString(before)
		if !found {
			text.WriteString(template[last+len("}}"):])
			return text.String()
		}
		rest, found = afterComment(inside)
		if !found {
			rest = afterAction(inside)
		}
		text.WriteString(hole)
		text.WriteString(strings.Repeat("\n"+hole, strings.Count(inside[:len(inside)-len(rest)], "\n")))
	}
}

// afterComment takes the text after two opening braces.
func afterComment(inside string) (rest string, isComment bool) {
	rest, isComment = strings.CutPrefix(strings.TrimLeft(strings.TrimPrefix(inside, "-"), blanks), "/*")
	for isComment {
		_, rest, isComment = strings.Cut(rest, "*/")
		if after, ends := strings.CutPrefix(strings.TrimPrefix(strings.TrimLeft(rest, blanks), "-"), "}}"); ends {
			return after, true
		}
	}
	return "", false
}

// afterAction takes the text after two opening braces, which ends in two closing ones. Braces in a string end nothing.
func afterAction(inside string) (rest string) {
	for !strings.HasPrefix(inside, "}}") {
		inside = inside[max(1, stringLength(inside)):]
	}
	return inside[len("}}"):]
}

// stringLength returns the length of the string that text starts with, or 0.
func stringLength(text string) int {
	switch text[0] {
	case '`':
		if end := strings.IndexByte(text[1:], '`'); end >= 0 {
			return end + 2
		}
	case '"':
		for i := 1; i < len(text) && text[i] != '\n'; i++ {
			switch text[i] {
			case '"':
				return i + 1
			case '\\':
				i++
			}
		}
	}
	return 0
}

// keyOf returns the key of a line that spells one out, without its quotes, or "".
func keyOf(line string) string {
	line = trimQuote(line)
	for i := range len(line) {
		c := line[i]
		if c > '\'' && c != ':' {
			continue
		}
		value, isKey := strings.CutPrefix(trimQuote(line[i:]), ":")
		if i > 0 && isKey && (value == "" || value[0] == ' ' || value[:1] == hole) {
			return line[:i]
		}
		if strings.IndexByte(blanks+`"'#`+hole, c) >= 0 {
			break
		}
	}
	return ""
}

func trimQuote(text string) string {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		return text[1:]
	}
	return text
}
