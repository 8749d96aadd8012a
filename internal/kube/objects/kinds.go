package objects

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/text"
)

// A GroupKind is a type of object, whatever its version.
type GroupKind = kinds.GroupKind

// Meaning returns what o's kind means in o's environment.
func (o *Object) Meaning() *kinds.Meaning { return o.meaningIn(o.Kinds) }

func (o *Object) meaningIn(table kinds.Table) *kinds.Meaning {
	if len(table) == 0 && o.header.meaning != nil && o.settled() {
		return o.header.meaning
	}
	return table.Of(o.GroupKind())
}

// SetKinds gives each object its environment's table of kinds.
func SetKinds(all []*Object, table kinds.Table) {
	for _, o := range all {
		o.Kinds = table
	}
}

// WithCRDs returns table with the scopes that the CRDs among all define.
func WithCRDs(table kinds.Table, all []*Object) kinds.Table {
	defined := map[GroupKind]kinds.Meaning{}
	for _, o := range all {
		if kind, isCRD := o.DefinedKind(); isCRD {
			defined[kind] = kinds.Meaning{Scope: kinds.Namespaced}
			if o.Get("spec", "scope").Str() == string(kinds.ClusterScoped) {
				defined[kind] = kinds.Meaning{Scope: kinds.ClusterScoped}
			}
		}
	}
	return table.With(defined)
}

// DefinedKind returns the kind that o defines, if it is a CRD.
func (o *Object) DefinedKind() (kind GroupKind, isCRD bool) {
	if !o.Is("apiextensions.k8s.io", "CustomResourceDefinition") {
		return GroupKind{}, false
	}
	return GroupKind{Group: o.Get("spec", "group").Str(), Kind: o.Get("spec", "names", "kind").Str()}, true
}

// Scoped returns id without the namespace that the API server ignores on a cluster-scoped kind.
func (id ID) Scoped(table kinds.Table) ID {
	if id.Namespace != "" && table.Of(id.GroupKind).Scope == kinds.ClusterScoped {
		id.Namespace = ""
	}
	return id
}

// ScopedID is [ID.Scoped] for o's identity.
func (o *Object) ScopedID(table kinds.Table) ID {
	id := o.ID()
	if id.Namespace != "" && o.meaningIn(table).Scope == kinds.ClusterScoped {
		id.Namespace = ""
	}
	return id
}

// DataKeys returns the keys of a Secret or a ConfigMap.
func (o *Object) DataKeys() []string {
	var keys []string
	for _, holder := range dataFields {
		fields := o.Get(holder).Fields()
		keys = slices.Grow(keys, len(fields))
		for _, field := range fields {
			keys = append(keys, field.Key)
		}
	}
	return keys
}

// HasDataKey reports whether a key is among [Object.DataKeys].
func (o *Object) HasDataKey(key string) bool {
	return slices.ContainsFunc(dataFields[:], func(holder string) bool { return o.Get(holder, key) != nil })
}

// dataFields are where a Secret or a ConfigMap has its entries.
var dataFields = [...]string{"data", "stringData", "binaryData"}

// IsDefaultClass reports whether o is the StorageClass or IngressClass for those that name none.
func (o *Object) IsDefaultClass() bool {
	for _, prefix := range []string{"storageclass", "storageclass.beta", "ingressclass"} {
		if o.Get("metadata", "annotations", prefix+".kubernetes.io/is-default-class").Text() == "true" {
			return true
		}
	}
	return false
}

// SuggestType words a fix for an object whose type looks like a misspelling of one of Kubernetes' own, or returns "".
func SuggestType(o *Object) string {
	if apiVersion, found := kinds.BuiltinAPIVersion(o.Kind()); found && apiVersion != o.APIVersion() {
		if !strings.Contains(o.GroupKind().Group, ".") || text.Closest(o.APIVersion(), []string{apiVersion}) != "" {
			return fmt.Sprintf("did you mean apiVersion %q?", apiVersion)
		}
	}
	kind := text.Closest(o.Kind(), kinds.BuiltinNames())
	if (GroupKind{Group: o.GroupKind().Group, Kind: kind}).IsBuiltin() {
		return fmt.Sprintf("did you mean kind %q?", kind)
	}
	return ""
}

// ServedVersions returns the apiVersions that o serves, if it is a CRD.
func (o *Object) ServedVersions() (served []string) {
	kind, isCRD := o.DefinedKind()
	for _, version := range o.Get("spec", "versions").Items() {
		if isCRD && version.Get("served").IsSet() && !version.Get("served").IsFalse() {
			served = append(served, kind.Group+"/"+version.Get("name").Text())
		}
	}
	return served
}
