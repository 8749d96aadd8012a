package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/openapi"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// notServed blames the field apiVersion or kind, for a reason that is a clause.
func notServed(o *objects.Object, field, reason string, args ...any) findings.Finding {
	return o.ErrorfAt(APINotServed, doc.Path{}.Key(field),
		"%s, so applying this would fail with \"no matches for kind %s in version %s\".", fmt.Sprintf(reason, args...), o.Kind(), o.APIVersion())
}

func versionNotInCRD(o, crd *objects.Object, served []string) findings.Finding {
	if len(served) == 0 {
		return notServed(o, "apiVersion", "The CRD %s serves no version", crd.Name()).WithFix("set served: true on one of the CRD's versions")
	}
	return notServed(o, "apiVersion", "The CRD %s does not serve this version", crd.Name()).
		WithFixf("use apiVersion %s, or a release of the CRD that serves %s", strings.Join(served, " or "), o.APIVersion())
}

func removedAPI(o *objects.Object, removal kinds.Removal) findings.Finding {
	return notServed(o, "apiVersion", "Kubernetes 1.%d removed this API", removal.Minor).WithFix(removal.Fix())
}

// unknownType explains an object whose apiVersion is not declared, and whose kind no CRD defines.
func (a servedAPIs) unknownType(o *objects.Object) findings.Finding {
	group := o.GroupKind().Group
	if kinds.IsKubernetesGroup(group) {
		if strings.HasSuffix(o.Kind(), "Review") || o.Is("", "Binding") || o.Is("policy", "Eviction") {
			return o.ErrorfAt(APINotServed, doc.Path{}.Key("kind"), "A %s is a request that the cluster does not store, so it cannot be applied.", o.Kind()).
				WithFix("leave it out, and send it with `kubectl create` when it is needed")
		}
		if minor, found := openapi.Arrival(o.APIVersion(), o.Kind(), a.facts.Minor()); found {
			return notServed(o, "apiVersion", "This API arrives in Kubernetes 1.%d, and the cluster runs %s", minor, a.facts.Kubernetes).
				WithFix(a.untilUpgrade(o))
		}
	}
	if finding, found := a.misspelledType(o); found {
		return finding
	}
	declare := fmt.Sprintf("declare the fact apis: %q: true", o.APIVersion())
	switch {
	case kinds.IsKubernetesGroup(group):
		return a.unknownInKubernetes(o, declare)
	case o.Is(routeGroup, "Route"):
		return notServed(o, "apiVersion", "Only OpenShift serves Routes, and this cluster is %s", a.facts.Platform).
			WithFix("use an Ingress instead; if the cluster does serve Routes, " + declare)
	case strings.HasSuffix(group, ".openshift.io") && !a.facts.HasSCCs():
		return notServed(o, "apiVersion", "Only OpenShift serves %s, and this cluster is %s", group, a.facts.Platform).
			WithFix("leave the object out on this platform; if the cluster does serve it, " + declare)
	}
	if others := a.declaredVersionsOf(group); len(others) > 0 {
		return notServed(o, "apiVersion", "The cluster is known to serve only %s of this group", strings.Join(others, " and ")).
			WithFixf("use that; if it serves this version too, %s", declare)
	}
	supply := "render its CRD"
	if addOn := kinds.AddOn(group); addOn != "" {
		supply += ", which comes with " + addOn
	}
	if a.mayGetCRDs() {
		a.declared[o.APIVersion()] = true // One warning serves for all its objects.
		return o.ErrorfAt(APINotServed, doc.Path{}.Key("apiVersion"), "No CRD here defines %s. Unless an operator creates it when it runs, the objects of %s would be refused.", o.GroupKind(), o.APIVersion()).
			WithFixf("%s; if an operator brings it, %s", supply, declare).AsWarning()
	}
	return notServed(o, "apiVersion", "No CRD here defines %s, and the cluster is not known to serve it", o.GroupKind()).
		WithFixf("%s; if the cluster already has it, list its file in the fact crds, or %s", supply, declare)
}

func (a servedAPIs) untilUpgrade(o *objects.Object) string {
	if served := a.builtinVersionOf(o.GroupKind()); served != "" {
		return fmt.Sprintf("use apiVersion %s until the cluster is upgraded", served)
	}
	return "leave the object out until the cluster is upgraded, or correct the cluster's version"
}

func (a servedAPIs) unknownInKubernetes(o *objects.Object, declare string) findings.Finding {
	served := a.builtinVersionOf(o.GroupKind())
	if !isPrerelease(o.APIVersion()) {
		finding := notServed(o, "kind", "Kubernetes 1.%d has no such kind", a.builtin.Minor)
		if a.facts.Minor() > openapi.Newest {
			finding.Message += " That is the newest version that Sluice knows."
			return finding.AsWarning().WithFix("if the cluster serves it, " + declare)
		}
		return finding.WithFix("correct the kind or the apiVersion, as `kubectl api-resources` lists them")
	}
	finding := notServed(o, "apiVersion", "Kubernetes %s does not serve this API by default", a.facts.Kubernetes)
	if served != "" {
		return finding.WithFixf("use apiVersion %s; if the cluster has this version switched on, %s", served, declare)
	}
	return finding.WithFixf("if the cluster has it switched on with --runtime-config, %s", declare)
}

// misspelledType finds the served type that o probably meant: the same kind elsewhere, or a near kind in the same group.
func (a servedAPIs) misspelledType(o *objects.Object) (finding findings.Finding, found bool) {
	group := o.GroupKind().Group
	if kinds.IsKubernetesGroup(group) && isPrerelease(o.APIVersion()) && a.builtinVersionOf(o.GroupKind()) != "" {
		return finding, false // It may be real, and switched off.
	}
	var versions, names []string
	a.eachType(func(apiVersion, kind string) {
		if kind == o.Kind() {
			versions = append(versions, apiVersion)
		}
		if objects.GroupOf(apiVersion) == group {
			names = append(names, kind)
		}
	})
	// Add-ons reuse kinds such as Service, so one in a group of its own must be near to count as a typo.
	version := ""
	for _, candidate := range versions {
		near := kinds.AddOn(group) == "" && text.Closest(group, []string{objects.GroupOf(candidate)}) != ""
		if near || objects.GroupOf(candidate) == group {
			version = candidate
			break
		}
		if kinds.IsKubernetesGroup(group) || !strings.Contains(group, ".") {
			version = cmp.Or(version, candidate)
		}
	}
	if preferred := a.builtinVersionOf(objects.GroupKind{Group: objects.GroupOf(version), Kind: o.Kind()}); version != "" {
		return notServed(o, "apiVersion", "The cluster does not serve %s at this apiVersion", o.Kind()).
			WithFixf("did you mean apiVersion %q?", cmp.Or(preferred, version)), true
	}
	if kind := nearKind(o.Kind(), names); kind != "" {
		return notServed(o, "kind", "The cluster has no kind of this name").WithFixf("did you mean kind %q?", kind), true
	}
	return finding, false
}

// misspelledDeclaredKind finds a misspelling of a known kind, in a version that may also have kinds that Sluice does not know.
func (a servedAPIs) misspelledDeclaredKind(o *objects.Object) (finding findings.Finding, found bool) {
	a.eachType(func(apiVersion, kind string) {
		if apiVersion == o.APIVersion() && strings.EqualFold(kind, o.Kind()) {
			finding = notServed(o, "kind", "The cluster has no kind of this name").WithFixf("did you mean kind %q?", kind)
			found = true
		}
	})
	return finding, found
}

// nearKind takes a kind that is cut short for a typo only if little is missing: a Cluster is not a ClusterIssuer.
func nearKind(typed string, kinds []string) string {
	if kind := text.Closest(typed, kinds); len(kind)-len(typed) <= 3 {
		return kind
	}
	return ""
}

// eachType visits, in a fixed order, every type that is known to be served.
func (a servedAPIs) eachType(visit func(apiVersion, kind string)) {
	for _, kind := range a.builtin.Kinds() {
		visit(kind.APIVersion, kind.Name)
	}
	for _, kind := range slices.SortedFunc(maps.Keys(a.crds), func(a, b objects.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	}) {
		for _, apiVersion := range a.crds[kind].ServedVersions() {
			visit(apiVersion, kind.Kind)
		}
	}
}

// builtinVersionOf returns the best apiVersion at which this minor serves a kind, or "".
func (a servedAPIs) builtinVersionOf(kind objects.GroupKind) (apiVersion string) {
	for _, k := range a.builtin.Kinds() {
		if k.Name == kind.Kind && objects.GroupOf(k.APIVersion) == kind.Group && (apiVersion == "" || !isPrerelease(k.APIVersion)) {
			apiVersion = k.APIVersion
		}
	}
	return apiVersion
}

func (a servedAPIs) declaredVersionsOf(group string) []string {
	var versions []string
	for apiVersion, served := range a.declared {
		if served && objects.GroupOf(apiVersion) == group {
			versions = append(versions, apiVersion)
		}
	}
	slices.Sort(versions)
	return versions
}

func isPrerelease(apiVersion string) bool {
	version := apiVersion[strings.LastIndexByte(apiVersion, '/')+1:]
	return strings.Contains(version, "alpha") || strings.Contains(version, "beta")
}
