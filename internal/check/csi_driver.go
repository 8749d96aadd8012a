package check

import (
	"cmp"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/text"
)

// CSIDriver names this rule.
const CSIDriver findings.Rule = "csi-driver"

var csiDriverRule = Rule{
	ID: CSIDriver, run: csiDriver,
	Summary: "Nothing would provision, attach or mount a volume.",
}

func csiDriver(x *index) {
	for _, o := range x.ofKind(storageGroup, "CSIDriver") {
		required := o.Get("spec", "attachRequired")
		if !required.IsFalse() && !onlyInline(o) && lacksSidecar(x, o.Name(), "attacher") {
			x.report(o.Errorf(CSIDriver, cmp.Or(required, o.Get("spec")), "The driver's volumes must be attached, and no csi-attacher runs beside it, so pods would stay in ContainerCreating (FailedAttachVolume).").
				WithFix("set attachRequired: false, or run the driver's controller with the csi-attacher sidecar").AsWarning())
		}
	}
	provisioners := provisionersIn(x)
	for _, o := range x.ofKind(storageGroup, "StorageClass") {
		unservedClass(x, o, provisioners)
	}
	for _, o := range x.ofKind("snapshot.storage.k8s.io", "VolumeSnapshotClass") {
		if lacksSidecar(x, o.Get("driver").Str(), "snapshotter") {
			x.report(o.Errorf(CSIDriver, o.Get("driver"), "No csi-snapshotter runs beside this driver, so snapshots would never be ready.").
				WithFix("add the csi-snapshotter sidecar to the driver's controller").AsWarning())
		}
	}
	if len(x.ofKind(storageGroup, "CSIDriver")) > 0 {
		for _, o := range x.objects {
			unservedVolumes(x, o)
		}
	}
}

func onlyInline(driver *objects.Object) bool {
	return slices.Equal(driver.Get("spec", "volumeLifecycleModes").Strs(), []string{"Ephemeral"})
}

// lacksSidecar is true only if the driver's node plugin is rendered: then its controller would be too.
func lacksSidecar(x *index, driver, role string) bool {
	i := slices.IndexFunc(x.workloads, func(w *workload) bool {
		return w.Kind() == "DaemonSet" && saysAny(w.pod, "registrar") && saysAny(w.pod, "/plugins/"+driver, "="+driver)
	})
	if driver == "" || i < 0 {
		return false
	}
	return !slices.ContainsFunc(x.allWorkloads(), func(w *workload) bool {
		beside := w.Namespace() == x.workloads[i].Namespace() || saysAny(w.pod, driver)
		return beside && objects.FindContainer(w.pod, func(c *doc.Node) bool { return launches(c, role) }) != nil
	})
}

func unservedClass(x *index, o *objects.Object, provisioners provisionerNames) {
	at := o.Get("provisioner")
	expands := o.Get("allowVolumeExpansion")
	switch meant := provisioners.meantBy(at.Str()); {
	case x.hasVolumeOfClass(o.Name()):
	case meant != "":
		x.report(o.Errorf(CSIDriver, at, "Nothing in sight provisions for %s, so the claims of this class would stay Pending.", at.Str()).WithFixf("did you mean %q?", meant).AsWarning())
	case lacksSidecar(x, at.Str(), "provisioner"):
		x.report(o.Errorf(CSIDriver, at, "No csi-provisioner runs beside this driver, so the claims of this class would stay Pending.").
			WithFix("run the driver's controller with the csi-provisioner sidecar, or render a PersistentVolume for each claim").AsWarning())
	case expands.IsTrue() && lacksSidecar(x, at.Str(), "resizer"):
		x.report(o.Errorf(CSIDriver, expands, "No csi-resizer runs beside this driver, so a claim that asks for more would never grow.").
			WithFix("add the csi-resizer sidecar to the driver's controller, or remove allowVolumeExpansion").AsWarning())
	}
}

// provisionerNames holds the provisioners in sight: CSI drivers, and external ones that a pod is told to be.
type provisionerNames struct {
	all []string
	// No class names these.
	unusedDrivers, unusedExternal []string
}

func provisionersIn(x *index) provisionerNames {
	var drivers, external []string
	for _, driver := range x.ofKind(storageGroup, "CSIDriver") {
		drivers = append(drivers, driver.Name())
	}
	for _, w := range x.allWorkloads() {
		for _, container := range w.pod.Get("containers").Items() {
			if name := container.Get("env").Find("name", "PROVISIONER_NAME").Get("value").Str(); name != "" {
				external = append(external, name)
			}
		}
	}
	named := map[string]bool{}
	for _, class := range x.ofKind(storageGroup, "StorageClass") {
		named[class.Get("provisioner").Str()] = true
	}
	inUse := func(name string) bool { return named[name] }
	all := slices.Concat(drivers, external)
	return provisionerNames{all, slices.DeleteFunc(drivers, inUse), slices.DeleteFunc(external, inUse)}
}

// meantBy returns an unused provisioner that a class's unknown one seems to stand for, or "".
func (p provisionerNames) meantBy(named string) string {
	if slices.Contains(p.all, named) {
		return ""
	}
	if len(p.unusedExternal) == 1 && !containsAny(named, "csi", "kubernetes.io/") {
		return p.unusedExternal[0]
	}
	// Vendors name their drivers alike, as with ebs.csi.aws.com and efs.csi.aws.com, so only a typo that changes the length counts.
	if meant := text.Closest(named, p.unusedDrivers[:min(len(p.unusedDrivers), maxNearMissCandidates)]); len(meant) != len(named) {
		return meant
	}
	return ""
}

// unservedVolumes finds an inline volume that its driver does not offer.
func unservedVolumes(x *index, o *objects.Object) {
	for _, ref := range x.referencesOf(o) {
		to := x.get(ref.To)
		if to != nil && !ref.Unused && ref.Part == refs.Volume && to.Kind() == "CSIDriver" && !slices.Contains(to.Get("spec", "volumeLifecycleModes").Strs(), "Ephemeral") {
			x.report(o.Errorf(CSIDriver, ref.At, "The driver %s does not list the mode Ephemeral, so the kubelet would refuse this inline volume (FailedMount).", to.Name()).
				WithFix("use a PersistentVolumeClaim, or add Ephemeral to the CSIDriver's volumeLifecycleModes").AsWarningIf(!o.GroupKind().IsBuiltin()))
		}
	}
}
