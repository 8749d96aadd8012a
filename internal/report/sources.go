package report

import (
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/redact"
	"sluice.dev/sluice/internal/yamlio"
)

// Sources quotes the lines that findings blame. A nil one quotes nothing.
type Sources struct {
	read  func(file string) ([]byte, error)
	files map[string]*redact.File
}

// NewSources returns Sources that get each file, once, from read.
func NewSources(read func(file string) ([]byte, error)) *Sources {
	return &Sources{read: read, files: map[string]*redact.File{}}
}

// Line returns the line that finding blames, or "" if it is unknown or may hold a secret.
func (s *Sources) Line(finding findings.Finding) string {
	if s == nil || finding.Line < 1 {
		return ""
	}
	if s.files[finding.File] == nil {
		text, _ := s.read(finding.File) // The finding stands without its line.
		s.files[finding.File] = redact.NewFile(string(yamlio.ToUTF8(text)))
	}
	return s.files[finding.File].Line(finding)
}
