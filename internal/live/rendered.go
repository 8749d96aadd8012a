package live

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// Rendered is what an environment itself brings to a cluster. The zero value holds nothing.
type Rendered struct {
	byID map[objects.ID]*objects.Object
	crds map[objects.GroupKind]*objects.Object
	apis map[string]bool
}

// Index arranges an environment's objects, and the APIs that its operators provide.
func Index(all []*objects.Object, provided []string) *Rendered {
	r := &Rendered{byID: map[objects.ID]*objects.Object{}, crds: map[objects.GroupKind]*objects.Object{}, apis: map[string]bool{}}
	for _, o := range all {
		r.byID[o.ID().Scoped(o.Kinds)] = o
		if kind, isCRD := o.DefinedKind(); isCRD {
			r.crds[kind] = o
			for _, api := range o.ServedVersions() {
				r.apis[api] = true
			}
		} else if o.Is("apiregistration.k8s.io", "APIService") {
			r.apis[o.Get("spec", "group").Str()+"/"+o.Get("spec", "version").Str()] = true
		}
	}
	for _, api := range provided {
		r.apis[api] = true
	}
	return r
}

// Find returns a rendered object, or nil. A custom kind may leave its group out.
func (r *Rendered) Find(id objects.ID) *objects.Object {
	if _, builtin := kinds.BuiltinAPIVersion(id.Kind); builtin || id.Group != "" {
		return r.byID[id]
	}
	for other, o := range r.byID {
		other.Group = ""
		if other == id {
			return o
		}
	}
	return nil
}

// CRD returns the rendered definition of a kind, or nil.
func (r *Rendered) CRD(kind objects.GroupKind) *objects.Object { return r.crds[kind] }

// Serves reports whether a rendered CRD, APIService or operator brings an apiVersion.
func (r *Rendered) Serves(apiVersion string) bool { return r.apis[apiVersion] }

func (r *Rendered) without(all []*objects.Object) []*objects.Object {
	return slices.DeleteFunc(slices.Clone(all), func(o *objects.Object) bool { return r.byID[o.ID()] != nil })
}

// owns reports whether a controller made o for a rendered object.
func (r *Rendered) owns(o *objects.Object) bool {
	return slices.ContainsFunc(o.Get("metadata", "ownerReferences").Items(), func(owner *doc.Node) bool {
		kind := objects.GroupKind{Group: objects.GroupOf(owner.Get("apiVersion").Str()), Kind: owner.Get("kind").Str()}
		name := owner.Get("name").Str()
		return r.byID[objects.ID{GroupKind: kind, Namespace: o.Namespace(), Name: name}] != nil || r.byID[objects.ID{GroupKind: kind, Name: name}] != nil
	})
}
