package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A defaultUser is a workload or a custom resource whose pods run as the default account.
type defaultUser struct {
	*objects.Object
	at *doc.Node
}

// idleAccounts finds pods that run as the default account, while the one that was made and bound for them is used by nothing.
func idleAccounts(x *index, reported map[*workload]bool) {
	used := map[rbac.Account]bool{}
	for _, w := range x.allWorkloads() {
		used[w.account()] = true
	}
	users := sync.OnceValue(func() map[string][]defaultUser { return defaultUsers(x, reported) })
	byName := sync.OnceValue(func() map[rbac.Account]defaultUser {
		first := map[rbac.Account]defaultUser{}
		for namespace, all := range users() {
			for _, user := range slices.Backward(all) {
				first[rbac.Account{Namespace: namespace, Name: user.Name()}] = user
			}
		}
		return first
	})
	named := sync.OnceValue(func() map[string]bool { return namedAccounts(x) })
	for _, o := range x.ofKind("", "ServiceAccount") {
		account := rbac.Account{Namespace: o.Namespace(), Name: o.Name()}
		if used[account] || !x.isRendered(o) || !x.rbac().IsBound(account) || x.rbac().IsBound(rbac.Account{Namespace: o.Namespace(), Name: "default"}) {
			continue
		}
		user, found := byName()[rbac.Account{Namespace: o.Namespace(), Name: accountStem(o.Name())}]
		if candidates := users()[o.Namespace()]; !found && len(candidates) == 1 && x.hasOnlyAccount(o) {
			user = candidates[0]
		}
		if user.Object != nil && !named()[o.Name()] {
			x.report(user.Errorf(MissingPermission, user.at, "These pods run as the default account, which has no rights, and nothing uses the account %s, which does. "+
				"If those rights are meant for these pods, their requests would be Forbidden.", o.Name()).WithFixf("set serviceAccountName: %s", o.Name()).AsWarning())
		}
	}
}

// accountStem drops the ending that sets an account's name apart from its workload's.
func accountStem(name string) string {
	for _, ending := range []string{"-sa", "-serviceaccount", "-service-account", "-account"} {
		name = strings.TrimSuffix(name, ending)
	}
	return name
}

func (x *index) hasOnlyAccount(account *objects.Object) bool {
	return !slices.ContainsFunc(x.ofKind("", "ServiceAccount"), func(other *objects.Object) bool { return other != account && other.Namespace() == account.Namespace() })
}

// defaultUsers groups by namespace. It leaves out Helm's tests, and pods that are given no token.
func defaultUsers(x *index, reported map[*workload]bool) map[string][]defaultUser {
	users := map[string][]defaultUser{}
	for _, w := range x.workloads {
		isTest := strings.Contains(w.Get("metadata", "annotations", "helm.sh/hook").Str(), "test")
		if objects.ServiceAccount(w.pod) == "default" && !reported[w] && !isTest && !tokenWithheld(x, w) {
			users[w.Namespace()] = append(users[w.Namespace()], defaultUser{w.Object, cmp.Or(w.pod.Get("serviceAccountName"), w.pod)})
		}
	}
	for _, o := range x.objects {
		if at := o.Get("spec", "serviceAccountName"); at.Str() == "default" && !o.RunsPods() && len(o.OperatorPods()) == 0 {
			users[o.Namespace()] = append(users[o.Namespace()], defaultUser{o, at})
		}
	}
	return users
}

// namedAccounts returns the words of every field, variable and text that speaks of an account. A controller may be told of one in any of them.
func namedAccounts(x *index) map[string]bool {
	words := map[string]bool{}
	speaks := func(text string) bool { return containsAny(text, "ccount", "CCOUNT") }
	add := func(n *doc.Node) bool {
		for word := range strings.FieldsFuncSeq(n.Str(), func(r rune) bool { return r != '-' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			words[word] = true
		}
		return false
	}
	for _, o := range x.known {
		if o.GroupKind().Group == rbac.Group || o.Is("", "ServiceAccount") || o.Kind() == "CustomResourceDefinition" {
			continue
		}
		o.Root.Any(func(n *doc.Node) bool {
			// A flag and its value may be two items, and a variable's name and value are two fields.
			if speaks(n.Str()) || speaks(n.Get("name").Str()) || speaks(n.Get("kind").Str()) || slices.ContainsFunc(n.Items(), func(item *doc.Node) bool { return speaks(item.Str()) }) {
				n.Any(add)
			}
			for _, field := range n.Fields() {
				if speaks(field.Key) {
					field.Value.Any(add)
				}
			}
			return false
		})
	}
	return words
}
