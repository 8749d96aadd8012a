package admission

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// The labels by which a Namespace chooses the level that refuses pods, and the level that warns about them.
const (
	EnforceLabel = api.EnforceLevelLabel
	WarnLabel    = api.WarnLevelLabel
)

// A Level is a Pod Security level. A greater one admits more.
type Level uint8

// The levels.
const (
	Restricted Level = iota
	Baseline
	Privileged
)

// LevelNames returns the names of the levels, strictest first.
func LevelNames() []string { return []string{"restricted", "baseline", "privileged"} }

// ParseLevel reads a level's name.
func ParseLevel(name string) (level Level, ok bool) {
	if i := slices.Index(LevelNames(), name); i >= 0 {
		return Level(i), true
	}
	return Privileged, false
}

func (l Level) String() string { return LevelNames()[l] }

// exemptNamespaces are those that distributions leave out when they enforce a default level.
var exemptNamespaces = []string{"kube-system", "cis-operator-system", "compliance-operator-system", "tigera-operator"}

// unlabelledNamespaces take the cluster's default level unless they are rendered: no one else makes them, to label them.
var unlabelledNamespaces = []string{"", "default"}

// Enforced returns the level that a namespace enforces: its label's, or else the cluster's default.
func (m *Model) Enforced(namespace string) Level {
	labels := m.namespaceMetadata(namespace).Get("labels")
	if level, labelled := ParseLevel(labels.Get(EnforceLabel).Str()); labelled {
		return level
	}
	// OpenShift's label syncer opens a namespace as far as the SCCs of its accounts reach.
	synced := labels.Get("security.openshift.io/scc.podSecurityLabelSync").Str()
	if m.sccs != nil && (synced == "true" || synced == "" && !strings.HasPrefix(namespace, "openshift-")) {
		return Privileged
	}
	if slices.Contains(exemptNamespaces, namespace) {
		return Privileged
	}
	level, _ := ParseLevel(m.facts.PodSecurity)
	return level
}

func (m *Model) version(namespace string) api.Version {
	current := api.LatestVersion()
	if minor := m.facts.Minor(); minor > 0 {
		current = api.MajorMinorVersion(1, minor)
	}
	label := m.namespaceMetadata(namespace).Get("labels", api.EnforceVersionLabel).Str()
	if pinned, err := api.ParseVersion(label); err == nil && pinned.Older(current) {
		return pinned
	}
	return current
}

var evaluator = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic(err) // The library refuses its own checks, whatever the input.
	}
	return evaluator
})

// A typedPod is a pod as Pod Security sees it. It is nil for one that is malformed.
type typedPod struct {
	template corev1.PodTemplateSpec
	source   *doc.Node
	version  api.Version
}

// typed converts o's pod, with the defaults of the SCC that admitted it, if any.
func (m *Model) typed(o *objects.Object, admittedBy *scc) *typedPod {
	pod := &typedPod{source: o.PodSpec(), version: m.version(o.Namespace())}
	template := doc.Map(
		doc.F("metadata", doc.Map(doc.F("annotations", o.Template().Get("metadata", "annotations")))),
		doc.F("spec", objects.UpdateContainers(admittedBy.withDefaults(pod.source), judgedFields)),
	)
	if json.Unmarshal(template.AppendJSON(nil), &pod.template) != nil {
		return nil
	}
	for i := range pod.template.Spec.Volumes {
		if source := &pod.template.Spec.Volumes[i].VolumeSource; *source == (corev1.VolumeSource{}) {
			source.EmptyDir = &corev1.EmptyDirVolumeSource{} // As the API server defaults it.
		}
	}
	return pod
}

// judgedFields leaves out the bulk of a container, which Pod Security never reads and which is slow to convert.
func judgedFields(container *doc.Node) *doc.Node {
	return container.Without("args").Without("command").Without("env").Without("resources").Without("volumeMounts")
}

func (p *typedPod) refusals(level Level) Reasons {
	if p == nil {
		return nil
	}
	var reasons Reasons
	policy := api.LevelVersion{Level: api.Level(level.String()), Version: p.version}
	for _, result := range evaluator().EvaluatePod(policy, &p.template.ObjectMeta, &p.template.Spec) {
		if result.Allowed {
			continue
		}
		text := result.ForbiddenReason
		if result.ForbiddenDetail != "" {
			text += " (" + result.ForbiddenDetail + ")"
		}
		reasons = append(reasons, Reason{Text: text, At: blame(p.source, result)})
	}
	return reasons
}

// level returns the strictest level that admits p, and why the next stricter one does not.
func (p *typedPod) level() (Level, Reasons) {
	beyondRestricted := p.refusals(Restricted)
	if len(beyondRestricted) == 0 {
		return Restricted, nil
	}
	if beyondBaseline := p.refusals(Baseline); len(beyondBaseline) > 0 {
		return Privileged, beyondBaseline
	}
	return Baseline, beyondRestricted
}

// contextFields are the fields of a securityContext, as Pod Security's reasons mention them.
var contextFields = []string{
	"allowPrivilegeEscalation", "capabilities", "privileged", "procMount", "runAsNonRoot", "runAsUser",
	"seLinuxOptions", "seccompProfile", "sysctls",
}

// blame finds the node that a result speaks of. The library names containers and volumes only in its text.
func blame(pod *doc.Node, result policy.CheckResult) *doc.Node {
	reason := result.ForbiddenReason
	named := func(n *doc.Node) bool {
		return strings.Contains(result.ForbiddenDetail, strconv.Quote(n.Get("name").Str()))
	}
	if reason == "host namespaces" {
		field, _, _ := strings.Cut(result.ForbiddenDetail, "=")
		return cmp.Or(pod.Get(field), pod)
	}
	if volumes := pod.Get("volumes").Items(); strings.Contains(reason, "volume") {
		if i := slices.IndexFunc(volumes, named); i >= 0 {
			return cmp.Or(volumes[i].Get(volumeType(volumes[i])), volumes[i])
		}
	}
	owner := cmp.Or(objects.FindContainer(pod, named), pod)
	if reason == "hostPort" {
		return cmp.Or(owner.Get("ports"), owner)
	}
	for _, field := range contextFields {
		if n := owner.Get("securityContext", field); n != nil && strings.Contains(reason, field) {
			return n
		}
	}
	return cmp.Or(owner.Get("securityContext"), owner)
}

func (m *Model) checkPodSecurity(o *objects.Object, admittedBy *scc) (finding findings.Finding, refused bool) {
	enforced := m.Enforced(o.Namespace())
	if enforced == Privileged || admittedBy == nil && m.meets(o, enforced) {
		return finding, false
	}
	pod := m.typed(o, admittedBy)
	reasons := pod.refusals(enforced)
	if len(reasons) == 0 {
		return finding, false
	}
	needed, _ := pod.level()
	enforcer := "Namespace " + o.Namespace()
	if o.Namespace() == "" {
		enforcer = "The cluster"
	}
	finding = o.Errorf(findings.PodAdmission, reasons[0].At, "%s enforces the %s Pod Security level, so this pod would never be created: %s.",
		enforcer, enforced, reasons)
	label := fmt.Sprintf("change the pod, or label the Namespace %s=%s", EnforceLabel, needed)
	if m.namespaces[o.Namespace()] == nil && !slices.Contains(unlabelledNamespaces, o.Namespace()) {
		return doubt(finding, "That is the cluster's default; the Namespace is not rendered here, so its labels are out of sight.").WithFix(label), true
	}
	return finding.WithFix(label + asTheFunctionDoes(o, needed)), true
}

// A levelAt is a level as one version of Kubernetes defines it.
type levelAt struct {
	level   Level
	version api.Version
}

// meets reports whether o's pods meet a level as they are written. Environments share their templates, and so the answer.
func (m *Model) meets(o *objects.Object, level Level) bool {
	return doc.Derive(o.Template(), levelAt{level, m.version(o.Namespace())}, func() bool { return len(m.typed(o, nil).refusals(level)) == 0 })
}
