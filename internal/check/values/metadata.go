package values

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// maxAnnotationBytes limits the keys and values of one object's annotations together.
const maxAnnotationBytes = 256 << 10

// annotationKey differs from a label's key in that its prefix may have capitals.
var annotationKey = &format{qualifiedName.what, qualifiedName.rule, 0, func(s string) bool {
	return isQualifiedName(s) || isQualifiedName(strings.ToLower(s))
}}

// strictFinalizerGroups are the API groups that refuse a finalizer without a domain. The rest only warn.
var strictFinalizerGroups = []string{
	"", "apps", "autoscaling", "batch", "certificates.k8s.io", "discovery.k8s.io", "flowcontrol.apiserver.k8s.io",
	"networking.k8s.io", "rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
}

func (v *validator) metadata(name *format) {
	meta := v.object.Get("metadata")
	kind := v.object.GroupKind()
	if strings.HasSuffix(kind.Group, ".openshift.io") {
		// Many of these are not CRDs, and take names such as "app:latest".
		name = pathSegment
	}
	name = cmp.Or(name, dnsSubdomain)
	v.text(meta.Get("name"), name)
	v.optionalPrefix(meta.Get("generateName"), name)
	if namespace := v.object.Namespace(); namespace != "" && !dnsLabel.allows(namespace) && !kind.IsClusterScoped() {
		v.text(meta.Get("namespace"), dnsLabel)
	}
	v.labelsAndAnnotations(meta)
	v.finalizers(meta.Get("finalizers"), slices.Contains(strictFinalizerGroups, kind.Group))
	v.owners(meta.Get("ownerReferences"))
}

// optionalPrefix is optionalText for the start of a name, which may end in a dash.
func (v *validator) optionalPrefix(n *doc.Node, f *format) {
	if s := n.Str(); len(s) < 2 || !strings.HasSuffix(s, "-") || !f.allows(s[:len(s)-2]+"a") {
		v.optionalText(n, f)
	}
}

func (v *validator) labelsAndAnnotations(meta *doc.Node) {
	v.labels(meta.Get("labels"))
	size := 0
	for _, annotation := range meta.Get("annotations").Fields() {
		v.key(annotation, annotationKey)
		size += len(annotation.Key) + len(annotation.Value.Str())
	}
	if size > maxAnnotationBytes {
		v.refuse(meta.Get("annotations"), fmt.Sprintf("The annotations come to %d bytes, but may have %d", size, maxAnnotationBytes),
			"move the large values to a ConfigMap")
	}
}

func (v *validator) finalizers(list *doc.Node, needDomain bool) {
	for _, item := range list.Items() {
		name := item.Str()
		if v.text(item, qualifiedName) && needDomain && name != "" && !isStandardFinalizer(name) && !strings.Contains(name, "/") {
			v.refuse(item, "The finalizer "+quote(name)+" has no domain", "write it like "+quote("example.com/"+name))
		}
	}
	if names := list.Strs(); slices.Contains(names, "orphan") && slices.Contains(names, "foregroundDeletion") {
		v.refuse(list, "The finalizers orphan and foregroundDeletion contradict each other", "remove one of the two")
	}
}

func isStandardFinalizer(name string) bool {
	return name == "kubernetes" || name == "orphan" || name == "foregroundDeletion"
}

func (v *validator) owners(list *doc.Node) {
	controlled := false
	for _, owner := range list.Items() {
		v.required(owner, "apiVersion", "kind", "name", "uid")
		apiVersion := owner.Get("apiVersion")
		if strings.Count(apiVersion.Str(), "/") > 1 || strings.HasSuffix(apiVersion.Str(), "/") {
			v.refuse(apiVersion, "`apiVersion` is "+quote(apiVersion.Str())+", which names no version", "write GROUP/VERSION, or v1")
		}
		if apiVersion.Str() == "v1" && owner.Get("kind").Str() == "Event" {
			v.refuse(owner.Get("kind"), "An Event cannot own other objects", "remove this owner")
		}
		if controller := owner.Get("controller"); controller.IsTrue() {
			if controlled {
				v.refuse(controller, "Two owners have `controller: true`, but only one may", "remove `controller` from one")
			}
			controlled = true
		}
	}
}
