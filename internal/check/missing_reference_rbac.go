package check

import (
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// referenceAccounts says which accounts pods run as, and which ones bindings name.
type referenceAccounts struct {
	used, bound map[rbac.Account]bool
	// unbound holds, by namespace, the workloads whose account no binding names.
	unbound map[string][]*workload
}

func (r *referenceCheck) findAccounts() referenceAccounts {
	accounts := referenceAccounts{map[rbac.Account]bool{}, map[rbac.Account]bool{}, map[string][]*workload{}}
	for _, binding := range r.roleBindings() {
		for _, account := range r.accountsIn(binding) {
			accounts.bound[account] = true
		}
	}
	for _, w := range r.workloads {
		account := w.account()
		accounts.used[account] = true
		if !accounts.bound[account] && !w.pod.Get("automountServiceAccountToken").IsFalse() {
			accounts.unbound[account.Namespace] = append(accounts.unbound[account.Namespace], w)
		}
	}
	return accounts
}

// subject judges an account that a binding names. One that no rendered pod runs as is harmless in itself,
// and a fault when the pods that it was meant for are left with no rights.
func (r *referenceCheck) subject(ref reference) {
	binding := ref.from
	account := rbac.Account{Namespace: ref.to.Namespace, Name: ref.to.Name}
	// An account that pods use is reported, if it is missing, where they name it.
	if r.accounts.used[account] || account.Namespace == "" && binding.Kind() == "ClusterRoleBinding" || r.required(ref.to, "") {
		return
	}
	reachesPods := slices.ContainsFunc(r.accountsIn(binding), func(other rbac.Account) bool { return r.accounts.used[other] })
	held, exists := r.provide(ref.to)
	if exists && (reachesPods || held.rendered == nil && account.Name != "default") {
		return
	}
	meant := r.meantBy(binding, account, exists, reachesPods)
	switch {
	case meant != nil && r.isFirst(ref, ""):
		actual := meant.account()
		if _, found := r.provide(providedID("", "ServiceAccount", actual.Namespace, actual.Name)); !found {
			return // The workload's own finding covers it.
		}
		maker, _ := r.runtimeMaker(ref)
		state := "which nothing provides"
		fix := fmt.Sprintf("name the subject %s in namespace %s, or declare %s", actual.Name, actual.Namespace, declaration(ref.to))
		ref.doubtful = exists || maker != nil || meant.custom
		if exists {
			state = "which no rendered pod uses"
			fix = fmt.Sprintf("set serviceAccountName: %s on the %s, or bind %s instead", account.Name, meant.Kind(), actual.Name)
		}
		r.fail(ref, fmt.Sprintf("This binds the account %s, %s. The %s runs as %s, so its requests for these rights would be Forbidden.", account, state, meant.Blame(), actual), fix)
	case !exists && !reachesPods && len(r.runtime().workloads[account.Namespace]) > 0:
		// In a namespace where nothing is rendered, the account is somebody else's.
		// Beside subjects that are in use, it is a spare for a component that is left out.
		r.follow(ref)
	}
}

// meantBy returns the workload that a binding seems to have been written for, or nil.
func (r *referenceCheck) meantBy(binding *objects.Object, account rbac.Account, exists, reachesPods bool) *workload {
	if !exists {
		for _, w := range r.workloads {
			if objects.ServiceAccount(w.pod) == account.Name && !slices.Contains(r.accountsIn(binding), w.account()) {
				return w
			}
		}
	}
	unbound := r.accounts.unbound[account.Namespace]
	for _, w := range unbound {
		if name := w.Name(); name == account.Name || name == binding.Name() || !exists && nearName(account.Name, []string{objects.ServiceAccount(w.pod)}) != "" {
			return w
		}
	}
	if !reachesPods && len(unbound) == 1 && len(r.runtime().workloads[account.Namespace]) == 1 && len(r.runtime().operands[account.Namespace]) == 0 {
		return unbound[0]
	}
	return nil
}
