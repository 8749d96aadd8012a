package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// VolumeBinding names this rule.
const VolumeBinding findings.Rule = "volume-binding"

var volumeBindingRule = Rule{
	ID: VolumeBinding, run: volumeBinding,
	Summary: "A claim would never get a volume, or its pods could not all mount it.",
}

const (
	noProvisioner = "kubernetes.io/no-provisioner"
	staysUnbound  = "the claim and its pods would stay Pending"
)

func volumeBinding(x *index) {
	claims := claimsOf(x)
	if len(claims) == 0 {
		return
	}
	b := binder{x: x, volumes: x.placement().volumes(), taken: map[*objects.Object]claim{}, tried: map[claimShape]int{}}
	for name := range x.facts.Existing["PersistentVolume"] {
		b.hasUnread = b.hasUnread || x.find("", "PersistentVolume", "", name) == nil
	}
	var unnamed []claim
	for _, c := range claims {
		if name := c.spec.Get("volumeName"); name.Str() != "" {
			b.bindByName(c, name)
		} else {
			unnamed = append(unnamed, c)
		}
	}
	// The largest choose first, so that a small claim does not take the one volume that another needs.
	slices.SortStableFunc(unnamed, func(a, b claim) int {
		return compareSizes(b.spec.Get("resources", "requests"), a.spec.Get("resources", "requests"))
	})
	for _, c := range unnamed {
		b.bindByClass(c)
	}
	sharedClaims(x)
}

// A binder pairs claims with the volumes that Sluice knows.
type binder struct {
	x       *index
	volumes staticVolumes
	taken   map[*objects.Object]claim
	// tried counts the fitting volumes that claims of one shape have been through, all of which are taken.
	tried map[claimShape]int
	// hasUnread says that the facts name a volume without its manifest, which may fit any claim.
	hasUnread bool
}

func (b binder) bindByName(c claim, name *doc.Node) {
	volume := b.x.find("", "PersistentVolume", "", name.Str())
	if volume == nil || b.x.unreadable[volume] || isReservedFor(volume, c) || c.count == 1 && b.volumes.reservedFor(c) == volume {
		return
	}
	holder, isTaken := b.taken[volume]
	reserved := volume.Get("spec", "claimRef", "name").Str()
	const ownVolume = "give each claim a volume of its own; two volumes may point at the same share"
	switch misfit := volumeMisfit(volume, c, name); {
	case reserved != "":
		b.x.report(c.errorf(VolumeBinding, name, "The claimRef of PersistentVolume %s reserves it for another claim, %s/%s, so %s.",
			volume.Name(), volume.Get("spec", "claimRef", "namespace").Str(), reserved, staysUnbound).WithFix("make the claimRef name this claim, or remove it"))
	case misfit.at != nil:
		// A default class is added only to a new claim, and this one may be older than the default.
		b.x.report(c.errorf(VolumeBinding, misfit.at, "PersistentVolume %s %s, so %s (VolumeMismatch).", volume.Name(), misfit.problem, staysUnbound).
			WithFix(misfit.fix).AsWarningIf(misfit.byDefault))
	case isTaken:
		b.x.report(c.errorf(VolumeBinding, name, "The %s names PersistentVolume %s too, and a volume binds to one claim, so one of them would stay Pending.",
			holder.owner.Blame(), volume.Name()).WithFix(ownVolume))
	case c.count > 1:
		b.x.report(c.errorf(VolumeBinding, name, "All %d replicas' claims name PersistentVolume %s, and a volume binds to one claim, so the rest would stay Pending.",
			c.count, volume.Name()).WithFix("remove volumeName, and " + ownVolume))
	default:
		b.taken[volume] = c
	}
}

// bindByClass gives only warnings, since the cluster may have a volume that fits.
func (b binder) bindByClass(c claim) {
	if b.volumes.reservedFor(c) != nil || b.hasUnread {
		return
	}
	var found int64
	shape := c.shape()
	for _, volume := range b.volumes.fitting(c)[b.tried[shape]:] {
		b.tried[shape]++
		if _, isTaken := b.taken[volume]; !isTaken {
			b.taken[volume] = c
			found++
		}
		if found == c.count {
			return
		}
	}
	if finding, fails := b.unprovisioned(c, found, b.closest(c)); fails {
		b.x.report(finding.AsWarning())
	}
}

// closest says why the smallest free volume of its class does not fit a claim that has taken all those that do.
func (b binder) closest(c claim) (misfit volumeMismatch) {
	for _, volume := range b.volumes.byClass[c.class] {
		if _, isTaken := b.taken[volume]; !isTaken {
			misfit = misfitOf(volume, c)
			misfit.problem = "PersistentVolume " + volume.Name() + " " + misfit.problem
			break
		}
	}
	return misfit
}

// unprovisioned says why no volume would be made for a claim that found too few.
func (b binder) unprovisioned(c claim, found int64, closest volumeMismatch) (finding findings.Finding, fails bool) {
	provisioner := provisionerOf(b.x, c.class)
	class := fmt.Sprintf("class %q", c.class)
	const unless = "Unless the cluster has a volume that fits, " + staysUnbound + "."
	disks, isSingleNode := kinds.SingleNode(provisioner)
	switch isStatic := b.volumes.isStatic(c.class); {
	case isStatic && closest.at != nil:
		return c.errorf(VolumeBinding, closest.at, "Nothing makes volumes of %s, and %s. %s", class, closest.problem, unless).WithFix(closest.fix), true
	case isStatic && (len(b.volumes.byClass[c.class]) > 0 || !b.volumes.mayBeDiscovered(c.class)):
		return c.errorf(VolumeBinding, cmp.Or(c.spec.Get("storageClassName"), c.spec), "Nothing makes volumes of %s, and %d of the %s that this needs can be had from those known. %s",
			class, found, text.Count(int(c.count), "volume"), unless).WithFix("add a PersistentVolume for each claim, or use a class with a provisioner"), true
	case isStatic:
		return finding, false
	case c.spec.Get("selector").Len() > 0 && isSingleNode:
		return c.errorf(VolumeBinding, c.spec.Get("selector"), "No known volume of %s matches the selector, and %s makes none for a claim that has one. %s", class, provisioner, unless).
			WithFix("remove the selector, or give the claim the class of the volume that it is meant for"), true
	case isSingleNode && c.hasMode("ReadWriteMany") && c.spec.Get("volumeMode").Str() != "Block":
		return c.errorf(VolumeBinding, c.spec.Get("accessModes"), "The claim asks for ReadWriteMany, but %s gets its volumes from %s, which makes them for one node (ProvisioningFailed). %s",
			class, provisioner, unless).WithFix("use ReadWriteOnce, or a class that is backed by " + disks.Instead), true
	}
	return finding, false
}

// A volumeMismatch is why a volume does not fit a claim. The zero one says that it fits.
type volumeMismatch struct {
	at *doc.Node
	// problem is a clause that follows the volume's name.
	problem, fix string
	// byDefault says that it comes of the default class.
	byDefault bool
}

// volumeMisfit blames fallback for a field that the claim leaves out.
func volumeMisfit(volume *objects.Object, c claim, fallback *doc.Node) volumeMismatch {
	spec := volume.Get("spec")
	modes := spec.Get("accessModes").Strs()
	class := storageClassOf(volume.Root).Str()
	mode := cmp.Or(spec.Get("volumeMode").Str(), "Filesystem")
	wantedMode := cmp.Or(c.spec.Get("volumeMode").Str(), "Filesystem")
	lacksMode := slices.ContainsFunc(c.spec.Get("accessModes").Strs(), func(wanted string) bool { return !slices.Contains(modes, wanted) })
	switch size := spec.Get("capacity", "storage").Text(); {
	case size != "" && compareSizes(c.spec.Get("resources", "requests"), spec.Get("capacity")) > 0:
		wanted := c.spec.Get("resources", "requests", "storage")
		return volumeMismatch{at: wanted, problem: "holds " + size + ", less than the " + wanted.Text() + " asked for", fix: "ask for at most " + size + ", or raise the volume's capacity"}
	case lacksMode:
		return volumeMismatch{at: c.spec.Get("accessModes"), problem: "offers only " + strings.Join(modes, " and "), fix: "ask for a mode that the volume lists, or add the claim's to it"}
	case mode != wantedMode:
		return volumeMismatch{at: cmp.Or(c.spec.Get("volumeMode"), fallback), problem: "has the volumeMode " + mode, fix: "set the claim's volumeMode to " + mode}
	case class != c.class:
		problem := fmt.Sprintf("has the class %q, and the claim %q", class, c.class)
		if c.defaulted {
			problem = fmt.Sprintf("has the class %q, and the claim gets the default, %q", class, c.class)
		}
		return volumeMismatch{cmp.Or(c.spec.Get("storageClassName"), fallback), problem, fmt.Sprintf("set the claim's storageClassName to %q", class), c.defaulted}
	}
	return volumeMismatch{}
}

func selectorMisfit(volume *objects.Object, c claim) volumeMismatch {
	selector := c.spec.Get("selector")
	if objects.LabelSelector(selector).Matches(volume.Get("metadata", "labels")) {
		return volumeMismatch{}
	}
	return volumeMismatch{at: selector, problem: "does not have the labels that the claim selects", fix: "make the selector match the volume's labels"}
}
