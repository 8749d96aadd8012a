package diff

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// rights finds what a role or a binding grants that it did not.
func (s *sightings) rights(before, after *objects.Object) {
	if after.GroupKind().Group != rbac.Group {
		return
	}
	hadRule := map[string]bool{}
	for _, rule := range before.Get("rules").Items() {
		hadRule[rule.String()] = true
	}
	for i, rule := range after.Get("rules").Items() {
		if !hadRule[rule.String()] {
			s.rule(doc.Path{}.Key("rules").Item(after.Get("rules"), i), rule, before.Get("rules").Items())
		}
	}
	for selector := range after.Root.All("aggregationRule", "clusterRoleSelectors", doc.Each) {
		if !slices.ContainsFunc(before.Get("aggregationRule", "clusterRoleSelectors").Items(), selector.Equal) {
			s.add(RBAC, doc.Path{}.Key("aggregationRule"), "takes on the rules of the roles that match %s", selector)
		}
	}
	for _, label := range after.Get("metadata", "labels").Fields() {
		role, aggregates := strings.CutPrefix(label.Key, rbac.Group+"/aggregate-to-")
		if aggregates && label.Value.Text() == "true" && !label.Value.Equal(before.Get("metadata", "labels", label.Key)) {
			s.add(RBAC, doc.Path{}.Key("metadata", "labels", label.Key), "adds its rules to the role %s", role)
		}
	}
	role := after.Get("roleRef")
	hadSubject := map[string]bool{}
	for _, subject := range before.Get("subjects").Items() {
		hadSubject[subjectOf(after, subject)] = true
	}
	paths := itemPaths(doc.Path{}.Key("subjects"), after.Get("subjects"))
	for i, subject := range after.Get("subjects").Items() {
		at := doc.Path{}.Key("roleRef")
		if nameOf(role) == nameOf(before.Get("roleRef")) {
			if hadSubject[subjectOf(after, subject)] {
				continue
			}
			at = paths[i]
		}
		s.add(RBAC, at, "grants %s to %s", nameOf(role), nameOf(subject))
	}
}

// itemPaths is [doc.Path.Item] for every item of a list, without a search of the list for each.
func itemPaths(at doc.Path, list *doc.Node) []doc.Path {
	uses := map[string]int{}
	for _, item := range list.Items() {
		uses[item.Get("name").Str()]++
	}
	paths := make([]doc.Path, len(list.Items()))
	for i, item := range list.Items() {
		paths[i] = at.Index(i)
		if uses[item.Get("name").Str()] == 1 && item.Get("name").Str() != "" {
			paths[i] = at.Item(doc.List(item), 0)
		}
	}
	return paths
}

// subjectOf is nameOf, with the namespace that a RoleBinding gives a service account which states none.
func subjectOf(binding *objects.Object, subject *doc.Node) string {
	if subject.Get("kind").Str() == "ServiceAccount" && subject.Get("namespace").Str() == "" {
		subject = subject.SetString(binding.Namespace(), "namespace")
	}
	return nameOf(subject)
}

func nameOf(ref *doc.Node) string {
	return ref.Get("kind").Str() + " " + path.Join(ref.Get("namespace").Str(), ref.Get("name").Str())
}

// rule finds the verbs and resources of a rule that no old one covers. Resources that gain the same verbs are told together.
func (s *sightings) rule(at doc.Path, rule *doc.Node, old []*doc.Node) {
	var order []string
	targets := map[string][]string{}
	consider := func(target string, covers func(old *doc.Node) bool) {
		verbs := strings.Join(slices.DeleteFunc(rule.Get("verbs").Strs(), func(verb string) bool {
			return slices.ContainsFunc(old, func(o *doc.Node) bool { return rbac.Covers(o.Get("verbs").Strs(), verb) && covers(o) })
		}), ", ")
		if verbs != "" && targets[verbs] == nil {
			order = append(order, verbs)
		}
		targets[verbs] = append(targets[verbs], target)
	}
	names := rule.Get("resourceNames").Strs()
	for _, group := range rule.Get("apiGroups").Strs() {
		for _, resource := range rule.Get("resources").Strs() {
			consider(strings.TrimSuffix(resource+"."+group, "."), func(o *doc.Node) bool {
				oldNames := o.Get("resourceNames").Strs()
				hasNames := len(oldNames) == 0 || len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(oldNames, name) })
				return hasNames && rbac.Covers(o.Get("apiGroups").Strs(), group) && rbac.Covers(o.Get("resources").Strs(), resource)
			})
		}
	}
	for _, url := range rule.Get("nonResourceURLs").Strs() {
		consider(url, func(o *doc.Node) bool { return rbac.Covers(o.Get("nonResourceURLs").Strs(), url) })
	}
	named := ""
	if len(names) > 0 {
		named = " named " + strings.Join(names, ", ")
	}
	for _, verbs := range order {
		s.add(RBAC, at, "allows %s on %s%s", verbs, strings.Join(targets[verbs], ", "), named)
	}
}
