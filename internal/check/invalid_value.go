package check

import (
	"sluice.dev/sluice/internal/check/values"
	"sluice.dev/sluice/internal/findings"
)

// invalidValue finds the values that fit the schema, but that the API server refuses or that are sure to fail later.
func invalidValue(x *index) {
	type place struct {
		object findings.Object
		field  string
	}
	reported := make(map[place]bool, len(x.findings))
	for _, f := range x.findings {
		if f.Severity == findings.Error {
			reported[place{f.Object, f.Field}] = true
		}
	}
	minor := x.facts.Minor()
	for _, o := range x.objects {
		if x.unreadable[o] {
			continue
		}
		for _, f := range values.Check(o, minor) {
			if !reported[place{f.Object, f.Field}] {
				x.report(f)
			}
		}
	}
}
