package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

const (
	everyRule   = "*"
	severityOff = "off"
)

// A Policy is what a team has decided about findings: severities and waivers.
type Policy struct {
	Environment findings.Checks
	// Instances holds each instance's own, which come before the environment's.
	Instances map[string]findings.Checks
	// Publishing stops "*" from lowering the rules whose harm a publish makes permanent.
	Publishing bool
}

// Apply returns found without what is waived or off, and with the chosen severities.
// It adds a finding for each waiver that is ambiguous or of no use.
func (p Policy) Apply(input Input, found findings.List) findings.List {
	waivers, mistakes := p.waivers(input)
	var kept findings.List
	for _, finding := range found {
		waived := false
		for _, w := range waivers {
			if w.covers(finding) {
				w.used = true
				waived = true
			}
		}
		if severity := p.severity(finding); !waived && severity != severityOff {
			finding.Severity = findings.Severity(severity)
			kept = append(kept, finding)
		}
	}
	for _, w := range waivers {
		if !w.used && (len(input.Baseline) > 0 || !mayNeedBaseline(w.Rule, input)) {
			mistakes = append(mistakes, w.unused(found))
		}
	}
	return append(kept, mistakes...)
}

func (p Policy) severity(finding findings.Finding) string {
	if finding.Rule == findings.Config {
		return string(finding.Severity)
	}
	guarded := p.Publishing && ruleOf(finding.Rule).Irreversible
	for _, checks := range []findings.Checks{p.Instances[finding.Bundle], p.Environment} {
		blanket := checks.Severity[everyRule]
		if guarded && blanket != string(findings.Error) && finding.Severity == findings.Error {
			blanket = ""
		}
		if severity := cmp.Or(checks.Severity[string(finding.Rule)], checks.Severity[string(ruleOf(finding.Rule).splitFrom)], blanket); severity != "" {
			return severity
		}
	}
	return string(finding.Severity)
}

type waiver struct {
	findings.Waiver
	// bundle is the instance that stated it, or "" for the environment.
	bundle string
	object objects.Ref
	used   bool
}

func (p Policy) waivers(input Input) (waivers []*waiver, mistakes findings.List) {
	add := func(bundle string, checks findings.Checks) {
		for _, stated := range checks.Waive {
			w := &waiver{Waiver: stated, bundle: bundle}
			if stated.Object != "" {
				if err := w.resolve(input); err != nil {
					mistakes = append(mistakes, findings.Of(err).In("", bundle)...)
					continue
				}
			}
			waivers = append(waivers, w)
		}
	}
	add("", p.Environment)
	for bundle, checks := range p.Instances {
		add(bundle, checks)
	}
	return waivers, mistakes
}

// resolve reads the waiver's object, which must not stand for several.
func (w *waiver) resolve(input Input) (err error) {
	w.object, err = objects.ParseRef(w.Object)
	if err != nil {
		return findings.Configf(w.Pos, "%v.", err).WithFix("write KIND/NAME or KIND/NAMESPACE/NAME")
	}
	var names []string
	for _, o := range slices.Concat(w.object.Select(input.Objects), w.object.Select(input.Baseline)) {
		// A name that is written out in full is never ambiguous, though a core kind has no group to write.
		if o.ID() == objects.ID(w.object) {
			return nil
		}
		if w.bundle == "" || w.bundle == o.Bundle {
			names = append(names, o.ID().String())
		}
	}
	if names := slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 1 {
		return findings.Configf(w.Pos, "The waiver's object %q could be any of %d objects.", w.Object, len(names)).
			WithFix("name one of " + strings.Join(names, ", "))
	}
	return nil
}

func (w *waiver) covers(finding findings.Finding) bool {
	return (finding.Rule == w.Rule || ruleOf(finding.Rule).splitFrom == w.Rule) && (w.bundle == "" || w.bundle == finding.Bundle) && (w.Object == "" || w.object.Matches(objects.Blamed(finding)))
}

func (w *waiver) unused(found findings.List) findings.Finding {
	finding := findings.Configf(w.Pos, "This waiver of %s matches no finding.", w.Rule).AsWarning().WithFix("remove it")
	finding.Bundle = w.bundle
	var blamed []string
	for _, other := range found {
		if other.Rule == w.Rule {
			blamed = append(blamed, other.Object.Kind+"/"+other.Object.Name, objects.Blamed(other).String())
		}
	}
	return finding.WithFix(text.Suggest(w.Object, blamed, finding.Fix))
}
