package values

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// A pod is what a container's checks need to know of its surroundings.
type pod struct {
	spec *doc.Node
	// claims are a StatefulSet's claim templates.
	claims *doc.Node
}

var (
	searchDomain = &format{"a search domain", dnsSubdomain.rule, 254, isHostName}
	// relaxedSearchDomain also takes underscores, and a lone dot.
	relaxedSearchDomain = &format{"a search domain", dnsSubdomain.rule, 254, func(s string) bool {
		for label := range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
			if !isWord(strings.TrimPrefix(label, "_"), isLowerOrDigit, "-_") {
				return s == "."
			}
		}
		return true
	}}
)

func (v *validator) podSpec(spec, claims *doc.Node) {
	if spec.Kind() != doc.MapKind {
		return
	}
	p := pod{spec, claims}
	v.required(spec, "containers")
	v.forbidden(spec.Get("ephemeralContainers"), "in a manifest, only by `kubectl debug`")
	v.volumes(p)
	v.containers(p)
	v.podSecurity(spec)
	v.scheduling(spec)
	v.podDNS(spec)
	v.podResources(spec)
	v.oneOf(spec.Get("restartPolicy"), "Always", "OnFailure", "Never")
	v.between(spec.Get("activeDeadlineSeconds"), 1, math.MaxInt32)
	if account := spec.Get("serviceAccountName"); blank(account) {
		v.optionalText(spec.Get("serviceAccount"), dnsSubdomain)
	} else {
		v.text(account, dnsSubdomain)
	}
	v.text(spec.Get("runtimeClassName"), dnsSubdomain)
	for _, gate := range spec.Get("readinessGates").Items() {
		v.requiredText(gate, "conditionType", qualifiedName)
	}
}

func (v *validator) podDNS(spec *doc.Node) {
	if v.object.Kind() != "StatefulSet" { // Its controller overwrites both.
		v.optionalText(spec.Get("hostname"), dnsLabel)
		v.optionalText(spec.Get("subdomain"), dnsLabel)
	}
	for _, alias := range spec.Get("hostAliases").Items() {
		v.requiredText(alias, "ip", ipAddress)
		v.eachText(alias.Get("hostnames"), dnsSubdomain)
	}
	policy := spec.Get("dnsPolicy")
	config := spec.Get("dnsConfig")
	v.oneOf(policy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	if policy.Str() == "None" && blank(config.Get("nameservers")) {
		v.refuse(policy, "`dnsPolicy` is None, but `dnsConfig` has no name server", "set `dnsConfig.nameservers`, or remove `dnsPolicy`")
	}
	if !config.IsSet() {
		return
	}
	v.atMostItems(config.Get("nameservers"), 3)
	v.eachText(config.Get("nameservers"), ipAddress)
	searches := config.Get("searches")
	domain := searchDomain
	if v.minor >= 33 {
		domain = relaxedSearchDomain
	}
	v.eachText(searches, domain)
	v.atMostItems(searches, 32)
	if length := len(strings.Join(searches.Strs(), " ")); length > 2048 {
		v.refuse(searches, fmt.Sprintf("The search domains come to %d characters, but may have 2048", length), "remove some")
	}
	for _, option := range config.Get("options").Items() {
		v.required(option, "name")
	}
}

// podAnnotations checks the annotations that the server reads, on a pod or its template.
func (v *validator) podAnnotations(template *doc.Node) {
	for _, annotation := range template.Get("metadata", "annotations").Fields() {
		n := annotation.Value
		value := n.Str()
		switch prefix, name, _ := strings.Cut(annotation.Key, "/"); {
		case n.Kind() != doc.StringKind:
		case annotation.Key == "controller.kubernetes.io/pod-deletion-cost":
			if _, err := strconv.ParseInt(value, 10, 32); err != nil || value[0] == '+' || value[0] == '0' && value != "0" {
				v.refuse(n, "The deletion cost "+quote(value)+" is not a plain 32-bit integer", `write a number such as "100"`)
			}
		case prefix == "container.apparmor.security.beta.kubernetes.io":
			if names := containerNames(template.Get("spec")); !slices.Contains(names, name) {
				v.refuse(n, "This AppArmor annotation is for the container "+quote(name)+", which the pod does not have", text.Fix(name, names))
			}
			if !strings.HasPrefix(value, "localhost/") {
				v.oneOf(n, "runtime/default", "unconfined", "localhost/PROFILE")
			}
			v.sameProfile(n, template.Get("spec", "containers").Find("name", name).Get("securityContext", "appArmorProfile"))
		case annotation.Key == "seccomp.security.alpha.kubernetes.io/pod", prefix == "container.seccomp.security.alpha.kubernetes.io":
			if profile, local := strings.CutPrefix(value, "localhost/"); !local || !relativePath.allows(profile) {
				v.strictlyOneOf(n, "runtime/default", "docker/default", "unconfined", "localhost/PROFILE")
			}
			owner := template.Get("spec")
			if strings.HasPrefix(prefix, "container.") {
				owner = owner.Get("containers").Find("name", name)
			}
			v.sameProfile(n, owner.Get("securityContext", "seccompProfile"))
		}
	}
}

// sameProfile refuses an old annotation that contradicts the field which replaced it.
func (v *validator) sameProfile(annotation, profile *doc.Node) {
	name := objects.ProfileName(profile)
	value := annotation.Str()
	same := value == name || name == "runtime/default" && value == "docker/default"
	if name != "" && !same {
		v.withOutcome("The API server would refuse the pod.", func() {
			v.refuse(annotation, "This annotation and `securityContext` name different profiles", "remove the annotation")
		})
	}
}

func containerNames(spec *doc.Node) []string {
	var names []string
	for container := range objects.Containers(spec) {
		names = append(names, container.Get("name").Str())
	}
	return names
}

// hostPorts refuses a port of the node that containers which run together take twice.
func (v *validator) hostPorts(p pod, containers []*doc.Node) {
	type binding struct {
		ip, protocol string
		port         int64
	}
	var taken []binding
	hostNetwork := p.spec.Get("hostNetwork").IsTrue()
	for _, container := range containers {
		for _, port := range container.Get("ports").Items() {
			n := port.Get("hostPort")
			implied := hostNetwork && n.IntOr(0) == 0
			if implied {
				n = port.Get("containerPort")
			}
			if n.IntOr(0) == 0 {
				continue
			}
			b := binding{port.Get("hostIP").Str(), protocolOf(port), n.IntOr(0)}
			switch {
			case !slices.Contains(taken, b):
				taken = append(taken, b)
			case implied:
				v.fail(n, fmt.Sprintf("With `hostNetwork`, every port is the node's, and the pod takes port %d twice. The API server would refuse the pod.", b.port),
					"remove or change one of the two")
			default:
				v.refuse(n, fmt.Sprintf("The pod takes the node's port %d twice", b.port), "remove or change one of the two")
			}
		}
	}
}
