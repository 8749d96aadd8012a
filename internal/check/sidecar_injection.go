package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// SidecarInjection names this rule.
const SidecarInjection findings.Rule = "sidecar-injection"

var sidecarInjectionRule = Rule{
	ID: SidecarInjection, run: sidecarInjection,
	Summary: "A mesh's proxy would not be injected, or would cut an init container off.",
}

func sidecarInjection(x *index) {
	for _, w := range x.workloads {
		injector := x.meshOf(w)
		if injector == istio {
			cutOffInitContainer(x, w)
		} else if !unresolvedAutoImage(x, w) && injector == noMesh && !w.custom {
			misplacedRequest(x, w)
		}
	}
	for _, o := range x.ofKind("", "Namespace") {
		misplacedOnNamespace(x, o)
	}
}

// unresolvedAutoImage is for pods that ask Istio for no proxy. Its injector is what replaces the image "auto".
func unresolvedAutoImage(x *index, w *workload) (reported bool) {
	container := w.pod.Get("containers").Find("image", "auto")
	if container == nil {
		return false
	}
	refusal := x.istioRefusal(w)
	if refusal == "" && x.namespaceMetadata(w) == nil {
		return false
	}
	finding := w.Errorf(SidecarInjection, container.Get("image"), "Only Istio's injector replaces the image \"auto\", and %s, so the pod would end in ImagePullBackOff.",
		cmp.Or(refusal, "neither the pod nor its namespace asks for injection"))
	fix := "remove that setting, or name the proxy's image"
	if refusal == "" {
		fix = "label the pod template with " + istioInject + `: "true"`
	}
	x.reportAbout(w, finding.WithFix(fix).AsWarningIf(refusal == ""))
	return true
}

// misplacedRequest finds a workload that asks for a proxy where no injector looks.
func misplacedRequest(x *index, w *workload) {
	ignored := func(at *doc.Node, injector mesh, fix string) {
		x.report(w.Errorf(SidecarInjection, at, "%s's injector does not look here, so the pods would run without its proxy.", injector).WithFix(fix).AsWarning())
	}
	if at := cmp.Or(w.labels.Get(linkerdInject), w.Get("metadata", "annotations", linkerdInject)); at.Str() == "enabled" && w.annotations.Get(linkerdInject) == nil {
		ignored(at, linkerd, "annotate the pod template with "+linkerdInject+": enabled")
		return
	}
	at := cmp.Or(w.annotations.Get(istioInject), w.Get("metadata", "labels", istioInject), w.Get("metadata", "annotations", istioInject), w.labels.Get(istioInjection))
	// A namespace out of sight may ask for itself, and OpenShift Service Mesh 2 does read the annotation.
	if (at.Str() == "true" || at.Str() == "enabled") && x.namespaceMetadata(w) != nil && x.istioRefusal(w) == "" && !x.facts.APIs["maistra.io/v1"] {
		ignored(at, istio, "label the pod template with "+istioInject+`: "true"`)
	}
}

func misplacedOnNamespace(x *index, o *objects.Object) {
	labels := o.Get("metadata", "labels")
	annotations := o.Get("metadata", "annotations")
	if at := annotations.Get(istioInjection); at.Str() == "enabled" && cmp.Or(labels.Get(istioInjection), labels.Get(istioRevision)) == nil {
		x.report(o.Errorf(SidecarInjection, at, "Istio reads this only as a label, so the pods would run without its proxy.").WithFix("move it to metadata.labels").AsWarning())
	}
	if at := labels.Get(linkerdInject); at.Str() == "enabled" && annotations.Get(linkerdInject) == nil {
		x.report(o.Errorf(SidecarInjection, at, "Linkerd reads this only as an annotation, so the pods would run without its proxy.").WithFix("move it to metadata.annotations").AsWarning())
	}
}

// istioProxyUser is the user whose traffic Istio does not redirect.
const istioProxyUser = 1337

// cutOffInitContainer is about Istio's CNI plugin, which redirects a pod's traffic before any container starts.
func cutOffInitContainer(x *index, w *workload) {
	excludes := func(key string) bool {
		return strings.HasPrefix(key, "traffic.sidecar.istio.io/") && strings.Contains(key, "Outbound")
	}
	for _, container := range w.pod.Get("initContainers").Items() {
		words := strings.FieldsFunc(objects.CommandLine(container), func(r rune) bool { return strings.ContainsRune(" \t\n;|&(`\"'", r) })
		client := slices.IndexFunc(words, func(word string) bool { return kinds.IsNetworkClient(strings.TrimPrefix(word, "./")) })
		if client < 0 || isSidecar(container) || objects.EffectiveSecurity(w.pod, container, "runAsUser").IntOr(0) == istioProxyUser {
			continue
		}
		plugin := x.runnerOf("install-cni")
		if x.hasNativeProxy(w, istio) || plugin == nil && x.istiod() != nil || slices.ContainsFunc(w.annotations.Keys(), excludes) {
			return
		}
		x.report(w.Errorf(SidecarInjection, container, "Init container %q runs %s before Istio's proxy starts, unless that is a native sidecar. With Istio's CNI plugin, its connections would be refused.",
			container.Get("name").Str(), words[client]).WithFixf("%s, or run this container as user %d", nativeProxyFix(istio), istioProxyUser).AsWarning())
		return
	}
}
