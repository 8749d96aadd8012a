package render

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/project"
)

// check runs the rules on the final objects, and judges all findings by the environment's policy.
func (r *Renderer) check(ctx context.Context, final edited) (*Result, Outcome, error) {
	env := final.env
	if len(final.objects) == 0 {
		return nil, Outcome{}, findings.Configf(env.Pos, "The environment has no objects, so an agent that prunes would empty the cluster.").
			WithFix("add a bundle that has objects")
	}
	result := &Result{
		Environment: env, Objects: final.objects, RanExec: final.ranExec, Reads: final.reads,
		Input: check.Input{
			Objects: final.objects, Kinds: final.kinds, Images: final.imageMetadata, Policies: final.policies,
			Cluster: env.Cluster, ClusterCRDs: final.onCluster.crds, ClusterObjects: final.onCluster.objects, Withheld: final.withheld,
		},
		Policy:  policyOf(env, r.options.Publishing),
		Checker: &r.checker,
	}
	result.Input.Watchdog = r.project.Watchdog()
	result.Input.Environment = env.Name
	if env.Delivery.Sync != nil {
		result.Input.Agent = env.Delivery.Sync.Agent
	}
	for _, instance := range final.instances {
		result.Input.Provided = append(result.Input.Provided, instance.bundle.Provides...)
		needs := instance.bundle.Requires
		result.Input.Requirements = append(result.Input.Requirements,
			check.Requirement{Bundle: instance.Name, APIs: needs.APIs, Existing: needs.Existing, Absent: needs.Absent, Pos: needs.Pos.Or(instance.Pos)})
	}
	if r.options.SkipRules {
		return result, Outcome{Objects: len(result.Objects)}, nil
	}
	input, err := r.withBaseline(ctx, env, result.Input)
	if err != nil {
		return nil, Outcome{Objects: len(result.Objects)}, err
	}
	report := r.checker.Check(input)
	broke := func(rule findings.Rule) bool {
		return slices.ContainsFunc(report.Findings, func(f findings.Finding) bool { return f.Rule == rule })
	}
	result.MayHoldSecret = broke(findings.PlaintextSecret)
	if broke(findings.DuplicateObject) {
		result.Objects = lastOfEach(result.Objects)
	}
	found := result.Policy.Apply(input, slices.Concat(final.pending, report.Findings))
	withheld := refs.Undeclared(final.facts, final.withheld)
	return result, Outcome{Findings: found, Objects: len(result.Objects), Unchecked: report.Unchecked, Withheld: len(withheld)}, nil
}

func policyOf(env *project.Environment, publishing bool) check.Policy {
	policy := check.Policy{Environment: env.Checks, Instances: map[string]findings.Checks{}, Publishing: publishing}
	for _, instance := range env.Instances {
		policy.Instances[instance.Name] = instance.Checks
	}
	return policy
}

// lastOfEach settles duplicates that the policy lets through as the cluster would.
func lastOfEach(all []*objects.Object) []*objects.Object {
	last := make(map[objects.ID]*objects.Object, len(all))
	for _, o := range all {
		last[o.ID()] = o
	}
	return slices.DeleteFunc(slices.Clone(all), func(o *objects.Object) bool { return last[o.ID()] != o })
}
