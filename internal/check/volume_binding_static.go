package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// staticVolumes holds the PersistentVolumes that are rendered or on the cluster.
type staticVolumes struct {
	x *index
	// byClass holds those that any claim may take, smallest first, and byClaim those that a claimRef reserves.
	byClass map[string][]*objects.Object
	byClaim map[string][]*objects.Object
	// fits holds the answers of [staticVolumes.fitting], since claims are mostly alike.
	fits map[claimShape][]*objects.Object
	// byLabel indexes the lists of byClass, once a claim needs it.
	byLabel map[string]*labelIndex[*objects.Object]
}

// A claimShape is all that decides which volumes fit a claim.
type claimShape struct{ class, spec string }

func (c claim) shape() claimShape { return claimShape{c.class, c.spec.String()} }

func newStaticVolumes(x *index) staticVolumes {
	v := staticVolumes{
		x:       x,
		byClass: map[string][]*objects.Object{},
		byClaim: map[string][]*objects.Object{},
		fits:    map[claimShape][]*objects.Object{},
		byLabel: map[string]*labelIndex[*objects.Object]{},
	}
	all := slices.Clone(x.ofKind("", "PersistentVolume"))
	slices.SortStableFunc(all, func(a, b *objects.Object) int {
		return compareSizes(a.Get("spec", "capacity"), b.Get("spec", "capacity"))
	})
	for _, volume := range all {
		if name := volume.Get("spec", "claimRef", "name").Str(); name != "" {
			v.byClaim[name] = append(v.byClaim[name], volume)
		} else {
			class := storageClassOf(volume.Root).Str()
			v.byClass[class] = append(v.byClass[class], volume)
		}
	}
	return v
}

func isReservedFor(volume *objects.Object, c claim) bool {
	ref := volume.Get("spec", "claimRef")
	return ref.Get("name").Str() == c.owner.Name() && (c.owner.Namespace() == "" || ref.Get("namespace").Str() == c.owner.Namespace())
}

// reservedFor returns the volume whose claimRef names a claim, or a StatefulSet's first, or nil.
func (v staticVolumes) reservedFor(c claim) *objects.Object {
	for _, volume := range v.byClaim[c.owner.Name()] {
		if isReservedFor(volume, c) {
			return volume
		}
	}
	for _, template := range c.owner.Get("spec", "volumeClaimTemplates").Items() {
		reserved := v.byClaim[template.Get("metadata", "name").Str()+"-"+c.owner.Name()+"-0"]
		if template.Get("spec") == c.spec && len(reserved) > 0 {
			return reserved[0]
		}
	}
	return nil
}

// isStatic reports whether a class's volumes are all made by hand. A class that leads nowhere is missing-reference's to report.
func (v staticVolumes) isStatic(class string) bool {
	if _, exists := v.x.provided().provide(providedID(storageGroup, "StorageClass", "", class)); exists {
		return provisionerOf(v.x, class) == noProvisioner
	}
	return len(v.byClass[class]) > 0
}

// mayBeDiscovered reports whether something may make a class's volumes from the nodes' disks: a daemon or an operator that is told its name.
func (v staticVolumes) mayBeDiscovered(class string) bool {
	if known := v.x.find(storageGroup, "StorageClass", "", class); known == nil || !v.x.isRendered(known) {
		return true
	}
	return slices.ContainsFunc(v.x.known, func(o *objects.Object) bool {
		return o.Is("", "ConfigMap") && strings.Contains(o.Get("data").String(), class) || !o.GroupKind().IsBuiltin() && o.Root.Holds(class)
	})
}

// candidates returns the volumes that a claim may get. It is sure of one that the claim names, or that names the claim.
func (v staticVolumes) candidates(c claim) (volumes []*objects.Object, sure bool) {
	if name := c.spec.Get("volumeName").Str(); name != "" {
		if volume := v.x.find("", "PersistentVolume", "", name); volume != nil {
			return []*objects.Object{volume}, true
		}
		return nil, false
	}
	if volume := v.reservedFor(c); volume != nil {
		if c.owner.Is("", "PersistentVolumeClaim") {
			return []*objects.Object{volume}, true
		}
		return nil, false // Each replica has another.
	}
	if len(v.byClass[c.class]) == 0 || !v.isStatic(c.class) {
		return nil, false
	}
	return v.fitting(c), false
}

// fitting returns the volumes of a claim's class that meet its demands, smallest first.
func (v staticVolumes) fitting(c claim) []*objects.Object {
	if len(v.byClass[c.class]) == 0 {
		return nil
	}
	if v.byLabel[c.class] == nil {
		v.byLabel[c.class] = newLabelIndex(v.byClass[c.class], ownLabels)
	}
	shape := c.shape()
	volumes, known := v.fits[shape]
	if !known {
		selected := v.byLabel[c.class].selectedAnywhereBy(selectorAt(c.spec.Get("selector")))
		volumes = slices.DeleteFunc(selected, func(volume *objects.Object) bool { return misfitOf(volume, c).at != nil })
		v.fits[shape] = volumes
	}
	return volumes
}

// misfitOf judges a volume that a claim does not name.
func misfitOf(volume *objects.Object, c claim) volumeMismatch {
	return cmp.Or(volumeMisfit(volume, c, c.spec), selectorMisfit(volume, c))
}

// volumeTerms returns the terms of a volume's node affinity.
func volumeTerms(volume *objects.Object) []*doc.Node {
	return volume.Get("spec", "nodeAffinity", "required", "nodeSelectorTerms").Items()
}

// isNeverAttached reports whether a volume is of a type that any number of nodes can mount, whatever its access modes say.
func isNeverAttached(volume *objects.Object) bool {
	spec := volume.Get("spec")
	return spec.Get("hostPath").IsSet() || spec.Get("local").IsSet() || spec.Get("nfs").IsSet()
}
