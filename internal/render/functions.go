package render

import (
	"context"
	"slices"

	"sluice.dev/sluice/functions"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/transform"
)

// A call is a function and the instance that listed it, which is nil for the environment's and the automatic ones.
type call struct {
	*transform.Function
	instance *instance
	exec     bool
}

// A functionList is the functions that the CUE package in dir names.
type functionList struct {
	configs []*doc.Node
	dir     string
}

// transform runs the functions: each instance's on its own objects, then on all objects
// the automatic ones, the environment's, and those that must see the final pods.
func (r *Renderer) transform(ctx context.Context, given loaded) (edited, error) {
	e := edited{loaded: given}
	var last []call
	var errs []error
	for _, instance := range given.instances {
		now, later, wrong := r.parse(ctx, instance, functionList{instance.bundle.Functions, instance.bundle.Dir}, functionList{instance.Functions, given.env.Dir})
		var failed error
		e.objects = instance.objects
		e, failed = e.apply(now)
		instance.objects = e.objects
		last = append(last, later...)
		errs = append(errs, findings.Within(wrong, "", instance.Name), failed)
	}
	now, later, wrong := r.parse(ctx, nil, functionList{given.env.Functions, given.env.Dir})
	if err := merge(append(errs, wrong)...); err != nil {
		return edited{}, err
	}
	e.objects = append(given.instanceObjects(), missingNamespaces(given)...)
	e, unadapted := e.adapt(now)
	e, failed := e.apply(slices.Concat(now, last, later))
	if err := merge(unadapted, failed); err != nil {
		return e, err
	}
	objects.SetKinds(e.objects, e.kinds)
	e.pending = append(e.pending, objectsWithNoNamespace(e)...)
	return e, checkEncrypted(e)
}

// parse returns no calls if a config is wrong, as the others may depend on it.
func (r *Renderer) parse(ctx context.Context, instance *instance, lists ...functionList) (now, last []call, _ error) {
	var errs []error
	for _, listed := range lists {
		for _, config := range listed.configs {
			c := call{instance: instance, exec: transform.IsExec(config)}
			var err error
			if c.exec {
				c.Function, err = r.options.Programs.Parse(ctx, config, listed.dir)
			} else {
				c.Function, err = functions.Builtin().Parse(config)
			}
			switch {
			case err != nil:
				errs = append(errs, err)
			case c.RunsLast:
				last = append(last, c)
			default:
				now = append(now, c)
			}
		}
	}
	if len(errs) > 0 {
		return nil, nil, merge(errs...)
	}
	return now, last, nil
}

// adapt runs the automatic functions on the instances that allow them.
// One that the environment lists gives way to that, which would otherwise find nothing left to do.
func (e edited) adapt(listed []call) (edited, error) {
	fixed := map[string]bool{}
	for _, instance := range e.instances {
		fixed[instance.Name] = !instance.Adapt
	}
	var kept, adaptable []*objects.Object
	for _, o := range e.objects {
		if fixed[o.Bundle] {
			kept = append(kept, o)
		} else {
			adaptable = append(adaptable, o)
		}
	}
	var calls []call
	for _, function := range functions.Builtin().Automatic(e.facts) {
		if !slices.ContainsFunc(listed, func(c call) bool { return c.Kind == function.Kind }) {
			calls = append(calls, call{Function: function})
		}
	}
	e.objects = adaptable
	e, err := e.apply(calls)
	e.objects = slices.Concat(kept, e.objects)
	return e, err
}

// apply runs calls on e's objects in order, up to the first that fails.
func (e edited) apply(calls []call) (edited, error) {
	var errs []error
	for _, call := range calls {
		set := &transform.Set{Objects: e.objects, Cluster: e.facts, OnCluster: e.onCluster.objects, Kinds: e.kinds}
		if call.instance != nil {
			set.Bundle = call.instance.Name
			set.Namespace = call.instance.namespace
		}
		// A program could seal or copy a withheld Secret, whose values are not those on the cluster.
		var hidden []*objects.Object
		if call.exec {
			set.Objects, hidden = splitWithheld(set.Objects)
		}
		own := slices.DeleteFunc(call.instance.inOwnNamespace(), func(o *objects.Object) bool { return slices.Contains(hidden, o) })
		err := call.Apply(set)
		call.instance.follow(own)
		pending, fatal := splitFatal(set.Findings.In("", set.Bundle))
		e.objects = append(slices.Clip(set.Objects), hidden...)
		e.pending = append(e.pending, pending...)
		errs = append(errs, fatal, findings.Within(err, "", set.Bundle))
		if err != nil {
			break
		}
		// What a program has just made is treated as a source's objects are.
		if call.exec {
			e.ranExec = true
			e.kinds = objects.WithCRDs(e.kinds, e.objects)
			objects.SetKinds(e.objects, e.kinds)
			errs = append(errs, fillNamespaces(e.instances, slices.DeleteFunc(slices.Clone(e.objects), func(o *objects.Object) bool {
				return len(o.History) != 1 || o.History[0].Before != nil
			})))
		}
	}
	return e, merge(errs...)
}
