package functions

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/transform"
)

// An accountMove hands the rights of the old workloads' accounts to the new one.
type accountMove struct {
	to rbac.Account
	// stays holds every name of each old account, and whether something else still needs the account.
	stays map[rbac.Account]bool
}

func (h *highAvailability) moveAccounts(set *transform.Set, sources []*objects.Object, result *objects.Object) error {
	move := accountMove{to: rbac.AccountOf(result), stays: map[rbac.Account]bool{}}
	userOf := func(names ...rbac.Account) *objects.Object {
		for _, o := range set.Objects {
			used := rbac.Account{Namespace: o.Namespace(), Name: accountUsedBy(o)}
			if slices.Contains(names, used) && !slices.Contains(sources, o) {
				return o
			}
		}
		return nil
	}
	account := &objects.Object{Root: h.object("v1", "ServiceAccount", h.Name, move.to.Namespace), Bundle: result.Bundle}
	var merged []*objects.Object
	if existing := set.Find(account.ID()); existing != nil {
		account.Root = existing.Root
		merged = append(merged, existing)
	}
	for _, o := range sources {
		used := rbac.AccountOf(o)
		if _, seen := move.stays[used]; seen || used == move.to {
			continue
		}
		if user := userOf(move.to); user != nil {
			return h.refuse("choose another spec.name", "%s uses the account %s, and would gain the sidecars' rights.", user.ID(), move.to)
		}
		names := []rbac.Account{used}
		if old := referent(set.Objects, o, "ServiceAccount", used.Name); old != nil {
			merged = append(merged, old)
			names = append(names, accountNames(old)...)
		} else if used.Name != "default" {
			set.Findings = append(set.Findings, findings.Configf(h.Pos, "The account %s is not among these objects, so it may have rights that %s does not inherit.", used, move.to).
				WithFix("list the function where the account and its bindings are").AsWarning())
		}
		for _, name := range names {
			move.stays[name] = used.Name == "default" || userOf(names...) != nil
		}
	}
	if len(move.stays) == 0 {
		return nil
	}
	if err := h.inherit(account, merged); err != nil {
		return err
	}
	set.Drop(func(o *objects.Object) bool {
		return slices.Contains(merged, o) && o.Name() != h.Name && !move.stays[rbac.Account{Namespace: o.Namespace(), Name: o.Name()}]
	})
	for _, o := range set.Objects {
		move.follow(o)
	}
	set.Put(account)
	return nil
}

// accountNames returns what a reference to a ServiceAccount may say.
func accountNames(o *objects.Object) []rbac.Account {
	var names []rbac.Account
	for _, id := range append(slices.Clip(o.Former), o.ID()) {
		names = append(names, rbac.Account{Namespace: id.Namespace, Name: id.Name})
	}
	return names
}

// accountUsedBy names the account of a workload or a token Secret, or returns "".
func accountUsedBy(o *objects.Object) string {
	if o.PodSpec() != nil {
		return rbac.AccountOf(o).Name
	}
	return o.Get("metadata", "annotations", "kubernetes.io/service-account.name").Str()
}

// inherit gives account the others' pull secrets, and their annotations, which may hold a cloud identity.
func (h *highAvailability) inherit(account *objects.Object, from []*objects.Object) error {
	secrets, annotations := h.newMerge(""), h.newMerge("the annotation ")
	for _, o := range from {
		own := o.Get("metadata", "annotations")
		if err := cmp.Or(annotations.add(o, own), secrets.add(o, doc.Map(doc.F("imagePullSecrets", o.Get("imagePullSecrets"))))); err != nil {
			return err
		}
	}
	account.Root = account.Root.Set(annotations.result, "metadata", "annotations").Set(secrets.result.Get("imagePullSecrets"), "imagePullSecrets")
	if len(from) > 0 && from[0].Name() != h.Name {
		account.Root = account.Root.Set(sharedMetadata(from, "metadata", "labels"), "metadata", "labels")
	}
	return nil
}

func (m accountMove) follow(o *objects.Object) {
	switch {
	case o.Is(rbac.Group, "RoleBinding"), o.Is(rbac.Group, "ClusterRoleBinding"):
		o.Root = m.handOver(o.Root, "subjects", func(subject *doc.Node) (rbac.Account, *doc.Node) {
			switch name := subject.Get("name"); subject.Get("kind").Str() {
			case "User":
				old, user := m.user(name)
				return old, subject.Set(user, "name")
			case "ServiceAccount":
				old := rbac.Account{Namespace: cmp.Or(subject.Get("namespace").Str(), o.Namespace()), Name: name.Str()}
				if m.to.Namespace != "" {
					subject = subject.SetString(m.to.Namespace, "namespace")
				}
				return old, subject.SetString(m.to.Name, "name")
			}
			return rbac.Account{}, nil
		})
	case o.Is("security.openshift.io", "SecurityContextConstraints"):
		o.Root = m.handOver(o.Root, "users", m.user)
	}
}

func (m accountMove) user(user *doc.Node) (account rbac.Account, successor *doc.Node) {
	rest, isAccount := strings.CutPrefix(user.Str(), "system:serviceaccount:")
	if !isAccount {
		return account, nil
	}
	account.Namespace, account.Name, _ = strings.Cut(rest, ":")
	return account, doc.String(rbac.Account{Namespace: cmp.Or(m.to.Namespace, account.Namespace), Name: m.to.Name}.User()).At(user.Pos())
}

// handOver rewrites a list of grantees. read returns the account that an item names, and the item that would name the new one.
func (m accountMove) handOver(root *doc.Node, key string, read func(*doc.Node) (rbac.Account, *doc.Node)) *doc.Node {
	var kept, successors []*doc.Node
	for _, item := range root.Get(key).Items() {
		account, successor := read(item)
		if m.to.Namespace == "" {
			account.Namespace = "" // The workloads get theirs later, so any may be meant.
		}
		stays, old := m.stays[account]
		if stays || !old {
			kept = append(kept, item)
		}
		if old {
			successors = append(successors, successor)
		}
	}
	if len(successors) == 0 {
		return root
	}
	for _, successor := range successors {
		if !slices.ContainsFunc(kept, successor.Equal) {
			kept = append(kept, successor)
		}
	}
	return root.Set(doc.List(kept...).At(root.Get(key).Pos()), key)
}

// grantLeases adds a Role and its binding wherever a sidecar keeps a lease that its account is not sure to have rights to.
func (h *highAvailability) grantLeases(set *transform.Set, result *objects.Object) error {
	account, name, verbs := rbac.AccountOf(result), h.Name+"-leader-election", []string{"get", "create", "update"}
	const group = "coordination.k8s.io"
	rights := rbac.New(set.Objects)
	for _, container := range result.PodSpec().Get("containers").Items() {
		namespace := sidecarFlag(container, "leader-election-namespace")
		if namespace == "" || strings.Contains(namespace, "$(") { // A variable here holds the pod's own.
			namespace = account.Namespace
		}
		if sidecarRole(container) == "" || !slices.ContainsFunc(verbs, func(verb string) bool {
			return rights.Allows(account, rbac.Request{Verb: verb, Group: group, Resource: "leases", Namespace: namespace}) != rbac.Yes
		}) {
			continue
		}
		rule := doc.Map(doc.F("apiGroups", doc.Strings(group)), doc.F("resources", doc.Strings("leases")), doc.F("verbs", doc.Strings(verbs...)))
		subject := h.object("v1", "ServiceAccount", account.Name, account.Namespace).Get("metadata").Set(doc.String("ServiceAccount"), "kind")
		for _, root := range []*doc.Node{
			h.object(rbac.Group+"/v1", "Role", name, namespace).Set(doc.List(rule), "rules"),
			h.object(rbac.Group+"/v1", "RoleBinding", name, namespace).Set(doc.List(subject), "subjects").
				Set(doc.StringMap(map[string]string{"apiGroup": rbac.Group, "kind": "Role", "name": name}), "roleRef"),
		} {
			made := &objects.Object{Root: root.AllAt(h.Pos), Bundle: result.Bundle}
			if existing := set.Find(made.ID()); existing == nil {
				set.Put(made)
			} else if !existing.Root.Without("metadata").Equal(root.Without("metadata")) {
				return h.refuse("allow the account get, create and update on leases, or choose another spec.name",
					"The sidecars need rights to their leases, but the name %s is taken.", made.ID())
			}
		}
	}
	return nil
}
