package check

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// LeaderElectionRBAC names this rule.
const LeaderElectionRBAC findings.Rule = "leader-election-rbac"

var leaderElectionRBACRule = Rule{
	ID: LeaderElectionRBAC, run: leaderElectionRBAC,
	Summary: "Leader election lacks its rights, or replicas lack leader election.",
}

var (
	// electingSidecars act on every volume of a driver, and elect a leader only when told to.
	electingSidecars = []string{
		"csi-attacher", "csi-provisioner", "csi-resizer", "csi-snapshotter", "snapshot-controller",
		"external-attacher", "external-provisioner", "external-resizer", "external-snapshotter",
	}
	// kubeSystemElectors keep their lock in kube-system, wherever they run.
	kubeSystemElectors = []string{"cloud-controller", "cloud-provider", "scheduler", "autoscaler", "vpa-", "cert-manager"}
)

// leaderElectionRBAC finds leader election without the rights to its lock, and replicas without leader election.
func leaderElectionRBAC(x *index) {
	rights := electionRights{x, sync.OnceValue(func() map[string][]string { return electionLockNames(x) })}
	scale := x.scaling()
	for _, w := range x.workloads {
		var withoutRights, withoutLeader bool
		for _, container := range w.pod.Get("containers").Items() {
			if !holdsOf(container, "may elect a leader", mayElect) {
				continue
			}
			e := readElection(w, container)
			if e.unknown {
				continue
			}
			if e.off == nil && cmp.Or(e.on, e.hint) != nil && !withoutRights {
				withoutRights = rights.check(w, container, e)
			}
			if replicas, _ := scale.least(w); e.on == nil && replicas > 1 && !withoutLeader {
				withoutLeader = electionMissing(x, w, container, e, replicas)
			}
		}
	}
}

// mayElect reports whether a container speaks of an election, or runs a sidecar that needs one.
func mayElect(container *doc.Node) bool {
	return saysAny(container, "elect", "Elect", "ELECT") || launches(container, electingSidecars...)
}

func electionMissing(x *index, w *workload, container *doc.Node, e election, replicas int64) (reported bool) {
	isSidecar := launches(container, electingSidecars...) &&
		(flagNamed(container, "csi-address").at != nil || launches(container, "csi-", "snapshot-controller"))
	if !isSidecar && e.off == nil || flagNamed(container, "node-deployment").at != nil {
		return false
	}
	finding := w.Errorf(LeaderElectionRBAC, cmp.Or(e.off, container.Get("args"), container),
		"Container %q runs in %d replicas without leader election, so each would act on the same objects and race the others.",
		container.Get("name").Str(), replicas)
	if isSidecar {
		x.reportAbout(w, finding.WithFix("give every sidecar --leader-election, or run one replica"))
	} else {
		x.report(finding.WithFix("turn leader election on, or run one replica").AsWarning())
	}
	return true
}

type electionRights struct {
	*index
	// lockNames holds, by resource, the names to which rendered roles limit a rule.
	lockNames func() map[string][]string
}

func electionLockNames(x *index) map[string][]string {
	names := map[string][]string{}
	for _, role := range slices.Concat(x.ofKind(rbac.Group, "Role"), x.ofKind(rbac.Group, "ClusterRole")) {
		for _, rule := range role.Get("rules").Items() {
			for _, resource := range rule.Get("resources").Strs() {
				names[resource] = append(names[resource], rule.Get("resourceNames").Strs()...)
			}
		}
	}
	return names
}

func (r electionRights) check(w *workload, container *doc.Node, e election) (reported bool) {
	account := w.account()
	namespace := cmp.Or(e.namespace, w.Namespace())
	for _, lock := range e.locks() {
		missing := r.missing(account, lock, namespace, e.name)
		if len(missing) == 0 || flagNamed(container, "kubeconfig").value != "" {
			continue
		}
		inKubeSystem := !e.namespaced && len(r.missing(account, lock, "kube-system", e.name)) == 0
		if inKubeSystem && launches(container, kubeSystemElectors...) {
			continue
		}
		verbs := strings.Join(missing, ", ")
		where := "its namespace"
		if namespace != "" {
			where = "namespace " + namespace
		}
		finding := w.Errorf(LeaderElectionRBAC, cmp.Or(e.on, e.hint),
			"Container %q elects a leader, but service account %s may not %s %s in %s. It would log %q and never keep the lead.",
			container.Get("name").Str(), account, verbs, lock.resource, where, lock.resource+strings.TrimSuffix("."+lock.group, ".")+" is forbidden").
			WithFixf("bind the account to a Role in %s that allows %s on %s in API group %q", where, verbs, lock.resource, lock.group)
		if slices.Contains(missing, "create") && len(r.lockNames()[lock.resource]) > 0 {
			finding.Fix += "; a rule with resourceNames never allows create"
		}
		if doubt := r.doubt(account, e, inKubeSystem); doubt != "" {
			finding.Message += " " + doubt
			finding = finding.AsWarning()
		}
		r.reportAbout(w, finding)
		return true
	}
	return false
}

func (r electionRights) doubt(account rbac.Account, e election, inKubeSystem bool) string {
	// A Namespace brings its default account with it.
	rendered := r.find("", "ServiceAccount", account.Namespace, account.Name) != nil ||
		account.Name == "default" && r.find("", "Namespace", "", account.Namespace) != nil
	switch {
	case !rendered:
		return "The account is not rendered here, so it may have rights that are out of sight."
	case e.on == nil:
		return "That holds if the program elects a leader by default."
	case inKubeSystem:
		return "That holds unless the program keeps its lock in kube-system."
	}
	return ""
}

// missing returns the verbs that an account is sure to lack on a lock. With no name, any that a role names will do.
func (r electionRights) missing(account rbac.Account, lock electionLock, namespace, name string) []string {
	return slices.DeleteFunc([]string{"get", "create", "update"}, func(verb string) bool {
		allows := func(name string) bool {
			request := rbac.Request{Verb: verb, Group: lock.group, Resource: lock.resource, Name: name, Namespace: namespace}
			return r.rbac().Allows(account, request) != rbac.No
		}
		switch {
		case allows(""):
			return true
		case verb == "create":
			return slices.ContainsFunc(r.ofKind(lock.group, lock.kind), func(o *objects.Object) bool {
				return o.Namespace() == namespace && (o.Name() == name || name == "" && lock.kind == "Lease")
			})
		default:
			// Programs add a prefix or a suffix to the name that they are given.
			return slices.ContainsFunc(r.lockNames()[lock.resource], func(listed string) bool { return strings.Contains(listed, name) && allows(listed) })
		}
	})
}
