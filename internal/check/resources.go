package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// An apiResource is a kind as RBAC and kubectl name it.
type apiResource struct {
	objects.GroupKind
	plural        string
	clusterScoped bool
}

// String reads like "deployments.apps".
func (r apiResource) String() string { return strings.TrimSuffix(r.plural+"."+r.Group, ".") }

// builtinResources holds Kubernetes' own resources by plural and by singular.
var builtinResources = sync.OnceValue(func() map[string]apiResource {
	byName := map[string]apiResource{}
	for _, name := range kinds.BuiltinNames() {
		kind := kinds.Parse(name)
		resource := apiResource{kind, kinds.Plural(name), kind.IsClusterScoped()}
		byName[resource.plural] = resource
		byName[strings.ToLower(name)] = resource
	}
	return byName
})

func definedResources(x *index) (all []apiResource) {
	for kind, crd := range x.crds {
		all = append(all, apiResource{kind, crd.Get("spec", "names", "plural").Str(), crd.Get("spec", "scope").Str() == "Cluster"})
	}
	slices.SortFunc(all, func(a, b apiResource) int { return cmp.Compare(a.String(), b.String()) })
	return all
}

// resourceTyped resolves NAME[.GROUP] as kubectl does.
func (x *index) resourceTyped(typed string) (resource apiResource, found bool) {
	name, group, _ := strings.Cut(strings.ToLower(typed), ".")
	if resource, own := builtinResources()[kinds.ExpandShortName(name)]; own && (group == "" || group == resource.Group) {
		return resource, true
	}
	for _, resource := range x.customResources() {
		if (name == resource.plural || name == strings.ToLower(resource.Kind)) && (group == "" || group == resource.Group) {
			return resource, true
		}
	}
	return apiResource{}, false
}

// pluralOf returns a kind's resource name: that in its CRD, or else the usual one.
func (x *index) pluralOf(kind objects.GroupKind) string {
	if crd := x.crds[kind]; crd != nil {
		return crd.Get("spec", "names", "plural").Str()
	}
	return kinds.Plural(kind.Kind)
}
