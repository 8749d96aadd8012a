// Package findings describes a user's mistakes as data. A finding is also an
// error, so any stage can return one; it is printed only at the edge.
package findings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// A Severity says how sure a finding is.
type Severity string

// An Error is certain to fail, given the facts. A Warning depends on something that Sluice cannot see.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Finding is one mistake. Its JSON form is public.
type Finding struct {
	Rule        Rule     `json:"rule"`
	Severity    Severity `json:"severity"`
	Environment string   `json:"environment,omitempty"`
	Bundle      string   `json:"bundle,omitempty"`
	Object      Object   `json:"object,omitzero"`
	Field       string   `json:"field,omitempty"`
	// Message is one or two whole sentences: what is wrong, and what would happen.
	Message string `json:"message"`
	// Fix is an instruction that starts in lower case and has no full stop.
	Fix  string `json:"fix,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Standing says that a warning was there before the change that is being judged.
	Standing bool `json:"standing,omitempty"`
	// Sensitive keeps the source line out of reports, as it may hold a secret.
	Sensitive bool `json:"-"`
	// Checkable marks a config error that leaves every object in place, so the rules can still say what else is wrong.
	Checkable bool `json:"-"`
}

// An Object names the object that a finding blames.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// String reads like "DaemonSet dlf/csi-s3".
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Configf returns an error finding for bad CUE, values, sources or function configs.
func Configf(pos doc.Pos, format string, args ...any) Finding {
	return Finding{Rule: Config, Severity: Error, Message: fmt.Sprintf(format, args...)}.At(pos)
}

// At returns f placed at pos.
func (f Finding) At(pos doc.Pos) Finding {
	f.File = pos.File
	f.Line = pos.Line
	return f
}

// WithFix returns f with its fix.
func (f Finding) WithFix(fix string) Finding {
	f.Fix = fix
	return f
}

// WithFixf is WithFix with a format.
func (f Finding) WithFixf(format string, args ...any) Finding {
	return f.WithFix(fmt.Sprintf(format, args...))
}

// AsWarning returns f lowered to a warning.
func (f Finding) AsWarning() Finding {
	f.Severity = Warning
	return f
}

// AsWarningIf returns f, lowered to a warning if it is doubtful.
func (f Finding) AsWarningIf(doubtful bool) Finding {
	if doubtful {
		return f.AsWarning()
	}
	return f
}

// Pos returns the source line that f blames.
func (f Finding) Pos() doc.Pos { return doc.Pos{File: f.File, Line: f.Line} }

func (f Finding) Error() string {
	var parts []string
	if f.File != "" {
		parts = append(parts, f.Pos().String())
	}
	if f.Object.Kind != "" {
		parts = append(parts, f.Object.String())
	}
	text := strings.Join(append(parts, f.Message), ": ")
	if f.Fix != "" {
		text += " Fix: " + f.Fix
	}
	return text
}

// A List is several findings.
type List []Finding

func (l List) Error() string {
	lines := make([]string, len(l))
	for i, f := range l {
		lines[i] = f.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns l as an error if any finding is one, and otherwise nil.
func (l List) Err() error {
	if l.Count(Error) == 0 {
		return nil
	}
	return l
}

// Count returns the number of findings of one severity.
func (l List) Count(severity Severity) int {
	count := 0
	for _, f := range l {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

// In returns l with the environment and bundle set on each finding that has none.
func (l List) In(environment, bundle string) List {
	l = slices.Clone(l)
	for i := range l {
		l[i].Environment = cmp.Or(l[i].Environment, environment)
		l[i].Bundle = cmp.Or(l[i].Bundle, bundle)
	}
	return l
}

// OrAt returns l with each finding that has no place put at pos.
func (l List) OrAt(pos doc.Pos) List {
	l = slices.Clone(l)
	for i, finding := range l {
		l[i] = finding.At(finding.Pos().Or(pos))
	}
	return l
}

// Sorted returns l in the order of reports, without repeats: errors first, then by place.
func (l List) Sorted() List {
	l = slices.Clone(l)
	slices.SortStableFunc(l, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Environment, b.Environment), cmp.Compare(a.Bundle, b.Bundle),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Object.String(), b.Object.String()), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(l)
}

// From returns the findings in err, and false if err is a failure to run rather than a user's mistake.
func From(err error) (List, bool) {
	if list, ok := errors.AsType[List](err); ok {
		return list, true
	}
	if finding, ok := errors.AsType[Finding](err); ok {
		return List{finding}, true
	}
	if mistake, ok := errors.AsType[*doc.Error](err); ok {
		finding := Configf(mistake.Pos, "%s", mistake.Message).WithFix(mistake.Fix)
		finding.Field = mistake.Path.String()
		return List{finding}, true
	}
	return nil, false
}

// Of is [From] for an error that is nil or a user's mistake.
func Of(err error) List {
	found, _ := From(err)
	return found
}

// Unreadable returns the findings in err, with pos on those that have no place. Any other error becomes
// a finding that subject, which starts a sentence, cannot be read.
func Unreadable(subject string, err error, pos doc.Pos) List {
	found, isMistake := From(err)
	if !isMistake {
		return List{Configf(pos, "%s cannot be read: %v.", subject, err)}
	}
	return found.OrAt(pos)
}

// Within says where the findings in err belong, as [List.In] does. Any other error stays as it is.
func Within(err error, environment, bundle string) error {
	if found, isMistake := From(err); isMistake {
		return found.In(environment, bundle)
	}
	return err
}

// A Rule names a kind of mistake. The name is public: severities and waivers use it.
type Rule string

// These rules' findings also come from outside package check, which describes every rule and names the rest.
const (
	Config           Rule = "config"
	Schema           Rule = "schema"
	InvalidValue     Rule = "invalid-value"
	DuplicateObject  Rule = "duplicate-object"
	SelectorMismatch Rule = "selector-mismatch"
	PodAdmission     Rule = "pod-admission"
	PlaintextSecret  Rule = "plaintext-secret"
)
