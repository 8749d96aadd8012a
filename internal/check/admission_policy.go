package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check/vap"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/redact"
)

// AdmissionPolicy names this rule.
const AdmissionPolicy findings.Rule = "admission-policy"

var admissionPolicyRule = Rule{
	ID: AdmissionPolicy, run: admissionPolicy,
	Summary: "A ValidatingAdmissionPolicy, the cluster's or your own, refuses an object or its pods.",
}

// admissionPolicy puts each request that applying the objects leads to before each bound policy.
func admissionPolicy(x *index) {
	bindings := boundPolicies(x)
	if len(bindings) == 0 {
		return
	}
	c := &policyCheck{index: x, server: newServerView(x), said: map[policySaid]bool{}, refused: map[policyRefusal]*policyRequest{}}
	for _, r := range c.server.requests() {
		for _, b := range bindings {
			c.judge(b, r)
		}
	}
}

type policyCheck struct {
	*index
	server *serverView
	said   map[policySaid]bool
	// refused holds the request of an object that a policy has given an error for.
	refused map[policyRefusal]*policyRequest
}

// policySaid keeps to one finding what several bindings, or both a workload and its pods, would repeat.
// Its object is nil for what is said once of a whole policy.
type policySaid struct {
	policy, about *objects.Object
	what          string
}

type policyRefusal struct{ policy, about *objects.Object }

func (c *policyCheck) isFirst(b *policyBinding, about *objects.Object, what string) bool {
	said := policySaid{b.policy.Object, about, what}
	first := !c.said[said]
	c.said[said] = true
	return first
}

func (c *policyCheck) judge(b *policyBinding, r *policyRequest) {
	// A team's rule for new objects holds whether or not there is a baseline to say that one is not new.
	if b.policy.team != nil && r.Operation == vap.Update && !b.covers(r) {
		r = r.asCreation()
	}
	if earlier := c.refused[policyRefusal{b.policy.Object, r.about.Resource()}]; !b.covers(r) || earlier != nil && earlier.made != r.made {
		return
	}
	request := c.server.request(r, b.policy.team != nil)
	selected, sure := b.selects(request)
	if !selected {
		return
	}
	params, found := c.paramsOf(b, request)
	if !found {
		c.missingParams(b, r)
	}
	for _, param := range params {
		denials, err := b.policy.judge().Denials(request, c.server.param(param))
		if errors.Is(err, vap.ErrTooCostly) && c.isFirst(b, nil, "cost") {
			c.report(r.about.Errorf(AdmissionPolicy, r.source, "The policy %s costs too much to evaluate, so it has not judged this object or any after it.", b.policy.Name()).
				WithFix("simplify the policy's expressions: nested loops over lists cost the most").AsWarningIf(b.policy.team == nil))
		}
		for _, denial := range denials {
			denial.Guessed = denial.Guessed || !sure
			c.deny(b, r, denial, param)
		}
	}
}

func (c *policyCheck) deny(b *policyBinding, r *policyRequest, denial vap.Denial, param *objects.Object) {
	if !c.isFirst(b, r.about, fmt.Sprint(denial.Validation)) {
		return
	}
	verdict := "would refuse"
	switch {
	case !b.denies:
		verdict = "warns about"
	case b.policy.team != nil:
		verdict = "refuses"
	}
	doubt := c.doubtAbout(b, r, denial)
	message := fmt.Sprintf("The policy %s %s %s: %s. %s", b.policy.Name(), verdict, r.subject(), reasonOf(denial, r.about, param), doubt)
	finding := r.about.Errorf(AdmissionPolicy, nearestNode(r.source, denial.Field), "%s", strings.TrimSpace(message)).
		WithFix(policyFix(denial, r)).AsWarningIf(!b.denies || doubt != "")
	if finding.Severity == findings.Error {
		c.refused[policyRefusal{b.policy.Object, r.about.Resource()}] = r
	}
	c.report(finding)
}

// doubtAbout returns a sentence that says why a denial may not happen, or "".
func (c *policyCheck) doubtAbout(b *policyBinding, r *policyRequest, denial vap.Denial) string {
	switch {
	case denial.Guessed:
		return "That depends on what Sluice cannot see, such as who applies it, its namespace's labels or its defaults."
	case r.made != "" && !r.about.GroupKind().IsBuiltin():
		return "The controller of this kind may change the pod first."
	case b.policy.team != nil:
		return ""
	case r.Operation == vap.Create && r.about.Is(crdGroup, "CustomResourceDefinition") && c.isRendered(b.Object):
		return "CRDs are applied before the policy, so that matters only from the second sync."
	case r.Operation == vap.Delete:
		return "That matters only if the agent prunes it."
	case r.made != "" && (r.about.Get("spec", "replicas").IntOr(1) == 0 || r.about.Get("spec", "suspend").IsTrue()):
		return "It makes none for now."
	}
	if mutator := c.server.mutatorOf(r); mutator != nil {
		return fmt.Sprintf("The %s may change it first.", mutator.Blame())
	}
	return ""
}

// reasonOf gives the policy's own words. Those that it computes can hold a Secret's value in any form, so with a Secret in reach they are left out.
func reasonOf(denial vap.Denial, about, param *objects.Object) string {
	read := []*objects.Object{about}
	if param != nil {
		read = append(read, param)
	}
	quotable := !slices.ContainsFunc(read, func(o *objects.Object) bool { return o.Is("", "Secret") })
	reason := cmp.Or(denial.Message, "it fails a validation")
	switch {
	case denial.Failure != "" && quotable:
		reason = "an expression cannot be evaluated (" + redact.Foreign(read...).Message(denial.Failure) + "), which counts as a denial"
	case denial.Failure != "":
		reason = "an expression cannot be evaluated, which counts as a denial"
	case denial.Computed != "" && quotable:
		reason = redact.Foreign(read...).Message(denial.Computed)
	}
	return strings.TrimSuffix(oneLine(reason), ".")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func policyFix(denial vap.Denial, r *policyRequest) string {
	const longestQuoted = 160
	expression := oneLine(denial.Expression)
	switch {
	case r.Operation == vap.Delete:
		return "keep the object, or first release the change that lets the policy allow its deletion"
	case denial.Validation == vap.InConditions:
		return "set the field that the policy's matchConditions read, or guard it there with has()"
	case denial.Failure != "":
		return fmt.Sprintf("set the field that the policy's validations[%d] reads, or guard it there with has()", denial.Validation)
	case len(expression) > longestQuoted:
		return fmt.Sprintf("change it to meet the policy's validations[%d]", denial.Validation)
	}
	return "change it so that `" + expression + "` holds"
}

// nearestNode follows a path as far as it leads.
func nearestNode(n *doc.Node, path doc.Path) *doc.Node {
	for i := range path {
		next, _ := n.Lookup(path[i : i+1])
		if next == nil {
			break
		}
		n = next
	}
	return n
}
