package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A grant is a rendered role as one binding gives it to the account of a rendered workload.
type grant struct {
	role, binding *objects.Object
	to            *workload
}

func (g grant) account() rbac.Account { return g.to.account() }

// grantsOf returns one grant for each account of each binding.
func grantsOf(x *index) (grants []grant) {
	users := make(map[rbac.Account]*workload, len(x.workloads))
	for _, w := range slices.Backward(x.workloads) {
		users[w.account()] = w
	}
	for _, binding := range x.roleBindings() {
		role := x.byID[x.roleOf(binding)]
		for _, subject := range binding.Get("subjects").Items() {
			w := users[rbac.Account{Namespace: cmp.Or(subject.Get("namespace").Str(), binding.Namespace()), Name: subject.Get("name").Str()}]
			if role != nil && w != nil && subject.Get("kind").Str() == "ServiceAccount" {
				grants = append(grants, grant{role, binding, w})
			}
		}
	}
	return grants
}

// unusedGrants finds a controller with no token: an account that may watch across the cluster, and none of whose pods can log in.
func unusedGrants(x *index, reported map[*workload]bool) {
	if !slices.ContainsFunc(x.workloads, func(w *workload) bool { return tokenWithheld(x, w) }) {
		return
	}
	settled := map[rbac.Account]bool{}
	for _, w := range x.workloads {
		if reported[w] || !tokenWithheld(x, w) {
			settled[w.account()] = true
		}
	}
	for _, g := range x.grants() {
		watches := slices.ContainsFunc(g.role.Get("rules").Items(), func(rule *doc.Node) bool { return rbac.Covers(rule.Get("verbs").Strs(), "watch") })
		if !settled[g.account()] && watches && g.binding.Kind() == "ClusterRoleBinding" {
			settled[g.account()] = true
			x.report(g.to.Errorf(MissingPermission, cmp.Or(g.to.pod.Get("automountServiceAccountToken"), g.to.pod),
				"The %s gives this pod's account rights, but automountServiceAccountToken is false, so the pod would have no token to use them with.", g.binding.Blame()).
				WithFix(mountToken + ", or remove the binding").AsWarning())
		}
	}
}

// unwatchedKinds finds a controller's role that covers part of an API group, and not a rendered kind of it.
// A well-known group's own controller is usually out of sight, so it counts only if its CRD is rendered.
func unwatchedKinds(x *index) {
	seen := map[objects.GroupKind]bool{}
	for _, o := range x.objects {
		kind := o.GroupKind()
		if seen[kind] || !strings.Contains(kind.Group, ".") || kinds.IsKubernetesGroup(kind.Group) {
			continue
		}
		seen[kind] = true
		crd := x.crds[kind]
		if crd == nil && (kinds.AddOn(kind.Group) != "" || !x.kinds.HasOperator(kind) || strings.HasSuffix(kind.Group, ".openshift.io")) || crd != nil && !x.isRendered(crd) {
			continue
		}
		unwatchedKind(x, o, crd)
	}
}

func unwatchedKind(x *index, o, crd *objects.Object) {
	group := o.GroupKind().Group
	plural := x.pluralOf(o.GroupKind())
	whoMay := func(resource string, verbs ...string) map[rbac.Account]bool {
		need := permission{verbs: verbs, resource: apiResource{GroupKind: o.GroupKind(), plural: resource}, name: o.Name(), anywhere: true}
		accounts := map[rbac.Account]bool{}
		for _, w := range x.allWorkloads() {
			if account := w.account(); x.mayHave(account, need) {
				accounts[account] = true
			}
		}
		return accounts
	}
	for _, g := range x.grants() {
		for _, rule := range g.role.Get("rules").Items() {
			resources := rule.Get("resources")
			if !slices.Contains(rule.Get("apiGroups").Strs(), group) || !rbac.Covers(rule.Get("verbs").Strs(), "watch") {
				continue
			}
			// Without the CRD, the plural is a guess.
			guessed := crd == nil && saysAny(g.role.Get("rules"), strings.TrimSuffix(strings.ToLower(o.Kind()), "y")) && !resources.Holds(strings.ToLower(o.Kind()))
			if !guessed && len(whoMay(plural, "get", "list")) == 0 {
				x.report(g.role.Errorf(MissingPermission, resources, "The %s watches the API group %s through this rule, but no account in sight may read %s, so the %s would never be reconciled.", g.to.Blame(), group, plural, o.Blame()).
					WithFixf("add %s to the resources", plural).AsWarning())
				return
			}
			writes := rbac.Covers(rule.Get("verbs").Strs(), "update") && resources.Holds(plural)
			// Some well-known operators write a status only behind a feature gate. Of two that watch a kind, this one may only make the objects.
			if writes && hasStatus(crd) && kinds.AddOn(group) == "" && len(whoMay(plural+"/status", "update", "patch")) == 0 && len(whoMay(plural, "watch")) == 1 {
				x.report(g.role.Errorf(MissingPermission, resources, "The status of %s is a subresource that no account in sight may write, so the %s would never report on the %s.", plural, g.to.Blame(), o.Blame()).
					WithFixf("allow update and patch on %s/status", plural).AsWarning())
				return
			}
		}
	}
}

func hasStatus(crd *objects.Object) bool {
	return crd != nil && slices.ContainsFunc(crd.Get("spec", "versions").Items(), func(version *doc.Node) bool { return version.Get("subresources", "status").IsSet() })
}

// undiscoverableTargets finds a monitor that sends a Prometheus to look for pods where it may not.
func undiscoverableTargets(x *index, monitor *objects.Object) {
	for _, entry := range monitor.Meaning().SelectedBy {
		for _, server := range x.byKind[entry.Kind] {
			account := rbac.Account{Namespace: server.Namespace(), Name: objects.ServiceAccount(server.Get("spec"))}
			// Of the cluster's own Prometheus, only some bindings may be in sight.
			if _, picked := x.picks(entry, server, monitor); !picked || !x.isRendered(server) {
				continue
			}
			if namespace, found := unlistableNamespace(x, account, monitor); found && x.knowsRightsOf(account) {
				x.report(monitor.Errorf(MissingPermission, monitor.Get("spec"), "The %s runs as %s, which may not list pods in %s, so it would find no target for this monitor.", server.Blame(), account, namespace).
					WithFixf("let the account get, list and watch pods, services and endpoints in %s", namespace).AsWarning())
				return
			}
		}
	}
}

// unlistableNamespace words the first place where a monitor looks and an account may not list pods.
func unlistableNamespace(x *index, account rbac.Account, monitor *objects.Object) (where string, found bool) {
	mayList := func(namespace string) bool {
		return x.rbac().Allows(account, rbac.Request{Verb: "list", Resource: "pods", Namespace: namespace}) != rbac.No
	}
	for _, chosen := range selectionsOf(monitor) {
		if chosen.EveryNamespace && !mayList("") {
			return "all namespaces", true
		}
		for _, namespace := range chosen.namespaces {
			if !mayList(namespace) {
				return "namespace " + namespace, true
			}
		}
	}
	return "", false
}
