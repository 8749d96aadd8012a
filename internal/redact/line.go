package redact

import (
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/findings"
)

const (
	// maxLine is the longest line worth quoting. A longer one is a whole document, and may hold anything.
	maxLine = 160
	// itemLines is how far from its value a variable's name is looked for.
	itemLines = 8
)

var (
	// keyedValue matches a scalar anywhere in a line, with the keys that lead to it, as in `a: b: {c: "d"}`.
	keyedValue = regexp.MustCompile(`((?:[\w.-]+["'?!]?\s*[:=][\s{\["']*)+)([^\s,"']*)`)
	// flagName matches a flag whose value is the next word.
	flagName = regexp.MustCompile(`(?:^|[\s"'\[])(--?\w[\w.-]*)["',]*(?:\s|$|["'])`)
	nameKey  = regexp.MustCompile(`\bname["']?:\s*["']?([\w.-]+)`)
	valueKey = regexp.MustCompile(`\bvalue["']?:`)
	// urlQuery also matches in an address without a scheme, as kustomize takes them.
	urlQuery = regexp.MustCompile(`/[^\s"']*\?\w`)
	// literal matches a quoted string, or a bare value after its key.
	literal = regexp.MustCompile(`"((?:\\.|[^"\\])*)"|'([^']*)'|[:=-]\s+([^\s"',{}\[\]]+)`)
)

// A File is source text, in YAML, JSON or CUE, from which single lines are quoted. It need not parse. One goroutine uses it.
type File struct {
	lines []string
	// redacted holds, by the index of a document's first line, as many of its lines as have been needed.
	redacted map[int][]string
}

// NewFile returns the File that holds text.
func NewFile(text string) *File {
	return &File{lines: strings.Split(text, "\n"), redacted: map[int][]string{}}
}

// isRedacted reports whether [Redactor.Text] changes line i. That depends only on the earlier lines of its document,
// and an upstream's file may have megabytes of others.
func (f *File) isRedacted(i int) bool {
	first := i
	for first > 0 && strings.TrimSuffix(f.lines[first], "\r") != "---" {
		first--
	}
	if needed := i - first + 1; len(f.redacted[first]) < needed {
		// Reading ahead keeps many findings in one document linear.
		text := strings.Join(f.lines[first:min(first+2*needed, len(f.lines))], "\n")
		f.redacted[first] = strings.Split(new(Redactor).Text(text), "\n")
	}
	return f.redacted[first][i-first] != f.lines[i]
}

// Line returns the line that a finding blames, or "" if there is none or it may hold a secret.
func (f *File) Line(finding findings.Finding) string {
	i := finding.Line - 1
	if i < 0 || i >= len(f.lines) || finding.Sensitive || credential.Suggests(finding.Field) {
		return ""
	}
	line := strings.TrimSpace(f.lines[i])
	if len(line) > maxLine || f.isRedacted(i) || WithoutLogin(line) != line || urlQuery.MatchString(line) || isSecretManifest(line) {
		return ""
	}
	for _, match := range keyedValue.FindAllStringSubmatch(line, -1) {
		if credential.Suggests(match[1]) && !pointer.MatchString(match[2]) || isDigest(match[1], match[2]) {
			return ""
		}
	}
	// A flag that ends the line before has its value on this one.
	before := strings.Fields(f.lines[max(i-1, 0)])
	names := flagName.FindAllStringSubmatch(strings.Join(append(before[max(len(before)-1, 0):], line), "  "), -1)
	if valueKey.MatchString(line) {
		names = append(names, nameKey.FindAllStringSubmatch(f.item(i), -1)...)
	}
	if slices.ContainsFunc(names, func(match []string) bool { return credential.Suggests(match[1]) }) {
		return ""
	}
	return line
}

// Line returns a source line, or "" if it holds a part of what is redacted from the added objects.
func (r *Redactor) Line(line string) string {
	reveals := func(match []string) bool { return r.Reveals(match[1] + match[2] + match[3]) }
	if r.Reveals(line) || r.Text(line) != line || slices.ContainsFunc(literal.FindAllStringSubmatch(line, -1), reveals) {
		return ""
	}
	return line
}

// item returns the lines of the list item that line i is in.
func (f *File) item(i int) string {
	hasDash := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "-") }
	first := i
	for first > max(i-itemLines, 0) && !hasDash(f.lines[first]) && !strings.Contains(f.lines[first], "{") {
		first--
	}
	last := i
	for last < min(i+itemLines, len(f.lines)-1) && !hasDash(f.lines[last+1]) && !strings.HasSuffix(strings.TrimRight(f.lines[last], ",]\r "), "}") {
		last++
	}
	return strings.Join(f.lines[first:last+1], "\n")
}
