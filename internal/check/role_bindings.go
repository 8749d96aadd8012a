package check

import (
	"slices"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// roleBindings returns the RoleBindings and then the ClusterRoleBindings.
func (x *index) roleBindings() []*objects.Object {
	return slices.Concat(x.ofKind(rbac.Group, "RoleBinding"), x.ofKind(rbac.Group, "ClusterRoleBinding"))
}

// roleOf returns the role that a binding names.
func (x *index) roleOf(binding *objects.Object) objects.ID {
	ref := binding.Get("roleRef")
	return providedID(rbac.Group, ref.Get("kind").Str(), binding.Namespace(), ref.Get("name").Str()).Scoped(x.kinds)
}

// accountsIn returns the accounts among a binding's subjects.
func (x *index) accountsIn(binding *objects.Object) (accounts []rbac.Account) {
	for _, ref := range x.referencesOf(binding) {
		if ref.To.Kind == "ServiceAccount" {
			accounts = append(accounts, rbac.Account{Namespace: ref.To.Namespace, Name: ref.To.Name})
		}
	}
	return accounts
}
