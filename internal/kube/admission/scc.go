package admission

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

const (
	sccGroup = "security.openshift.io"
	sccKind  = "SecurityContextConstraints"

	runAsAny         = "RunAsAny"
	mustRunAs        = "MustRunAs"
	mustRunAsRange   = "MustRunAsRange"
	mustRunAsNonRoot = "MustRunAsNonRoot"
)

// An scc is a SecurityContextConstraints document, rendered or default.
type scc struct {
	name string
	*doc.Node
}

func (s *scc) strategy(field string) string { return s.Get(field, "type").Str() }

func (s *scc) lists(field, value string) bool { return rbac.Covers(s.Get(field).Strs(), value) }

// breadth ranks SCCs as admission does among those of one priority: by the widest thing that each allows.
func (s *scc) breadth() int {
	breadth := 0
	for _, allows := range []bool{
		s.Get("allowPrivilegedContainer").IsTrue(),
		s.Get("allowHostPorts").IsTrue(),
		s.Get("allowHostNetwork").IsTrue(),
		s.Get("allowHostDirVolumePlugin").IsTrue(),
		s.strategy("runAsUser") == runAsAny,
		s.strategy("seLinuxContext") == runAsAny,
		s.strategy("runAsUser") == mustRunAsNonRoot,
		!s.lists("requiredDropCapabilities", "ALL"),
	} {
		breadth *= 2
		if allows {
			breadth++
		}
	}
	return breadth
}

// readSCCs returns the rendered SCCs and the defaults that they do not replace, in the order that admission tries them.
func readSCCs(all []*objects.Object, minor int) []*scc {
	var sccs []*scc
	for _, o := range all {
		if o.Is(sccGroup, sccKind) {
			sccs = append(sccs, &scc{o.Name(), o.Root})
		}
	}
	for _, preset := range sccsOfRelease(minor) {
		if findSCC(sccs, preset.name) == nil {
			sccs = append(sccs, preset)
		}
	}
	slices.SortStableFunc(sccs, func(a, b *scc) int {
		return cmp.Or(cmp.Compare(b.Get("priority").IntOr(0), a.Get("priority").IntOr(0)),
			cmp.Compare(a.breadth(), b.breadth()), cmp.Compare(a.name, b.name))
	})
	return sccs
}

func findSCC(sccs []*scc, name string) *scc {
	if i := slices.IndexFunc(sccs, func(s *scc) bool { return s.name == name }); i >= 0 {
		return sccs[i]
	}
	return nil
}

// runLevelNamespaces start before SCC admission does, so it passes over them.
var runLevelNamespaces = []string{"default", "kube-public", "kube-system", "openshift", "openshift-infra", "openshift-node"}

func (m *Model) sccsApply(namespace string) bool {
	runLevel := m.namespaceMetadata(namespace).Get("labels", "openshift.io/run-level").Str()
	return m.sccs != nil && runLevel != "0" && runLevel != "1" && !slices.Contains(runLevelNamespaces, namespace)
}

func (m *Model) mayUse(account rbac.Account, s *scc) rbac.Answer {
	groups := s.Get("groups").Strs()
	if s.name == everyonesSCC || s.name == userNamespaceSCC || slices.Contains(s.Get("users").Strs(), account.User()) ||
		slices.ContainsFunc(account.Groups(), func(group string) bool { return slices.Contains(groups, group) }) {
		return rbac.Yes
	}
	return m.access.Allows(account, rbac.UseSCC(s.name, account.Namespace))
}

// chooseSCC returns the SCC that would admit o's pods. It is nil, with admitted true, where SCCs do not apply.
func (m *Model) chooseSCC(o *objects.Object) (chosen *scc, admitted bool) {
	if !m.sccsApply(o.Namespace()) {
		return nil, true
	}
	chosen = m.firstSCC(o)
	return chosen, chosen != nil
}

// firstSCC returns the first SCC open to o's account that admits its pods, or nil.
func (m *Model) firstSCC(o *objects.Object) *scc {
	account := rbac.AccountOf(o)
	pinned := requiredSCC(o)
	for _, s := range m.sccs {
		if (pinned == "" || pinned == s.name) && m.mayUse(account, s) == rbac.Yes && len(m.refusals(s, o)) == 0 {
			return s
		}
	}
	return nil
}

func requiredSCCNode(o *objects.Object) *doc.Node {
	return o.Template().Get("metadata", "annotations", "openshift.io/required-scc")
}

// requiredSCC names the only SCC that a pod lets admission try, or is "".
func requiredSCC(o *objects.Object) string { return requiredSCCNode(o).Str() }

// refusedBySCCs words the finding for a pod that no SCC known to be open to its account admits.
func (m *Model) refusedBySCCs(o *objects.Object) (finding findings.Finding, refused bool) {
	if m.typed(o, nil) == nil {
		return finding, false
	}
	account := rbac.AccountOf(o)
	pinned := requiredSCC(o)
	var closest, unseen string
	var reasons Reasons
	for _, s := range m.sccs {
		answer := m.mayUse(account, s)
		// A pod that asks for no user namespace is best explained by the older SCC.
		unsought := s.name == userNamespaceSCC && pinned == "" && !o.PodSpec().Get("hostUsers").IsFalse()
		if answer == rbac.No || pinned != "" && pinned != s.name || unsought {
			continue
		}
		refusals := m.refusals(s, o)
		switch {
		case slices.ContainsFunc(refusals, func(r Reason) bool { return !r.unsure }):
		case answer == rbac.Unknown:
			unseen = cmp.Or(unseen, "The account is also bound to a role that is not rendered here, which may grant more.")
		default:
			unseen = "That depends on what the cluster allocates to the namespace."
		}
		if answer == rbac.Yes && (closest == "" || len(refusals) < len(reasons)) {
			closest = s.name
			reasons = refusals
		}
	}
	if closest == "" {
		finding = o.Errorf(findings.PodAdmission, requiredSCCNode(o),
			"This pod requires SCC %s, which nothing rendered here grants to service account %s, so it would be refused.", pinned, account)
	} else {
		finding = o.Errorf(findings.PodAdmission, reasons[0].At,
			"No SCC open to service account %s admits this pod, so it would never be created "+
				`("unable to validate against any security context constraint"). Under %s, %s.`, account, closest, reasons)
	}
	switch {
	case unseen != "":
		finding = doubt(finding, unseen)
	case m.bindsUnseenSCC(account, pinned):
		finding = doubt(finding, "An SCC that the cluster already has may admit it.")
	case o.Is("", "Pod"):
		finding = doubt(finding, "Whoever applies a bare Pod lends it their own SCCs.")
	}
	fix := m.sccFix(o)
	if len(reasons) > 0 && !slices.ContainsFunc(reasons, func(r Reason) bool { return !r.fixedID }) {
		fix = strings.Replace(fix, "change the pod", "leave the ids unset for OpenShift to assign", 1)
	}
	return finding.WithFix(fix), true
}

// bindsUnseenSCC reports whether the account may use an SCC whose rules are not in sight.
func (m *Model) bindsUnseenSCC(account rbac.Account, pinned string) bool {
	names := slices.Clone(versionedSCCs)
	for _, kind := range []string{sccKind, sccKind + "." + sccGroup} {
		for name := range m.facts.Existing[kind] {
			names = append(names, name)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return (pinned == "" || pinned == name) && findSCC(m.sccs, name) == nil &&
			m.access.Allows(account, rbac.UseSCC(name, account.Namespace)) != rbac.No
	})
}

func (m *Model) sccFix(o *objects.Object) string {
	need := m.need(o, false, true)
	grant := "render an SCC that allows this"
	if need.SCC != "" {
		grant = "bind the account to ClusterRole " + rbac.SCCRolePrefix + need.SCC
	} else if !need.Tailored {
		return "change the pod, or grant the account an SCC that allows this"
	}
	return "change the pod, or " + grant + asTheFunctionDoes(o, need.Level)
}
