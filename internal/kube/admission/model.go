// Package admission predicts whether a cluster admits a pod, under Pod Security and under OpenShift's
// security context constraints (SCCs), and what is the least that would admit it.
package admission

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A Reason is one thing about a pod that admission refuses.
type Reason struct {
	// Text is a clause, such as `container "web" is privileged`.
	Text string
	// At is the node to blame, somewhere in the workload.
	At *doc.Node
	// unsure marks a refusal that depends on what the cluster allocates to the namespace.
	unsure bool
	// fixedID marks the refusal of a user or a group that admission would have assigned.
	fixedID bool
}

// Reasons are all that one policy refuses about a pod.
type Reasons []Reason

// String joins the first few reasons.
func (r Reasons) String() string {
	const most = 4
	var texts []string
	for _, reason := range r[:min(len(r), most)] {
		texts = append(texts, reason.Text)
	}
	if len(r) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(r)-most))
	}
	return strings.Join(texts, "; ")
}

// A Model is the admission of one cluster, once a set of objects is applied to it. It is safe for concurrent use.
type Model struct {
	facts      *cluster.Facts
	namespaces map[string]*objects.Object
	// sccs is in the order that admission tries them. It and access are nil on a cluster without SCCs.
	sccs   []*scc
	access *rbac.Index
}

// New returns the model of a cluster that holds all.
func New(facts *cluster.Facts, all []*objects.Object) *Model {
	m := &Model{facts: facts, namespaces: map[string]*objects.Object{}}
	for _, o := range all {
		if o.Is("", "Namespace") {
			m.namespaces[o.Name()] = o
		}
	}
	if facts.HasSCCs() {
		m.sccs = readSCCs(all, facts.Minor())
		m.access = rbac.New(all)
	}
	return m
}

// Namespace returns the Namespace of that name, or nil.
func (m *Model) Namespace(name string) *objects.Object { return m.namespaces[name] }

func (m *Model) namespaceMetadata(name string) *doc.Node {
	if namespace := m.namespaces[name]; namespace != nil {
		return namespace.Get("metadata")
	}
	return nil
}

// Check returns the finding for a workload whose pods would be refused. It is a warning where that
// depends on something out of sight. Any other object passes, and so does a pod too malformed to judge.
func (m *Model) Check(o *objects.Object) (finding findings.Finding, refused bool) {
	if !o.RunsPods() {
		return finding, false
	}
	chosen, admitted := m.chooseSCC(o)
	if admitted {
		finding, refused = m.checkPodSecurity(o, chosen)
	} else {
		finding, refused = m.refusedBySCCs(o)
	}
	if refused && !o.Meaning().CopiesTemplate {
		finding = doubt(finding, "The controller of this kind may change the pod first.")
	}
	return finding, refused
}

// CheckElsewhere returns the finding, in any other namespace, for a workload that passes only because SCCs
// skip the default one, which is what Helm writes when it is told of none.
func (m *Model) CheckElsewhere(o *objects.Object) (finding findings.Finding, refused bool) {
	if m.sccs == nil || o.Namespace() != "default" || !o.RunsPods() || m.firstSCC(o) != nil {
		return finding, false
	}
	finding, refused = m.refusedBySCCs(o)
	if refused {
		finding.Message = "SCCs skip namespace default, but any ordinary namespace would refuse this pod. " + finding.Message
	}
	return finding, refused
}

// asTheFunctionDoes ends a fix for an object of a project, where PodAdmission can make the grant.
func asTheFunctionDoes(o *objects.Object, level Level) string {
	if o.Bundle == "" {
		return ""
	}
	return fmt.Sprintf(", as PodAdmission does for %q: {allow: %q}", objects.ServiceAccount(o.PodSpec()), level)
}

func doubt(f findings.Finding, why string) findings.Finding {
	f.Message += " " + why
	return f.AsWarning()
}
