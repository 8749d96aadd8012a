package values

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/rbac"
)

func (v *validator) role(root *doc.Node) {
	for _, rule := range root.Get("rules").Items() {
		v.required(rule, "verbs")
		switch urls := rule.Get("nonResourceURLs"); {
		case blank(urls) && blank(rule.Get("apiGroups")):
			v.refuseField(rule, "apiGroups", "The rule names no API group", `set `+"`apiGroups`"+`; the core group is written [""]`)
		case blank(urls):
			v.required(rule, "resources")
		case v.object.Kind() == "Role":
			v.refuse(urls, "A Role cannot grant `nonResourceURLs`, which are in no namespace", "move the rule to a ClusterRole")
		case !blank(rule.Get("apiGroups")) || !blank(rule.Get("resources")) || !blank(rule.Get("resourceNames")):
			v.refuse(urls, "One rule cannot cover both resources and `nonResourceURLs`", "split it in two")
		}
	}
	v.required(root.Get("aggregationRule"), "clusterRoleSelectors")
	for _, selector := range root.Get("aggregationRule", "clusterRoleSelectors").Items() {
		v.selector(selector)
	}
}

func (v *validator) roleBinding(root *doc.Node) {
	clusterWide := v.object.Kind() == "ClusterRoleBinding"
	role := root.Get("roleRef")
	v.required(role, "kind")
	v.requiredText(role, "name", pathSegment)
	v.oneOf(role.Get("apiGroup"), rbac.Group)
	if kind := role.Get("kind"); clusterWide && kind.Str() == "Role" {
		v.refuse(kind, "A ClusterRoleBinding cannot bind a Role", "bind a ClusterRole, or use a RoleBinding")
	} else {
		v.oneOf(kind, "Role", "ClusterRole")
	}
	for _, subject := range root.Get("subjects").Items() {
		v.required(subject, "kind", "name")
		switch kind := subject.Get("kind"); {
		case !v.oneOf(kind, "ServiceAccount", "User", "Group"):
		case kind.Str() == "ServiceAccount":
			v.text(subject.Get("name"), dnsSubdomain)
			v.forbidden(subject.Get("apiGroup"), "for a ServiceAccount")
			if clusterWide {
				v.required(subject, "namespace")
			}
		default:
			v.oneOf(subject.Get("apiGroup"), rbac.Group)
		}
	}
}
