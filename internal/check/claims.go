package check

import (
	"cmp"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// A claim is a PersistentVolumeClaim, or a workload's template of several.
type claim struct {
	owner *objects.Object
	spec  *doc.Node
	// class is the one that it names, or else the default. defaulted says which.
	class     string
	defaulted bool
	// count is how many claims there are at least. lasting is false for those of pods that end.
	count   int64
	lasting bool
	// custom says that an operator makes the claims.
	custom bool
}

func (c claim) errorf(rule findings.Rule, at *doc.Node, format string, args ...any) findings.Finding {
	return c.owner.Errorf(rule, at, format, args...).AsWarningIf(c.custom)
}

func (c claim) hasMode(mode string) bool {
	return slices.Contains(c.spec.Get("accessModes").Strs(), mode)
}

func newClaim(x *index, owner *objects.Object, root *doc.Node) claim {
	named := storageClassOf(root)
	c := claim{owner: owner, spec: root.Get("spec"), class: named.Str(), count: 1, lasting: true}
	if !named.IsSet() {
		c.class = defaultStorageClass(x)
		c.defaulted = c.class != ""
	}
	return c
}

func storageClassOf(volumeOrClaim *doc.Node) *doc.Node {
	return cmp.Or(volumeOrClaim.Get("metadata", "annotations", "volume.beta.kubernetes.io/storage-class"), volumeOrClaim.Get("spec", "storageClassName"))
}

// defaultStorageClass prefers a rendered class, since the newest default wins.
func defaultStorageClass(x *index) string {
	for _, class := range slices.Backward(x.ofKind(storageGroup, "StorageClass")) {
		if class.IsDefaultClass() {
			return class.Name()
		}
	}
	return x.facts.DefaultStorageClass()
}

// provisionerOf returns "" if a class's provisioner is not known.
func provisionerOf(x *index, class string) string {
	if known := x.find(storageGroup, "StorageClass", "", class); known != nil {
		return known.Get("provisioner").Str()
	}
	return x.facts.Provisioners[class]
}

// claimsOf returns the claims that are rendered or on the cluster, and those that workloads would make.
func claimsOf(x *index) (all []claim) {
	for _, o := range x.ofKind("", "PersistentVolumeClaim") {
		if !x.unreadable[o] {
			all = append(all, newClaim(x, o, o.Root))
		}
	}
	scale := x.scaling()
	for _, w := range x.allWorkloads() {
		add := func(template *doc.Node, count int64) {
			c := newClaim(x, w.Object, template)
			c.count = count
			c.lasting = keepsRunning(x, w)
			c.custom = w.custom
			if count > 0 && makesPods(x, w) {
				all = append(all, c)
			}
		}
		for template := range w.pod.All("volumes", doc.Each, "ephemeral", "volumeClaimTemplate") {
			add(template, scale.pods(w))
		}
		for _, template := range w.Get("spec", "volumeClaimTemplates").Items() {
			add(template, scale.pods(w)-claimsAlreadyMade(x, w, template, scale.pods(w)))
		}
	}
	return all
}

// claimsAlreadyMade counts the claims that a StatefulSet would find under the names that it uses, and so not make.
func claimsAlreadyMade(x *index, w *workload, template *doc.Node, replicas int64) (count int64) {
	first := w.Get("spec", "ordinals", "start").IntOr(0)
	for i := range min(replicas, int64(len(x.ofKind("", "PersistentVolumeClaim")))) {
		name := fmt.Sprintf("%s-%s-%d", template.Get("metadata", "name").Str(), w.Name(), first+i)
		if x.find("", "PersistentVolumeClaim", w.Namespace(), name) != nil {
			count++
		}
	}
	return count
}

// A mountedClaim is a known claim in a pod's volumes, and the field that names it.
type mountedClaim struct {
	claim
	at *doc.Node
}

// claimsMountedBy returns the claims of w's pods: those that they name, and w's own templates.
func claimsMountedBy(x *index, w *workload) (all []mountedClaim) {
	templates := w.Get("spec", "volumeClaimTemplates").Items()
	for _, template := range templates {
		all = append(all, mountedClaim{newClaim(x, w.Object, template), template})
	}
	for name := range w.pod.All("volumes", doc.Each, "persistentVolumeClaim", "claimName") {
		if o := x.find("", "PersistentVolumeClaim", w.Namespace(), name.Str()); o != nil && !x.unreadable[o] {
			all = append(all, mountedClaim{newClaim(x, o, o.Root), name})
		}
	}
	return all
}

func (x *index) hasVolumeOfClass(class string) bool { return x.volumeClasses()[class] }

func classesOfVolumes(x *index) map[string]bool {
	classes := map[string]bool{}
	for _, volume := range x.ofKind("", "PersistentVolume") {
		classes[storageClassOf(volume.Root).Str()] = true
	}
	return classes
}
