package render

import (
	"errors"
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
	"sluice.dev/sluice/internal/project"
)

// A run is the render of one environment.
type run struct {
	*Renderer
	env       *project.Environment
	instances []*instance
	// clusterCRDs are those that the cluster already has.
	clusterCRDs []*objects.Object
	scopes      objects.Scopes
	objects     []*objects.Object

	findings findings.List
	// failure is what went wrong that is not the user's mistake.
	failure error
}

// An instance is one bundle's part of a run.
type instance struct {
	*project.Instance
	bundle  *project.Bundle
	objects []*objects.Object
}

// render returns nil if the environment has an error. Each step finds all the mistakes that it can,
// and the next runs only if there were none, so that one mistake does not cascade.
func (r *run) render(name string) *Result {
	env, err := r.project.Environment(name)
	if !r.record(err, "") {
		return nil
	}
	r.env = env
	for _, step := range []func(){r.load, r.fillNamespaces, r.transform, r.check} {
		if step(); r.failure != nil || r.findings.Err() != nil {
			return nil
		}
	}
	result := &Result{Environment: env, Objects: r.objects}
	for _, instance := range r.instances {
		result.Bundles = append(result.Bundles, instance.Name)
	}
	return result
}

// record keeps err, blaming bundle unless it names one, and reports whether it was nil.
func (r *run) record(err error, bundle string) (ok bool) {
	if found, isMistake := findings.From(err); isMistake {
		r.report(found, bundle)
	} else if err != nil {
		r.failure = errors.Join(r.failure, err)
	}
	return err == nil
}

func (r *run) report(found findings.List, bundle string) {
	r.findings = append(r.findings, found.In("", bundle)...)
}

// load evaluates every instance and reads its sources.
func (r *run) load() {
	for _, stated := range r.env.Instances {
		bundle, err := r.project.Evaluate(r.env, stated)
		if !r.record(err, stated.Name) {
			continue
		}
		instance := &instance{Instance: stated, bundle: bundle}
		for _, root := range bundle.Objects {
			if o, err := objects.New(root); r.record(err, stated.Name) {
				instance.objects = append(instance.objects, o)
			}
		}
		instance.objects = append(instance.objects, r.read(bundle.Sources, stated.Name)...)
		for _, o := range instance.objects {
			o.Bundle = stated.Name
		}
		r.instances = append(r.instances, instance)
	}
	r.clusterCRDs = r.read(r.env.CRDs, "")
	r.scopes = objects.ScopesOf(slices.Concat(r.clusterCRDs, r.instanceObjects()))
}

func (r *run) read(sources []project.Source, bundle string) []*objects.Object {
	var all []*objects.Object
	for _, source := range sources {
		read, found := r.sources.Load(source)
		all = append(all, read...)
		r.report(found, bundle)
	}
	return all
}

func (r *run) instanceObjects() []*objects.Object {
	var all []*objects.Object
	for _, instance := range r.instances {
		all = append(all, instance.objects...)
	}
	return all
}

// check refuses what cannot be written as a tree.
func (r *run) check() {
	if len(r.objects) == 0 {
		r.record(findings.Configf(r.env.Pos, "The environment has no objects, so an agent that prunes would empty the cluster.").
			WithFix("add a bundle that has objects"), "")
	}
	first := make(map[objects.ID]*objects.Object, len(r.objects))
	for _, o := range r.objects {
		if other, seen := first[o.ID()]; seen {
			r.record(o.Errorf(findings.DuplicateObject, o.Root, "The bundle %s has this object too, at %s, so the last to be applied would win.", other.Bundle, other.Pos()).
				WithFix("rename one of them, or drop one with the Remove function"), "")
		}
		first[o.ID()] = o
	}
}
