// Package transform runs other people's functions, and implements the built-in ones, one file each.
// A render runs those in process; package functions offers the same code to kustomize and kyaml.
package transform

import (
	"slices"

	"sluice.dev/sluice/internal/cluster"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
)

// APIVersion is the apiVersion of every built-in function's config.
const APIVersion = "fn.sluice.dev/v1"

// A Set is what a function works on.
type Set struct {
	// Objects are edited by assigning their Root, and added or removed by assigning the slice.
	Objects []*objects.Object
	// Cluster is never nil. Under kustomize it is empty, and a function's spec says all there is to know.
	Cluster *cluster.Facts
	// Scopes knows the custom kinds of the whole environment, which Objects may be only a part of.
	Scopes objects.Scopes
	// Bundle and Namespace belong to the instance that listed the function. Both are empty for an environment's.
	Bundle, Namespace string
	// Findings collects warnings, and errors that need not stop the remaining functions.
	Findings findings.List

	// encrypted holds the objects that are kept from the running function.
	encrypted []*objects.Object
}

// A spec is a function's decoded config, and its implementation.
type spec interface {
	apply(set *Set) error
}

// A Function is a config that is ready to run. It may run on several sets at once.
type Function struct {
	Kind string
	// Pos is where the function was listed. It is unknown for an automatic one.
	Pos  doc.Pos
	spec spec
}

// Apply runs f on set, and adds what it did to each object's history.
// Only Remove, which changes no object, sees those that SOPS encrypted.
func (f *Function) Apply(set *Set) error {
	if _, removes := f.spec.(*remove); !removes {
		defer set.hideEncrypted()()
	}
	given, roots := slices.Clone(set.Objects), make([]*doc.Node, len(set.Objects))
	for i, o := range given {
		roots[i] = o.Root
	}
	if err := f.spec.apply(set); err != nil {
		return err
	}
	// Most functions add and remove nothing, so objects are matched by place for as long as that holds.
	same := 0
	for ; same < min(len(given), len(set.Objects)) && given[same] == set.Objects[same]; same++ {
		f.record(given[same], roots[same])
	}
	before := make(map[*objects.Object]*doc.Node, len(given)-same)
	for i := same; i < len(given); i++ {
		before[given[i]] = roots[i]
	}
	for _, o := range set.Objects[same:] {
		f.record(o, before[o])
		delete(before, o)
	}
	for o, root := range before {
		o.History = append(o.History, objects.Change{Function: f.Kind, Pos: f.Pos, Before: root})
	}
	return nil
}

func (f *Function) record(o *objects.Object, before *doc.Node) {
	if !o.Root.Equal(before) {
		o.History = append(o.History, objects.Change{Function: f.Kind, Pos: f.Pos, Before: before, After: o.Root})
	}
	o.Settle()
}
