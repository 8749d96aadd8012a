package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// A mesh is a service mesh that injects a proxy into pods, by the name that findings give it.
type mesh string

const (
	noMesh  mesh = ""
	istio   mesh = "Istio"
	linkerd mesh = "Linkerd"
)

const (
	istioInject    = "sidecar.istio.io/inject"
	istioInjection = "istio-injection"
	istioRevision  = "istio.io/rev"
	linkerdInject  = "linkerd.io/inject"
)

// meshOf returns the mesh that w's pods or their namespace ask for a proxy, as its injector reads them by default.
func (x *index) meshOf(w *workload) mesh {
	namespace := x.namespaceMetadata(w)
	asked := namespace.Get("labels", istioInjection).Str() == "enabled" || w.labels.Get(istioInject).Str() == "true" ||
		cmp.Or(namespace.Get("labels", istioRevision), w.labels.Get(istioRevision)) != nil
	if asked && x.istioRefusal(w) == "" {
		return istio
	}
	if mode := cmp.Or(w.annotations.Get(linkerdInject), namespace.Get("annotations", linkerdInject)).Str(); mode == "enabled" || mode == "ingress" {
		return linkerd
	}
	return noMesh
}

// istioRefusal says why Istio would not inject w's pods even if they asked, or returns "".
func (x *index) istioRefusal(w *workload) string {
	label := x.namespaceMetadata(w).Get("labels", istioInjection)
	switch {
	case cmp.Or(w.labels.Get(istioInject), w.annotations.Get(istioInject)).Text() == "false":
		return "the pod sets " + istioInject + " to false"
	case label != nil && label.Str() != "enabled":
		return "its namespace has the label " + istioInjection + ": " + label.Text()
	case w.pod.Get("hostNetwork").IsTrue():
		return "the pod uses hostNetwork"
	case slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease"}, w.Namespace()):
		return "it runs in " + w.Namespace()
	}
	return ""
}

// hasNativeProxy reports whether the injected proxy is known to be a native sidecar, which starts before init containers and ends with the pod.
func (x *index) hasNativeProxy(w *workload, injector mesh) bool {
	if injector == linkerd {
		asks := func(f doc.Field) bool {
			return strings.HasSuffix(f.Key, "linkerd.io/proxy-enable-native-sidecar") && f.Value.Text() == "true"
		}
		settings := x.find("", "ConfigMap", "linkerd", "linkerd-config")
		return slices.ContainsFunc(slices.Concat(w.annotations.Fields(), x.namespaceMetadata(w).Get("annotations").Fields()), asks) ||
			settings != nil && saysAny(settings.Get("data"), "nativeSidecar: true")
	}
	if stated := w.annotations.Get("sidecar.istio.io/nativeSidecar"); stated != nil {
		return stated.Text() == "true"
	}
	istiod := x.istiod()
	if stated := istiod.Get("env").Find("name", "ENABLE_NATIVE_SIDECARS").Get("value").Text(); stated != "" && stated != "auto" {
		return stated == "true"
	}
	order, known := compareRelease(istiod, "1.27")
	return known && order >= 0 && x.facts.Minor() >= 33
}

// nativeProxyFix is the instruction that makes a mesh's proxy a native sidecar.
func nativeProxyFix(injector mesh) string {
	if injector == linkerd {
		return `annotate the pod template with config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"`
	}
	return `annotate the pod template with sidecar.istio.io/nativeSidecar: "true"`
}
