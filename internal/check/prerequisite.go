package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/check/openapi"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
)

// Prerequisite names this rule.
const Prerequisite findings.Rule = "prerequisite"

var prerequisiteRule = Rule{
	ID: Prerequisite, run: prerequisite,
	Summary: "The cluster lacks something that a bundle requires.",
}

// prerequisite finds what a bundle requires and its cluster does not offer.
func prerequisite(x *index) {
	if len(x.requirements) == 0 {
		return
	}
	p := x.provided()
	byKindName := sync.OnceValue(func() map[string][]*objects.Object {
		named := map[string][]*objects.Object{}
		for _, o := range slices.Concat(x.objects, x.shadowed) {
			named[o.Kind()] = append(named[o.Kind()], o)
		}
		return named
	})
	for _, requirement := range x.requirements {
		check := prerequisiteCheck{p, requirement, byKindName}
		check.apis()
		check.existing()
		check.absent()
	}
}

type prerequisiteCheck struct {
	*providers
	Requirement
	// byKindName holds the rendered objects, duplicates included, by their kind without its group.
	byKindName func() map[string][]*objects.Object
}

func (c prerequisiteCheck) fail(about findings.Object, field, fix, format string, args ...any) {
	c.report(findings.Finding{
		Rule: Prerequisite, Severity: findings.Error, Bundle: c.Bundle, Object: about,
		Field: "requires." + field, Message: fmt.Sprintf(format, args...), Fix: fix,
	}.At(c.Pos))
}

// apis gives one finding for each missing operator, in place of one for each of the bundle's objects.
func (c prerequisiteCheck) apis() {
	missing := map[string][]string{}
	for _, api := range slices.Compact(slices.Sorted(slices.Values(c.APIs))) {
		if !c.served(api) {
			operator := kinds.Operator(objects.GroupOf(api))
			missing[operator] = append(missing[operator], api)
		}
	}
	for _, operator := range slices.Sorted(maps.Keys(missing)) {
		apis := missing[operator]
		c.findings = slices.DeleteFunc(c.findings, func(f findings.Finding) bool {
			return f.Rule == APINotServed && f.Bundle == c.Bundle && slices.Contains(apis, f.Object.APIVersion)
		})
		c.fail(findings.Object{}, "apis",
			fmt.Sprintf("install %s, then declare `cluster: apis: {\"%s\": true}`; or add a bundle that renders its CRDs", operator, strings.Join(apis, `": true, "`)),
			"The bundle %s needs %s, which this cluster does not serve. Its objects would be refused, or its pods would not work.", c.Bundle, strings.Join(apis, " and "))
	}
}

func (c prerequisiteCheck) served(api string) bool {
	if c.facts.APIs[api] || c.servedByKubernetes(api) {
		return true
	}
	group, version, _ := strings.Cut(api, "/")
	for _, crd := range c.crds {
		if slices.Contains(crd.ServedVersions(), api) {
			return true
		}
	}
	return c.find(apiServiceGroup, "APIService", "", version+"."+group) != nil
}

func (c prerequisiteCheck) servedByKubernetes(api string) bool {
	return slices.ContainsFunc(openapi.For(c.facts.Minor()).Kinds(), func(kind *openapi.Kind) bool { return kind.APIVersion == api })
}

func (c prerequisiteCheck) existing() {
	for _, kind := range slices.Sorted(maps.Keys(c.Existing)) {
		for _, entry := range slices.Sorted(maps.Keys(c.Existing[kind])) {
			id := refs.DeclaredID(kind, entry)
			keys := c.Existing[kind][entry].Keys
			held, found := c.provide(id)
			if !found && id.Group == "" {
				held, found = c.provideInAnyGroup(id)
			}
			lacking := slices.DeleteFunc(slices.Clone(keys), held.mayHold)
			switch {
			case !found:
				c.fail(findings.Object{}, "existing", "create it, then declare "+declaration(id, keys...)+"; or render it in a bundle",
					"The bundle %s needs the %s %s, which is neither rendered nor declared to exist. What uses it would not start.", c.Bundle, id.Kind, entry)
			case len(lacking) > 0:
				fix := "add what is missing, then declare " + declaration(id, append(held.keys(), lacking...)...)
				if source := cmp.Or(held.rendered, held.maker); source != nil {
					fix = "add what is missing to the " + source.Blame().String()
				}
				c.fail(findings.Object{}, "existing", fix, "The bundle %s needs %s in the %s %s, which has %s. What reads it would not start.",
					c.Bundle, strings.Join(lacking, " and "), id.Kind, entry, cmp.Or(strings.Join(held.keys(), ", "), "no keys"))
			}
		}
	}
}

// provideInAnyGroup looks for a custom kind that was named without its group.
func (c prerequisiteCheck) provideInAnyGroup(id objects.ID) (provision, bool) {
	if _, builtin := kinds.BuiltinAPIVersion(id.Kind); builtin {
		return provision{}, false
	}
	declared := slices.ContainsFunc(c.declared(id.GroupKind), func(other objects.ID) bool { return refs.DeclaredName(other) == refs.DeclaredName(id) })
	return provision{open: true}, declared || slices.ContainsFunc(c.objects, func(o *objects.Object) bool {
		return o.Kind() == id.Kind && refs.DeclaredName(c.identity(o)) == refs.DeclaredName(id)
	})
}

// isSameKind lets either side leave the group out.
func isSameKind(a, b objects.GroupKind) bool {
	if _, builtin := kinds.BuiltinAPIVersion(a.Kind); builtin {
		return a == b
	}
	return a.Kind == b.Kind && (a.Group == b.Group || a.Group == "" || b.Group == "")
}

// declared returns the objects of a kind in the `existing` fact, sorted.
func (c prerequisiteCheck) declared(kind objects.GroupKind) (ids []objects.ID) {
	for spelling, entries := range c.facts.Existing {
		if isSameKind(kind, kinds.Parse(spelling)) {
			for entry := range entries {
				ids = append(ids, refs.DeclaredID(kind.String(), entry))
			}
		}
	}
	slices.SortFunc(ids, objects.ID.Compare)
	return slices.Compact(ids)
}

// absent takes all that the facts list as foreign, even under the name of the bundle's own operand:
// `existing` is for what something else provides.
func (c prerequisiteCheck) absent() {
	for _, spelling := range c.Absent {
		kind := kinds.Parse(spelling)
		for _, id := range c.declared(kind) {
			c.fail(findings.Object{}, "absent", "leave the bundle out and use that one; or delete it from the cluster, and then from cluster.existing",
				"The cluster already has the %s %s, and the bundle %s allows none but its own. Applying it would overwrite that one, or compete with it.", kind.Kind, refs.DeclaredName(id), c.Bundle)
		}
		for _, o := range c.byKindName()[kind.Kind] {
			if o.Bundle != c.Bundle && isSameKind(kind, o.GroupKind()) {
				c.fail(o.Blame(), "absent", fmt.Sprintf("drop it from the bundle %s, for example with the Remove function, or leave one of the two bundles out", o.Bundle),
					"The bundle %s renders the %s, and the bundle %s allows none but its own. The two would compete.", o.Bundle, o.Blame(), c.Bundle)
			}
		}
	}
}
