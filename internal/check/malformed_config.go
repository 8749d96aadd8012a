package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// MalformedConfig names this rule.
const MalformedConfig findings.Rule = "malformed-config"

var malformedConfigRule = Rule{
	ID: MalformedConfig, run: malformedConfig,
	Summary: "An embedded file does not parse, or a template left its traces in a value.",
}

// malformedConfig reads the text that Kubernetes passes on unread. The program may be lenient, so all are warnings.
func malformedConfig(x *index) {
	m := malformedCheck{report: x.report, reported: map[objectValue]bool{}}
	for _, f := range x.findings {
		at, err := doc.ParsePath(f.Field)
		if o := x.byID[objects.Blamed(f).Scoped(x.kinds)]; o != nil && err == nil && f.Severity == findings.Error {
			n, _ := o.Root.Lookup(at)
			m.reported[objectValue{o, n}] = true
		}
	}
	for _, o := range x.objects {
		switch _, isCRD := o.DefinedKind(); {
		case isCRD || x.unreadable[o] || x.encrypted[o.ID()] != nil:
		case o.Is("", "ConfigMap") || o.Is("", "Secret"):
			m.entries(o)
		default:
			m.unlessWellFormed(o.Get("spec"), "has well-formed values", func(m malformedCheck) { m.values(o, o.Get("spec")) })
			m.values(o, o.Get("metadata", "annotations"))
		}
	}
	for _, w := range x.workloads {
		m.unlessWellFormed(w.pod, "has well-formed settings", func(m malformedCheck) { m.settings(w) })
	}
}

type malformedCheck struct {
	report func(...findings.Finding)
	// reported holds the values that already have a finding.
	reported map[objectValue]bool
}

// unlessWellFormed runs judge only if it has something to say of n, which is tried once, with no value reported.
func (m malformedCheck) unlessWellFormed(n *doc.Node, question topic, judge func(malformedCheck)) {
	isWellFormed := n == nil || holdsOf(n, question, func(*doc.Node) bool {
		trial := malformedCheck{report: func(...findings.Finding) {}, reported: map[objectValue]bool{}}
		judge(trial)
		return len(trial.reported) == 0
	})
	if !isWellFormed {
		judge(m)
	}
}

func (m malformedCheck) settings(w *workload) {
	for c := range objects.Containers(w.pod) {
		for _, n := range slices.AppendSeq(argvOf(c), c.All("env", doc.Each, "value")) {
			m.setting(w.Object, n, n.Str())
		}
	}
}

func (m malformedCheck) warn(o *objects.Object, at *doc.Node, message, fix string) {
	value := objectValue{o.Resource(), at}
	if !m.reported[value] {
		m.reported[value] = true
		m.report(o.Errorf(MalformedConfig, at, "%s", message).WithFix(fix).AsWarning())
	}
}

func (m malformedCheck) entries(o *objects.Object) {
	for _, field := range []string{"data", "stringData"} {
		entries := o.Get(field)
		if field == "data" && o.Kind() == "Secret" {
			m.unlessWellFormed(entries, "has well-formed encoded entries", func(m malformedCheck) {
				m.texts(o, entries, func(encoded string) string { return string(decodeBase64(encoded)) })
			})
		} else {
			m.unlessWellFormed(entries, "has well-formed entries", func(m malformedCheck) { m.texts(o, entries, func(plain string) string { return plain }) })
		}
	}
}

func (m malformedCheck) texts(o *objects.Object, entries *doc.Node, read func(string) string) {
	for _, entry := range entries.Fields() {
		text := read(entry.Value.Str())
		m.leftovers(o, entry.Value, text)
		m.file(o, entry, text)
		m.setting(o, entry.Value, text)
	}
}

func (m malformedCheck) values(o *objects.Object, n *doc.Node) {
	m.leftovers(o, n, n.Str())
	for _, item := range n.Items() {
		m.values(o, item)
	}
	for _, field := range n.Fields() {
		m.values(o, field.Value)
	}
}

var (
	formatError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%![a-z]?\((MISSING|EXTRA |<nil>|[a-z0-9]+=)`) })
	largeNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-[\w.-]+=)?\d(\.\d+)?e\+\d\d$`) })
)

// leftovers finds what Go's templates print in place of a value that is missing or of the wrong type.
func (m malformedCheck) leftovers(o *objects.Object, at *doc.Node, text string) {
	switch {
	case strings.Contains(text, "%!") && formatError().MatchString(text):
		m.warn(o, at, "This holds the %!(…) that a template's printf writes for a value that is missing or of the wrong type. It would be used as it stands.",
			"set the value that the template reads, and quote it if it is a number")
	case strings.Contains(text, "{{"):
		// It is a template for the program itself, which may well test for the marks below.
	case strings.Contains(text, "<no value>") || strings.Contains(text, "<nil>") && !strings.Contains(text, "\n"):
		m.warn(o, at, "This holds the mark that a template writes for a value that is not set. It would be used as it stands.", "set the value that the template reads")
	}
}

// setting judges the whole value of an argument, a variable or a key.
func (m malformedCheck) setting(o *objects.Object, at *doc.Node, text string) {
	if strings.Contains(text, "e+") && largeNumber().MatchString(text) {
		m.warn(o, at, "This number has an exponent, as Helm writes any from a million up. A program that wants a whole number would refuse it.",
			"quote the number in the values, or pass it through `int64` in the template")
	}
	if flag, value, joined := strings.Cut(text, "="); joined && strings.HasPrefix(flag, "-") {
		text = value
	}
	// Text of several lines may be a document on each, or a script.
	looksLikeJSON := strings.HasPrefix(text, `{"`) && strings.HasSuffix(text, "}") && !strings.Contains(text, "\n")
	if looksLikeJSON && !isTemplate(text) && !json.Valid([]byte(text)) {
		m.warn(o, at, "This looks like JSON, but is not valid, so a program that parses it would fail.", "correct its quotes, commas and brackets")
	}
}

// file parses an entry whose name says that it is YAML or JSON. The parser's own words may quote it, so only the line is given.
func (m malformedCheck) file(o *objects.Object, entry doc.Field, text string) {
	var line int
	var fault string
	switch path.Ext(entry.Key) {
	case ".json":
		line = jsonFault(text)
		fault = "is not valid JSON"
	case ".yaml", ".yml":
		line, fault = yamlio.Fault(text)
	}
	if line > 0 && !isTemplate(text) {
		m.warn(o, entry.Value, fmt.Sprintf("The file %s %s, near its line %d. A program that reads it would most likely refuse to start.", entry.Key, fault, line),
			"correct the file; if a template makes it, look at how the values there are indented and quoted")
	}
}

// jsonFault returns the line at which a stream of JSON values breaks, or 0. Many programs allow comments, so a text with any passes.
func jsonFault(text string) int {
	if json.Valid([]byte(text)) || strings.Contains(text, "/*") || slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return strings.HasPrefix(word, "//") || strings.HasPrefix(word, "#")
	}) {
		return 0
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		err := decoder.Decode(new(json.RawMessage))
		if errors.Is(err, io.EOF) {
			return 0
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			text = text[:min(int(syntax.Offset), len(text))]
		}
		if err != nil {
			return 1 + strings.Count(strings.TrimSpace(text), "\n")
		}
	}
}

// isTemplate reports whether something may yet fill a text in.
func isTemplate(text string) bool {
	return containsAny(text, "{{", "{%", "<%", "$", "__", "%%", "%{", "@@")
}
