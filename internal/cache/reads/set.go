package reads

import (
	"io/fs"
	"path"
	"strconv"
	"strings"
)

// A Set is some questions and their answers.
type Set struct {
	// Text has a sorted line for each: the question, the answer and the quoted name.
	Text   []byte
	Digest string
}

// Without returns the set's text without the content of some files, and whether the set can hold at all.
func (s *Set) Without(files []string) (text []byte, canHold bool) {
	omitted := map[string]bool{}
	for _, name := range files {
		omitted[strconv.Quote(name)] = true
	}
	for line := range strings.Lines(string(s.Text)) {
		question, answer, quoted := partsOf(line)
		if answer == unknowable {
			return nil, false
		}
		if question != askOpen || !omitted[quoted] {
			text = append(text, line...)
		}
	}
	return text, true
}

// Hold asks fsys the questions in a set's text again, and reports whether every answer is the same.
func Hold(fsys fs.FS, text []byte) bool {
	again := NewLog(fsys)
	for line := range strings.Lines(string(text)) {
		question, answer, quoted := partsOf(line)
		name, err := strconv.Unquote(quoted)
		if err != nil || answer == unknowable {
			return false
		}
		// A failure is an answer like any other, and the log has it.
		switch question {
		case askOpen:
			_, answer, err := again.load(name)
			again.note(askOpen, name, answer, err)
		case askStat:
			_, _ = again.Stat(name)
		case askLstat:
			_, _ = again.Lstat(name)
		case askLink:
			_, _ = again.ReadLink(name)
		case askList:
			again.List(path.Dir(name), path.Base(name))
		}
		if !again.lines[line] {
			return false
		}
	}
	return true
}

// partsOf takes a line of a set's text apart.
func partsOf(line string) (question, answer, quotedName string) {
	question, rest, _ := strings.Cut(line, " ")
	answer, quotedName, _ = strings.Cut(rest, " ")
	return question, answer, strings.TrimSpace(quotedName)
}
