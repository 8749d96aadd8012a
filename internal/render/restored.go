package render

import (
	"context"
	"slices"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/tree"
)

// Restored stands a published tree in for a render, with no facts and no waivers.
func Restored(t *tree.Tree) (*Result, error) {
	return restored(t, &project.Environment{Name: t.Environment, Cluster: &cluster.Facts{}})
}

// Restored stands a published tree in for the render of its environment, under today's facts, severities and waivers.
// The environment's bundles need not render.
func (r *Renderer) Restored(ctx context.Context, t *tree.Tree) (*Result, error) {
	env, err := r.project.Environment(t.Environment)
	if err != nil {
		return nil, err
	}
	result, err := restored(t, env)
	if err != nil {
		return nil, err
	}
	// What is broken today must not stop the way back, so no mistake counts here.
	var instances []*instance
	for _, stated := range env.Instances {
		if bundle, err := r.project.Evaluate(env, stated); err == nil {
			instances = append(instances, &instance{Instance: stated, bundle: bundle})
		}
	}
	has, _ := r.readCluster(env)
	result.Input.ClusterCRDs = has.crds
	result.Input.ClusterObjects = has.objects
	result.Input.Kinds, _ = tableOf(env, instances, slices.Concat(result.Input.ClusterCRDs, result.Objects))
	objects.SetKinds(result.Objects, result.Input.Kinds)
	if slices.ContainsFunc(instances, (*instance).withholdsSecrets) {
		result.Input.Withheld = r.withheldToday(ctx, env.Name)
	}
	return result, nil
}

func restored(t *tree.Tree, env *project.Environment) (*Result, error) {
	all, err := t.Applied()
	if err != nil {
		return nil, err
	}
	for _, o := range all {
		o.Root = o.Root.AllAt(env.Pos)
	}
	if len(all) == 0 {
		return nil, findings.Configf(env.Pos, "The tree has no objects, so an agent that prunes would empty the cluster.").WithFix("choose another tree")
	}
	return &Result{
		Environment: env, Bundles: slices.Clone(t.Bundles), Objects: all,
		Input:  check.Input{Objects: all, Cluster: env.Cluster},
		Policy: policyOf(env, true),
	}, nil
}
