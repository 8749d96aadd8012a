package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/redact"
)

// Earlier returns what the input's baseline has of the findings, to give to [findings.List.MarkStanding].
// It runs the rules on the baseline under today's facts, unless there is no warning to mark.
func (c *Checker) Earlier(input Input, found findings.List) findings.List {
	if len(input.Baseline) == 0 || found.Count(findings.Warning) == 0 {
		return nil
	}
	before := input
	before.Objects = input.Baseline
	before.Units = input.BaselineUnits
	before.Baseline = nil
	before.BaselineUnits = nil
	earlier := redact.Findings(c.Check(before).Findings, slices.Concat(before.Objects, before.ClusterObjects, units.SecretsOf(before.Units))).In(input.Environment, "")
	// What reading a source found cannot be found again in a tree. It stands if the field that it blames does.
	was := byBlame(input.Baseline)
	is := byBlame(input.Objects)
	for _, finding := range found {
		if finding.Rule != findings.Config || finding.Field == "" {
			continue
		}
		if blamed := finding.Object.Lasting(); keepsField(was[blamed], is[blamed], finding.Field) {
			earlier = append(earlier, finding)
		}
	}
	return earlier
}

// byBlame finds the first of the objects that a finding may blame.
func byBlame(all []*objects.Object) map[findings.Object]*objects.Object {
	index := make(map[findings.Object]*objects.Object, len(all))
	for _, o := range slices.Backward(all) {
		index[o.Blame().Lasting()] = o
	}
	return index
}

// keepsField reports whether both versions of an object exist, with the same value in a field.
func keepsField(was, is *objects.Object, field string) bool {
	path, err := doc.ParsePath(field)
	if err != nil || was == nil || is == nil {
		return false
	}
	before, _ := was.Root.Lookup(path)
	after, _ := is.Root.Lookup(path)
	return before.Equal(after)
}
