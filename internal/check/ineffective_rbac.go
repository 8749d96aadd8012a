package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/text"
)

// IneffectiveRBAC names this rule.
const IneffectiveRBAC findings.Rule = "ineffective-rbac"

var ineffectiveRBACRule = Rule{
	ID: IneffectiveRBAC, run: ineffectiveRBAC,
	Summary: "A role's rule does not grant what it names.",
}

// otherResources are real, though they are of no kind that a manifest can have, or Kubernetes has retired them.
var otherResources = []string{
	"bindings", "componentstatuses", "groups", "localsubjectaccessreviews", "podsecuritypolicies", "selfsubjectaccessreviews", "selfsubjectreviews",
	"selfsubjectrulesreviews", "signers", "subjectaccessreviews", "tokenreviews", "uids", "userextras", "users",
}

type roleCheck struct {
	*index
	custom []apiResource
	// grantsByRole holds where each role is in use.
	grantsByRole func() map[*objects.Object][]grant
}

// ineffectiveRBAC gives each role at most one finding. The API server accepts any word in a rule, and a program may never make the request, so it is a warning.
func ineffectiveRBAC(x *index) {
	c := roleCheck{x, x.customResources(), sync.OnceValue(func() map[*objects.Object][]grant {
		byRole := map[*objects.Object][]grant{}
		for _, g := range x.grants() {
			byRole[g.role] = append(byRole[g.role], g)
		}
		return byRole
	})}
	for _, role := range slices.Concat(x.ofKind(rbac.Group, "Role"), x.ofKind(rbac.Group, "ClusterRole")) {
		for _, rule := range role.Get("rules").Items() {
			if holdsOf(rule, "is a plain rule", isPlainRule) {
				continue
			}
			if x.unreadable[role] || c.misspelledWord(role, rule) || slices.ContainsFunc(rule.Get("resources").Items(), func(at *doc.Node) bool { return c.resource(role, rule, at) }) {
				break
			}
		}
	}
}

var standardVerbs = []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}

// isPlainRule reports whether a rule grants standard verbs on Kubernetes' own namespaced resources, which is right on any cluster.
func isPlainRule(rule *doc.Node) bool {
	groups := rule.Get("apiGroups").Strs()
	isOddVerb := func(verb *doc.Node) bool { return !slices.Contains(standardVerbs, verb.Str()) }
	isOddResource := func(name *doc.Node) bool {
		own, isOwn := builtinResources()[kinds.ExpandShortName(name.Str())]
		return !isOwn || own.plural != name.Str() || own.clusterScoped || !slices.Contains(groups, own.Group)
	}
	return !slices.ContainsFunc(rule.Get("verbs").Items(), isOddVerb) && !slices.ContainsFunc(rule.Get("resources").Items(), isOddResource) &&
		!saysAny(rule.Get("resourceNames"), "*")
}

func (c roleCheck) warn(role *objects.Object, at *doc.Node, message, fix string) {
	c.report(role.Errorf(IneffectiveRBAC, at, "%s, so the requests that this is meant to allow would be Forbidden.", message).WithFix(fix).AsWarning())
}

// misspelledWord looks at a rule's verbs and names.
func (c roleCheck) misspelledWord(role *objects.Object, rule *doc.Node) (reported bool) {
	verbs := rule.Get("verbs")
	for _, at := range verbs.Items() {
		if slices.Contains(standardVerbs, at.Str()) || verbs.Holds("*") {
			continue
		}
		if meant := text.Closest(at.Str(), standardVerbs); meant != "" && !verbs.Holds(meant) {
			c.warn(role, at, fmt.Sprintf("No request has the verb %q", at.Str()), "write "+meant)
			return true
		}
	}
	for _, at := range rule.Get("resourceNames").Items() {
		// The names of signers do have a wildcard.
		if strings.Contains(at.Str(), "*") && !rule.Get("resources").Holds("signers") {
			c.warn(role, at, "RBAC has no wildcards in resourceNames", "list each name in full, or remove resourceNames")
			return true
		}
	}
	return false
}

func (c roleCheck) resource(role *objects.Object, rule, at *doc.Node) (reported bool) {
	groups := rule.Get("apiGroups").Strs()
	name, subresource, _ := strings.Cut(at.Str(), "/")
	meant, found := c.meantBy(name, groups)
	if !found {
		return false
	}
	right := meant.plural
	if subresource != "" {
		right += "/" + cmp.Or(map[string]string{"logs": "log", "port-forward": "portforward", "evictions": "eviction"}[subresource], subresource)
	}
	// Kubernetes serves Events in two groups.
	inGroup := rbac.Covers(groups, meant.Group) || meant.Kind == "Event" && slices.Contains(groups, "events.k8s.io")
	switch {
	case right == at.Str() && inGroup:
		return meant.clusterScoped && c.outOfScope(role, rule, at, meant)
	case c.grantedAnyway(role, meant.Group, right):
		return false
	case !inGroup:
		c.warn(role, at, fmt.Sprintf("The resource %s is in the API group %q, which this rule does not list", meant.plural, meant.Group), fmt.Sprintf("give %s a rule with apiGroups: [%q]", right, meant.Group))
	default:
		c.warn(role, at, fmt.Sprintf("No resource is named %q", at.Str()), "write "+right)
	}
	return true
}

// meantBy returns the resource that a rule's word stands for. It is not found if one of the groups may have a resource of that very name.
func (c roleCheck) meantBy(name string, groups []string) (meant apiResource, found bool) {
	lower := strings.ToLower(name)
	own, isOwn := builtinResources()[kinds.ExpandShortName(lower)]
	if isOwn && own.plural == name && slices.Contains(groups, own.Group) {
		return own, true
	}
	for _, resource := range c.custom {
		if slices.Contains(groups, resource.Group) && resource.plural == name {
			return resource, true
		}
	}
	for _, resource := range c.custom {
		if slices.Contains(groups, resource.Group) && (resource.plural == lower || strings.EqualFold(resource.Kind, name)) {
			return resource, true
		}
	}
	// An add-on's group has a dot. "core", "v1" and "apps/v1" are typos.
	mayHaveIt := func(group string) bool {
		group, _, _ = strings.Cut(group, "/")
		return strings.Contains(group, ".") && !kinds.IsKubernetesGroup(group)
	}
	if name == "*" || slices.Contains(otherResources, name) || slices.ContainsFunc(groups, mayHaveIt) || slices.Contains(groups, "*") && !isOwn {
		return meant, false
	}
	if isOwn {
		return own, true
	}
	var plurals []string
	for spelling, resource := range builtinResources() {
		if spelling == resource.plural && slices.Contains(groups, resource.Group) {
			plurals = append(plurals, spelling)
		}
	}
	meant, found = builtinResources()[text.Closest(name, plurals)]
	return meant, found
}

// grantedAnyway reports whether the role, or another of its accounts' roles, has the resource right. Charts keep old spellings beside the new.
func (c roleCheck) grantedAnyway(role *objects.Object, group, resource string) bool {
	roles := []*objects.Object{role}
	for other, grants := range c.grantsByRole() {
		if slices.ContainsFunc(grants, func(g grant) bool {
			return slices.ContainsFunc(c.grantsByRole()[role], func(own grant) bool { return own.to == g.to })
		}) {
			roles = append(roles, other)
		}
	}
	return slices.ContainsFunc(roles, func(o *objects.Object) bool {
		return slices.ContainsFunc(o.Get("rules").Items(), func(rule *doc.Node) bool {
			return rbac.Covers(rule.Get("apiGroups").Strs(), group) && rbac.Covers(rule.Get("resources").Strs(), resource)
		})
	})
}

// outOfScope finds a cluster-scoped resource that an account gets only through a RoleBinding.
func (c roleCheck) outOfScope(role *objects.Object, rule, at *doc.Node, resource apiResource) (reported bool) {
	verbs := rule.Get("verbs").Strs()
	// A RoleBinding can grant its own namespace, and the binding of a ClusterRole within it.
	if resource.Kind == "Namespace" && !slices.Contains(verbs, "list") || resource.Kind == "ClusterRole" && slices.Contains(verbs, "bind") {
		return false
	}
	resource.plural = at.Str()
	for _, g := range c.grantsByRole()[role] {
		need := permission{verbs: append(verbs, "get", "list"), resource: resource, name: "$any"}
		if g.binding.Kind() == "RoleBinding" && !c.mayHave(g.account(), need) {
			c.warn(role, at, fmt.Sprintf("The resource %s is cluster-scoped, and the %s grants only what is in its namespace", at.Str(), g.binding.Blame()),
				fmt.Sprintf("grant it to %s with a ClusterRole and a ClusterRoleBinding, or remove it", g.account()))
			return true
		}
	}
	return false
}
