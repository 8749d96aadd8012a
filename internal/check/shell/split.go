package shell

import "strings"

// A Command is the words of one simple command, and the here-document that its line opens.
type Command struct {
	Words []string
	Input string
}

// A lexer splits a script into commands. It knows quotes, comments, substitutions and here-documents, and runs nothing.
type lexer struct {
	rest     string
	commands []Command
	depth    int
}

// maxDepth bounds the nesting of substitutions.
const maxDepth = 16

// Unknown stands in a word for the output of a substitution.
const Unknown = "$_"

// Split returns the commands of a script, those of its substitutions included.
func Split(script string) []Command {
	l := &lexer{rest: script}
	l.until(0)
	return l.commands
}

// until reads commands up to a closing character, or to the end.
func (l *lexer) until(closing byte) {
	var words []string
	var delimiter string
	lineStart := len(l.commands)
	flush := func() {
		if len(words) > 0 {
			l.commands = append(l.commands, Command{Words: words})
		}
		words = nil
	}
	defer flush()
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == closing:
			l.rest = l.rest[1:]
			return
		case strings.HasPrefix(l.rest, "\\\n"):
			l.rest = l.rest[2:]
		case c == ' ' || c == '\t' || c == '\r':
			l.rest = l.rest[1:]
		case c == '#':
			comment, _, _ := strings.Cut(l.rest, "\n")
			l.rest = l.rest[len(comment):]
		case c == '\n':
			l.rest = l.rest[1:]
			flush()
			l.hereDocument(delimiter, l.commands[lineStart:])
			delimiter = ""
			lineStart = len(l.commands)
		case strings.IndexByte(";|&()", c) >= 0:
			l.rest = l.rest[1:]
			flush()
		case c == '<' || c == '>':
			opens := strings.HasPrefix(l.rest, "<<") && !strings.HasPrefix(l.rest, "<<<")
			l.rest = strings.TrimLeft(l.rest, "<>&- ")
			target := l.word(closing)
			if opens {
				delimiter = target
			}
		default:
			word := l.word(closing)
			// A number that touches a redirection is a file descriptor.
			if word != "1" && word != "2" || !strings.HasPrefix(l.rest, ">") {
				words = append(words, word)
			}
		}
	}
}

// hereDocument gives the lines up to the delimiter to the commands of the line before.
func (l *lexer) hereDocument(delimiter string, readers []Command) {
	var body strings.Builder
	for delimiter != "" && l.rest != "" {
		line, rest, _ := strings.Cut(l.rest, "\n")
		l.rest = rest
		if strings.TrimSpace(line) == delimiter {
			break
		}
		body.WriteString(line + "\n")
	}
	for i := range readers {
		readers[i].Input = body.String()
	}
}

// word reads one word without its quotes.
func (l *lexer) word(closing byte) string {
	var word strings.Builder
	var quote byte
	for l.rest != "" {
		c := l.rest[0]
		if quote == 0 && (c == closing || strings.IndexByte(" \t\r\n;|&()<>", c) >= 0) {
			break
		}
		l.rest = l.rest[1:]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word.WriteByte(c)
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && l.rest != "":
			word.WriteString(strings.TrimPrefix(l.rest[:1], "\n"))
			l.rest = l.rest[1:]
		case c == '`':
			word.WriteString(l.substitution('`'))
		case c == '$' && strings.HasPrefix(l.rest, "("):
			l.rest = l.rest[1:]
			word.WriteString(l.substitution(')'))
		default:
			word.WriteByte(c)
		}
	}
	return word.String()
}

func (l *lexer) substitution(closing byte) string {
	if l.depth < maxDepth {
		l.depth++
		l.until(closing)
		l.depth--
	}
	return Unknown
}
