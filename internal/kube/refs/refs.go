// Package refs says which objects an object refers to, and which ones controllers make for it. Both come from the table of kinds.
package refs

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// A Part is where in an object a reference stands.
type Part int

// The parts.
const (
	Own Part = iota
	Pod
	Container
	Volume
	Claim
)

// A Reference is one object's mention of another.
type Reference struct {
	From *objects.Object
	// To has no name where the cluster's default is meant.
	To objects.ID
	// At holds the name, and Holder is the map that the entry's paths start at.
	At, Holder *doc.Node
	Part       Part
	// Optional says that it is marked so, and Unused that it is for a volume which none of the pod's own containers gets.
	Optional, Unused bool
	// Entry is the table's, which says what depends on the object.
	Entry *kinds.Reference
}

// Keys returns the keys that a Secret or a ConfigMap must have.
func (r Reference) Keys() (keys []*doc.Node) {
	for _, path := range r.Entry.Keys {
		keys = slices.AppendSeq(keys, path.All(r.Holder))
	}
	return keys
}

// IsReadByPods reports whether the object is mounted, or gives a container its variables.
func (r Reference) IsReadByPods() bool { return r.Part == Container || r.Part == Volume }

// Port returns the name or number of a Service's port, or nil.
func (r Reference) Port() *doc.Node { return kinds.FirstSet(r.Holder, r.Entry.Port).Get(r.Holder) }

// Of returns every reference that o makes by name, those of its pods and claims included.
func Of(o *objects.Object) []Reference {
	var found finder
	if o.RunsPods() {
		found = ofPod(o)
	}
	if o.Is("", "PersistentVolumeClaim") {
		found.add(Claim, kinds.SharedParts().Claim, o.Root)
	}
	meaning := o.Meaning()
	for _, path := range meaning.Claims {
		for claim := range path.All(o.Root) {
			found.add(Claim, kinds.SharedParts().Claim, claim)
		}
	}
	found.add(Own, meaning.Refers, o.Root)
	return found.from(o)
}

// OfOperatorPods returns the references that o states for the pods which its operator makes. They take no part in the order of applying.
func OfOperatorPods(o *objects.Object) (all []Reference) {
	for _, pods := range o.OperatorPods() {
		for _, found := range ofPod(pods).from(o) {
			if _, stated := o.Root.PathTo(found.At); stated {
				all = append(all, found)
			}
		}
	}
	return all
}

// A finder gathers references as their nodes state them. Until [finder.from] they are from no object, and most have no namespace.
type finder []Reference

// from completes the references, in place, as those of o.
func (f finder) from(o *objects.Object) []Reference {
	if len(f) == 0 {
		return nil
	}
	namespace := o.ScopedID(o.Kinds).Namespace
	for i := range f {
		ref := &f[i]
		ref.From = o
		ref.To.Namespace = cmp.Or(ref.To.Namespace, namespace)
		if qualifier, name, qualified := strings.Cut(ref.To.Name, "/"); qualified && ref.Entry.Qualified {
			ref.To.Name = name
			if qualifier != "." {
				ref.To.Namespace = qualifier
			}
		}
		ref.To = ref.To.Scoped(o.Kinds)
	}
	return f
}

// podReferences is the key of [ofPod].
type podReferences struct{ claimTemplates *doc.Node }

// ofPod returns a copy of what is found once for a pod's spec.
func ofPod(o *objects.Object) finder {
	pod := o.PodSpec()
	key := podReferences{o.Get("spec", "volumeClaimTemplates")}
	return slices.Clone(doc.Derive(pod, key, func() (found finder) {
		found.pod(pod, key.claimTemplates)
		return found
	}))
}

func (f *finder) pod(pod, claimTemplates *doc.Node) {
	parts := kinds.SharedParts()
	f.add(Pod, parts.Pod, pod)
	for _, volume := range pod.Get("volumes").Items() {
		first := len(*f)
		f.add(Volume, parts.Volume, volume)
		f.add(Claim, parts.Claim, volume.Get("ephemeral", "volumeClaimTemplate"))
		for i := first; i < len(*f); i++ {
			ref := &(*f)[i]
			ref.Unused = isUnused(pod, claimTemplates, volume.Get("name").Str(), ref)
		}
	}
	for container := range objects.Containers(pod) {
		f.add(Container, parts.Container, container)
	}
}

// isUnused reports whether a pod starts without what one of its volumes refers to.
func isUnused(pod, claimTemplates *doc.Node, volume string, ref *Reference) bool {
	// A StatefulSet replaces a volume with the claim of that name.
	for name := range claimTemplates.All(doc.Each, "metadata", "name") {
		if name.Str() == volume {
			return true
		}
	}
	// The scheduler waits for every claim, but the kubelet sets up only the volumes that are mounted.
	if ref.Part == Claim || ref.To.Kind == "PersistentVolumeClaim" {
		return false
	}
	mounts := func(container *doc.Node) bool { return container.Get("volumeMounts").Find("name", volume) != nil }
	return objects.FindContainer(pod, mounts) == nil
}

func (f *finder) add(part Part, entries []kinds.Reference, n *doc.Node) {
	for i := range entries {
		entry := &entries[i]
		for holder := range n.All(entry.At...) {
			at := holder.Get("name")
			if entry.Name != nil {
				at = kinds.FirstSet(holder, entry.Name).Get(holder)
			} else if entry.At != nil && holder.Kind() == doc.StringKind {
				at = holder
			}
			if (at.Str() != "" || entry.Defaulted) && entry.Holds(holder) && !slices.Contains(entry.Except, at.Str()) {
				*f = append(*f, Reference{
					To: statedTarget(entry, holder, at.Str()), At: at, Holder: holder,
					Part: part, Optional: holder.Get("optional").IsTrue(), Entry: entry,
				})
			}
		}
	}
}

func statedTarget(entry *kinds.Reference, holder *doc.Node, name string) objects.ID {
	to := objects.ID{GroupKind: entry.Kind, Name: name}
	if stated := entry.KindAt.Get(holder).Str(); stated != "" {
		to.GroupKind = kinds.Parse(stated)
		if !to.IsBuiltin() {
			to.Group = cmp.Or(to.Group, entry.Kind.Group)
		}
	}
	if apiVersion := entry.APIVersionAt.Get(holder).Str(); apiVersion != "" {
		to.Group = objects.GroupOf(apiVersion)
	}
	to.Namespace = cmp.Or(entry.Namespace.Get(holder).Str(), entry.DefaultNamespace)
	return to
}
