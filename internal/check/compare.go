package check

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
)

// Compare runs only the rules that compare releases, and judges what they find by the policy.
// The warnings about waivers that matched nothing come apart, since another baseline may still need them.
func (c *Checker) Compare(input Input, policy Policy) (found, spent findings.List) {
	for _, finding := range policy.ofComparisons().Apply(input, c.run(input, immutableField, destructiveRemoval).Findings) {
		if finding.Rule == findings.Config && finding.Severity == findings.Warning {
			spent = append(spent, finding)
		} else {
			found = append(found, finding)
		}
	}
	return found, spent
}

// ofComparisons leaves out the waivers of the other rules, which would all look unused.
func (p Policy) ofComparisons() Policy {
	narrow := func(checks project.Checks) project.Checks {
		checks.Waive = slices.DeleteFunc(slices.Clone(checks.Waive), func(w project.Waiver) bool { return !ComparesReleases(w.Rule) })
		return checks
	}
	p.Environment, p.Instances = narrow(p.Environment), maps.Clone(p.Instances)
	for name, checks := range p.Instances {
		p.Instances[name] = narrow(checks)
	}
	return p
}
