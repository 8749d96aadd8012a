package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseBase(t *testing.T) {
	for written, want := range map[string]base{
		"github.com/org/repo/config/default?ref=v1.2":               {"git+https://github.com/org/repo#v1.2:config/default", true, true},
		"github.com:org/repo":                                       {"git+https://github.com/org/repo#HEAD:", true, false},
		"https://github.com/org/repo//a/b/?timeout=120&ref=a/b":     {"git+https://github.com/org/repo#a/b:a/b/", true, true},
		"https://github.com/org/org.github.io/a?version=v1":         {"git+https://github.com/org/org.github.io#v1:a", true, true},
		"git::https://git.example.com/a/b/c.git/d":                  {"git+https://git.example.com/a/b/c.git#HEAD:d", true, false},
		"git@git.example.com:a/b/c.git//d?ref=main":                 {"git+git@git.example.com:a/b/c.git#main:d", true, true},
		"git@github.com/org/repo/d":                                 {"git+git@github.com:org/repo#HEAD:d", true, false},
		"ssh://git@github.com/org/repo":                             {"git+git@github.com:org/repo#HEAD:", true, false},
		"ssh://git@git.example.com:2222/a/b/c":                      {"git+ssh://git@git.example.com:2222/a/b#HEAD:c", true, false},
		"https://example.com/org/project/_git/repo/d?version=v1":    {"git+https://example.com/org/project/_git/repo#v1:d", true, true},
		"file:///srv/repo//d?ref=v1":                                {"git+file:///srv/repo#v1:d", true, true},
		"file:///srv/a/b/c":                                         {"git+file:///srv/a/b/c#HEAD:", true, false},
		"https://me:pw@git.example.com/a/b/c?ref=v1":                {"git+https://me:pw@git.example.com/a/b#v1:c", false, true},
		"https://github.com/org/repo/releases/download/v1/all.yaml": {},
		"https://example.com/install":                               {},
		"s3://bucket/a/b":                                           {},
	} {
		got, ok := parseBase(written)
		assert.Equal(t, want, got, written)
		assert.Equal(t, want != base{}, ok, written)
	}
}
