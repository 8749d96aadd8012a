package report

import (
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// maxQuoted is the longest line worth showing. A longer one is a whole document, and may hold anything.
const maxQuoted = 160

// credential matches a name that suggests a secret value, or a URL with a login.
var credential = regexp.MustCompile(`(?i)passw|pwd|secret|token|credential|(private|api|access).?key|stringData|://[^/\s]*@`)

// reference matches the names that contain such a word, and yet only point at a secret.
var reference = regexp.MustCompile(`(?i)secret(Name|Ref|KeyRef)|imagePullSecrets|serviceAccountToken`)

// Sources quotes the lines that findings blame. A nil one quotes nothing.
type Sources struct {
	read  func(file string) ([]byte, error)
	lines map[string][]string
}

// NewSources returns Sources that get each file, once, from read.
func NewSources(read func(file string) ([]byte, error)) *Sources {
	return &Sources{read: read, lines: map[string][]string{}}
}

// Line returns the line that finding blames, or "" if it is unknown or may hold a secret.
func (s *Sources) Line(finding findings.Finding) string {
	if s == nil || finding.Sensitive || finding.Line < 1 {
		return ""
	}
	lines, known := s.lines[finding.File]
	if !known {
		text, _ := s.read(finding.File) // The finding stands without its line.
		lines = strings.Split(string(yamlio.ToUTF8(text)), "\n")
		s.lines[finding.File] = lines
	}
	if finding.Line > len(lines) {
		return ""
	}
	line := strings.TrimSpace(lines[finding.Line-1])
	if len(line) > maxQuoted || credential.MatchString(reference.ReplaceAllString(finding.Field+" "+line, "")) {
		return ""
	}
	return line
}
