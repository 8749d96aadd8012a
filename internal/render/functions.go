package render

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/objects"
	"sluice.dev/sluice/internal/transform"
)

// A call is a function and the instance that listed it, which is nil for the environment's and the automatic ones.
type call struct {
	*transform.Function
	instance *instance
}

// transform runs the functions: each instance's on its own objects, then on all objects
// the automatic ones, the environment's, and those that must see the final pods.
func (r *run) transform() {
	var last []call
	for _, instance := range r.instances {
		now, later := r.parse(slices.Concat(instance.bundle.Functions, instance.Functions), instance)
		instance.follow(func() { instance.objects = r.apply(now, instance.objects) })
		last = append(last, later...)
	}
	now, later := r.parse(r.env.Functions, nil)
	if r.halted {
		return
	}
	r.objects = r.instanceObjects()
	r.objects = append(r.objects, r.missingNamespaces()...)
	r.adapt(now)
	r.objects = r.apply(slices.Concat(now, last, later), r.objects)
	r.warnOfMissingNamespaces()
}

// parse returns no calls if a config is wrong, as the others may depend on it.
func (r *run) parse(configs []*doc.Node, instance *instance) (now, last []call) {
	ok := true
	for _, config := range configs {
		function, err := transform.Parse(config)
		switch {
		case !r.record(err, instance.name()):
			ok = false
		case function.RunsLast():
			last = append(last, call{function, instance})
		default:
			now = append(now, call{function, instance})
		}
	}
	if !ok {
		return nil, nil
	}
	return now, last
}

// adapt runs the automatic functions on the instances that allow them.
// One that the environment lists gives way to that, which would otherwise find nothing left to do.
func (r *run) adapt(listed []call) {
	fixed := map[string]bool{}
	for _, instance := range r.instances {
		fixed[instance.Name] = !instance.Adapt
	}
	var kept, adaptable []*objects.Object
	for _, o := range r.objects {
		if fixed[o.Bundle] {
			kept = append(kept, o)
		} else {
			adaptable = append(adaptable, o)
		}
	}
	var calls []call
	for _, function := range transform.Automatic(r.env.Cluster) {
		if !slices.ContainsFunc(listed, func(c call) bool { return c.Kind == function.Kind }) {
			calls = append(calls, call{Function: function})
		}
	}
	r.objects = slices.Concat(kept, r.apply(calls, adaptable))
}

// apply runs calls in order, up to the first that fails.
func (r *run) apply(calls []call, all []*objects.Object) []*objects.Object {
	for _, call := range calls {
		set := &transform.Set{Objects: all, Cluster: r.env.Cluster, Scopes: r.scopes}
		if call.instance != nil {
			set.Bundle, set.Namespace = call.instance.Name, call.instance.namespace
		}
		err := call.Apply(set)
		r.report(set.Findings, set.Bundle)
		if all = set.Objects; !r.record(err, set.Bundle) {
			break
		}
	}
	return all
}

func (i *instance) name() string {
	if i == nil {
		return ""
	}
	return i.Name
}
