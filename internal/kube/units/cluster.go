package units

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// A Cluster is all that some units put on one cluster.
type Cluster struct {
	// Units includes those that were not followed. The root, if it is for this cluster, comes last.
	Units []*Unit
	// Objects holds each object once, though several units may apply it.
	Objects []*objects.Object
	// Secrets are those that the agents can read, on whichever cluster. Their values may have been copied into Objects.
	Secrets []*objects.Object

	owners map[objects.ID][]*Unit
	byID   map[objects.ID]*Unit
}

// NewCluster joins the objects of units. Of two that apply one object, the first stands.
func NewCluster(all []*Unit) *Cluster {
	c := &Cluster{Units: all, owners: map[objects.ID][]*Unit{}, byID: map[objects.ID]*Unit{}}
	for _, unit := range all {
		if unit.Object != nil {
			c.byID[unit.Object.ID()] = unit
		}
		for _, o := range unit.Objects {
			owners := c.owners[o.ID()]
			if len(owners) == 0 || owners[0] == unit {
				c.Objects = append(c.Objects, o)
			}
			// The root's files are usually applied by one of the units in them.
			if len(owners) == 0 || unit.Object != nil && !slices.Contains(owners, unit) {
				c.owners[o.ID()] = append(owners, unit)
			}
		}
	}
	// Labels that one unit keeps on a Namespace hold whichever unit creates it.
	creators := slices.DeleteFunc(slices.Clone(all), func(unit *Unit) bool { return unit.CreatedNamespace == nil })
	slices.SortStableFunc(creators, func(a, b *Unit) int {
		return b.CreatedNamespace.Get("metadata", "labels").Len() - a.CreatedNamespace.Get("metadata", "labels").Len()
	})
	for _, unit := range creators {
		if o := unit.CreatedNamespace; len(c.owners[o.ID()]) == 0 {
			c.Objects = append(c.Objects, o)
			c.owners[o.ID()] = []*Unit{unit}
		}
	}
	return c
}

// Unit returns the unit of an agent's object, or nil.
func (c *Cluster) Unit(id objects.ID) *Unit { return c.byID[id] }

// Owners returns the units that apply an object.
func (c *Cluster) Owners(id objects.ID) []*Unit {
	if c == nil {
		return nil
	}
	return c.owners[id]
}

// Owner returns the first of [Cluster.Owners], or nil.
func (c *Cluster) Owner(id objects.ID) *Unit {
	if owners := c.Owners(id); len(owners) > 0 {
		return owners[0]
	}
	return nil
}

// SecretsOf returns the Secrets of some clusters, of which any may be nil.
func SecretsOf(clusters ...*Cluster) (all []*objects.Object) {
	for _, c := range clusters {
		if c != nil {
			all = append(all, c.Secrets...)
		}
	}
	return all
}

// Unfollowed returns the units that put objects on the cluster which are not known.
func (c *Cluster) Unfollowed() []*Unit {
	if c == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Units), func(unit *Unit) bool { return !unit.isUnknown() })
}

// ComparableWith returns c's objects, but for those of a unit that another release could not follow: they have neither come nor gone.
func (c *Cluster) ComparableWith(other *Cluster) []*objects.Object {
	return slices.DeleteFunc(slices.Clone(c.Objects), func(o *objects.Object) bool {
		return other.Hides(c.Owner(o.ID())) && other.Owner(o.ID()) == nil
	})
}

// Hides reports whether c could not follow a unit of another release, or one above it.
func (c *Cluster) Hides(unit *Unit) bool {
	for above := range unit.Lineage() {
		if c != nil && above.Object != nil && c.Unit(above.Object.ID()).isUnknown() {
			return true
		}
	}
	return false
}

// Named returns the units that some names stand for. Each is NAME, KIND/[NAMESPACE/]NAME, or as a report has it.
func Named(all []*Unit, names []string) ([]*Unit, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(unit *Unit) bool { return unit.Object == nil })
	for _, name := range names {
		if !slices.ContainsFunc(all, func(unit *Unit) bool { return unit.isNamed(name) }) {
			var known []string
			for _, unit := range all {
				known = append(known, unit.Object.Name())
			}
			return nil, fmt.Errorf("there is no unit %q: %s", name, text.Suggest(name, known, "name a Kustomization, a HelmRelease, an Application or a HelmChart"))
		}
	}
	return slices.DeleteFunc(all, func(unit *Unit) bool { return !slices.ContainsFunc(names, unit.isNamed) }), nil
}

// Only returns the objects of the units that are [Named]. No name means all objects.
func (c *Cluster) Only(names []string) ([]*objects.Object, error) {
	if len(names) == 0 {
		return c.Objects, nil
	}
	named, err := Named(c.Units, names)
	var all []*objects.Object
	for _, unit := range named {
		all = append(all, unit.Objects...)
	}
	return all, err
}
