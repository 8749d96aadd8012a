package yamlio

import (
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// scalar reads the scalar, or the empty collection, that starts at content, and moves to the line after it.
func (r *blockReader) scalar(parent int, pos doc.Pos) *doc.Node {
	var text string
	var ok bool
	folded := strings.HasPrefix(r.content, ">")
	switch content := r.content; {
	case content == "":
		return nil
	case strings.HasPrefix(content, "{}") && endsLine(content[2:]):
		r.next()
		return placed(doc.Map(), pos)
	case strings.HasPrefix(content, "[]") && endsLine(content[2:]):
		r.next()
		return placed(doc.List([]*doc.Node{}...), pos)
	case content[0] == '"' || content[0] == '\'':
		text, ok = r.quoted(parent)
	case content[0] == '|' || folded:
		text, ok = r.block(parent)
	default:
		return r.plain(parent, pos)
	}
	if !ok {
		return nil
	}
	// The library does not always write these so that they read back.
	if folded || strings.Contains(text, "\n") && strings.ContainsAny(text[:1], " \t\n") {
		r.ambiguous = append(r.ambiguous, pos.Line)
	}
	r.next()
	return placed(doc.String(text), pos)
}

func (r *blockReader) plain(parent int, pos doc.Pos) *doc.Node {
	if strings.ContainsAny(r.content[:1], "?:,[]{}#&*!|>%@`") || r.atItem() || r.content == "-" {
		return nil
	}
	var text string
	var folded strings.Builder
	for content := r.content; ; {
		words, _, commented := strings.Cut(content, " #")
		words = strings.TrimRight(words, " ")
		if strings.Contains(words, ": ") || strings.HasSuffix(words, ":") || strings.Contains(words, "\t") {
			return nil
		}
		blanks := r.skipBlanks()
		following, indent := r.peek()
		if commented || indent <= parent || following[0] == '#' {
			text = words
			if folded.Len() > 0 {
				folded.WriteString(words)
				text = folded.String()
			}
			break
		}
		folded.WriteString(words)
		folded.WriteString(fold(blanks))
		content, _ = r.line()
	}
	value, _ := resolve(text) // Infinity gives nil.
	if !meansOneThing(text, value) {
		r.ambiguous = append(r.ambiguous, pos.Line)
	}
	r.next()
	return placed(value, pos)
}

// simpleNumber matches the numbers that every reader takes as decimal, and that a float64 holds.
var simpleNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,6}[1-9])$`)

// meansOneThing reports whether YAML 1.1 and 1.2 agree that an unquoted text is this value, other than null.
func meansOneThing(text string, value *doc.Node) bool {
	switch value.Kind() {
	case doc.StringKind:
		return !strings.ContainsAny(text[:1], "0123456789+-.<=") || startsPlain(text)
	case doc.BoolKind:
		return text == value.Text()
	default:
		return simpleNumber.MatchString(text)
	}
}

func (r *blockReader) skipBlanks() (count int) {
	for content, indent := r.peek(); content == "" && indent >= 0; content, indent = r.peek() {
		r.line()
		count++
	}
	return count
}

// fold returns what a line's end stands for inside a scalar, given the blank lines after it.
func fold(blanks int) string {
	if blanks == 0 {
		return " "
	}
	return strings.Repeat("\n", blanks)
}

func (r *blockReader) quoted(parent int) (string, bool) {
	var text strings.Builder
	quote, content := r.content[0], r.content[1:]
	stops := "'\t"
	if quote == '"' {
		stops = "\"\\\t"
	}
	for {
		stop := strings.IndexAny(content, stops)
		if stop >= 0 {
			text.WriteString(content[:stop])
			content = content[stop:]
		}
		switch {
		case stop < 0 || content == `\`:
			blanks := r.skipBlanks()
			if stop < 0 {
				text.WriteString(strings.TrimRight(content, " "))
				text.WriteString(fold(blanks))
			} else {
				text.WriteString(strings.Repeat("\n", blanks))
			}
			var indent int
			content, indent = r.line()
			if indent <= parent {
				return "", false
			}
		case strings.HasPrefix(content, "''"):
			text.WriteByte('\'')
			content = content[2:]
		case content[0] == quote:
			return text.String(), endsLine(content[1:])
		case content[0] == '\t':
			return "", false
		default:
			escape := strings.IndexByte(`nt"\ `, content[1])
			if escape < 0 {
				return "", false
			}
			text.WriteByte("\n\t\"\\ "[escape])
			content = content[2:]
		}
	}
}

// block reads a literal or folded scalar, unless it keeps its last blank lines.
func (r *blockReader) block(parent int) (string, bool) {
	folds, header := r.content[0] == '>', r.content[1:]
	first, margin := r.peek()
	if header != "" && '1' <= header[0] && header[0] <= '9' {
		margin = parent + int(header[0]-'0')
		header = header[1:]
	} else if margin <= parent || first == "" || first[0] == '\t' {
		return "", false
	}
	header, stripped := strings.CutPrefix(header, "-")

	text, breaks, afterWords := r.buffer[:0], 0, false
	for content, indent := r.peek(); indent >= margin || content == "" && indent >= 0; content, indent = r.peek() {
		line := r.rest[min(margin, indent) : indent+len(content)]
		r.line()
		if line != "" {
			words := line[0] != ' ' && line[0] != '\t'
			if folds && words && afterWords {
				text = append(text, fold(breaks-1)...)
			} else {
				text = append(text, strings.Repeat("\n", breaks)...)
			}
			text = append(text, line...)
			breaks = 0
			afterWords = words
		}
		breaks++
	}
	if !stripped && len(text) > 0 {
		text = append(text, '\n')
	}
	r.buffer = text
	return string(text), endsLine(header)
}
