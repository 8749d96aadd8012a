package check

import (
	"maps"
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
)

// Compare finds only what shows by comparing releases, and judges that by the policy.
// The warnings about waivers that matched nothing come apart, since another baseline may still need them.
func (c *Checker) Compare(input Input, policy Policy) (found, unusedWaivers findings.List) {
	rules := slices.DeleteFunc(Rules(), func(rule Rule) bool { return !rule.NeedsBaseline })
	if refusals := c.refusedChanges(input); len(refusals) > 0 {
		found = slices.DeleteFunc(policy.Apply(input, refusals), func(f findings.Finding) bool { return f.Rule != AdmissionPolicy })
	}
	for _, finding := range policy.ofComparisons().Apply(input, c.run(input, rules).Findings) {
		if finding.Rule == findings.Config && finding.Severity == findings.Warning {
			unusedWaivers = append(unusedWaivers, finding)
		} else {
			found = append(found, finding)
		}
	}
	return redact.Findings(found, input.Objects), unusedWaivers
}

// refusedChanges returns what admission policies say of updates and deletions, and do not say without a baseline.
func (c *Checker) refusedChanges(input Input) findings.List {
	if len(admissionPoliciesOf(input)) == 0 {
		return nil
	}
	rules := []Rule{admissionPolicyRule}
	found := c.run(input, rules).Findings
	if len(found) == 0 {
		return nil
	}
	// The message differs between a creation and an update, and the fix names the validation.
	type refusal struct {
		object     findings.Object
		field, fix string
	}
	known := map[refusal]bool{}
	input.Baseline = nil
	for _, f := range c.run(input, rules).Findings {
		known[refusal{f.Object, f.Field, f.Fix}] = true
	}
	return slices.DeleteFunc(found, func(f findings.Finding) bool { return known[refusal{f.Object, f.Field, f.Fix}] })
}

// admissionPoliciesOf returns the rendered policies, the cluster's and the team's.
func admissionPoliciesOf(input Input) []*objects.Object {
	all := slices.Concat(input.Objects, input.ClusterObjects)
	for _, team := range input.Policies {
		all = append(all, team.Objects...)
	}
	return slices.DeleteFunc(all, func(o *objects.Object) bool { return !o.Is(admissionGroup, policyKind) })
}

// mayNeedBaseline reports whether a rule has findings that only a baseline would show.
func mayNeedBaseline(rule findings.Rule, input Input) bool {
	judgesChanges := func(o *objects.Object) bool { return saysAny(o.Get("spec"), "oldObject", "DELETE") }
	return ruleOf(rule).NeedsBaseline || rule == AdmissionPolicy && slices.ContainsFunc(admissionPoliciesOf(input), judgesChanges)
}

// ofComparisons leaves out the waivers of the other rules, which would all look unused.
func (p Policy) ofComparisons() Policy {
	narrow := func(checks findings.Checks) findings.Checks {
		checks.Waive = slices.DeleteFunc(slices.Clone(checks.Waive), func(w findings.Waiver) bool { return !ruleOf(w.Rule).NeedsBaseline })
		return checks
	}
	p.Environment = narrow(p.Environment)
	p.Instances = maps.Clone(p.Instances)
	for name, checks := range p.Instances {
		p.Instances[name] = narrow(checks)
	}
	return p
}
