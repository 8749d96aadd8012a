package transform

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
	"sluice.dev/sluice/internal/rbac"
)

// An accountMove hands the rights of the old workloads' accounts to the new one.
type accountMove struct {
	to rbac.Account
	// stays holds each old account's name, and whether something else still needs it.
	stays map[string]bool
}

func (h *highAvailability) moveAccounts(set *Set, sources []*objects.Object, result *objects.Object) error {
	move := accountMove{to: rbac.AccountOf(result), stays: map[string]bool{}}
	userOf := func(name string) *objects.Object {
		for _, o := range set.Objects {
			if o.Namespace() == move.to.Namespace && !slices.Contains(sources, o) && accountUsedBy(o) == name {
				return o
			}
		}
		return nil
	}
	account := &objects.Object{Root: h.object("v1", "ServiceAccount", h.Name, move.to.Namespace), Bundle: result.Bundle}
	var merged []*objects.Object
	if existing := set.withID(account.ID()); existing != nil {
		account.Root, merged = existing.Root, append(merged, existing)
	}
	for _, o := range sources {
		id := account.ID()
		id.Name = rbac.AccountOf(o).Name
		if _, seen := move.stays[id.Name]; seen || id.Name == h.Name {
			continue
		}
		if user := userOf(h.Name); user != nil {
			return h.refuse("choose another spec.name", "%s uses the account %s, and would gain the sidecars' rights.", user.ID(), move.to)
		}
		move.stays[id.Name] = id.Name == "default" || userOf(id.Name) != nil
		if old := set.withID(id); old != nil {
			merged = append(merged, old)
		} else if id.Name != "default" {
			set.Findings = append(set.Findings, findings.Configf(h.Pos, "%s is not among these objects, so it may have rights that %s does not inherit.", id, move.to).
				WithFix("list the function where the account and its bindings are").AsWarning())
		}
	}
	if len(move.stays) == 0 {
		return nil
	}
	if err := h.inherit(account, merged); err != nil {
		return err
	}
	set.drop(func(o *objects.Object) bool {
		stays, old := move.stays[o.Name()]
		return old && !stays && o.Is("", "ServiceAccount") && o.Namespace() == move.to.Namespace
	})
	for _, o := range set.Objects {
		move.follow(o)
	}
	set.put(account)
	return nil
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
		for _, field := range own.Fields() {
			if isKustomizeRecord(field.Key) && o.Name() != h.Name {
				own = own.Without(field.Key)
			}
		}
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
		o.Root = m.handOver(o.Root, "subjects", func(subject *doc.Node) (string, *doc.Node) {
			kind, name := subject.Get("kind").Str(), subject.Get("name")
			if kind == "User" {
				old, user := m.user(name)
				return old, subject.Set(user, "name")
			}
			if kind == "ServiceAccount" && m.covers(cmp.Or(subject.Get("namespace").Str(), o.Namespace())) {
				return name.Str(), setString(subject, m.to.Name, "name")
			}
			return "", nil
		})
	case o.Is("security.openshift.io", "SecurityContextConstraints"):
		o.Root = m.handOver(o.Root, "users", m.user)
	}
}

// covers reports whether the old accounts may be in namespace. Workloads that name none get theirs later.
func (m accountMove) covers(namespace string) bool {
	return m.to.Namespace == "" || m.to.Namespace == namespace
}

func (m accountMove) user(user *doc.Node) (account string, successor *doc.Node) {
	rest, isAccount := strings.CutPrefix(user.Str(), "system:serviceaccount:")
	namespace, name, _ := strings.Cut(rest, ":")
	if !isAccount || !m.covers(namespace) {
		return "", nil
	}
	return name, doc.String(rbac.Account{Namespace: namespace, Name: m.to.Name}.User()).At(user.Pos())
}

// handOver rewrites a list of grantees. read returns the account that an item names, and the item that would name the new one.
func (m accountMove) handOver(root *doc.Node, key string, read func(*doc.Node) (string, *doc.Node)) *doc.Node {
	var kept, successors []*doc.Node
	for _, item := range root.Get(key).Items() {
		name, successor := read(item)
		stays, old := m.stays[name]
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
func (h *highAvailability) grantLeases(set *Set, result *objects.Object) error {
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
			if existing := set.withID(made.ID()); existing == nil {
				set.put(made)
			} else if !existing.Root.Without("metadata").Equal(root.Without("metadata")) {
				return h.refuse("allow the account get, create and update on leases, or choose another spec.name",
					"The sidecars need rights to their leases, but the name %s is taken.", made.ID())
			}
		}
	}
	return nil
}
