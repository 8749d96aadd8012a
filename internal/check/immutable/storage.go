package immutable

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/internal/doc"
)

// mutableDriverPodInfo is the minor from which a CSIDriver's podInfoOnMount and fsGroupPolicy may change.
const mutableDriverPodInfo = 30

func claim(c *comparison) {
	c.fixed("spec.accessModes", "spec.selector", "spec.resources.limits")
	c.fixedOr("spec.volumeMode", doc.String("Filesystem"))
	claimClass(c)
	if order, ok := compareQuantities(c.get("spec.resources.requests.storage")); ok && order > 0 {
		c.note("spec.resources.requests.storage", Refused, "a claim can grow but never shrink")
	}
	c.allow("spec.resources.requests.storage")
	c.fixed("spec.resources.requests")
	if before, after := c.get("spec.volumeName"); before.Str() != "" {
		c.fixed("spec.volumeName")
	} else if after.Str() != "" {
		c.note("spec.volumeName", PerhapsRefused, "a bound claim keeps the volume that it was given")
	}

	// The server keeps each of the two source fields as a copy of the other, so dropping one changes nothing.
	source := cmp.Or(c.before.Get("spec", "dataSourceRef"), c.before.Get("spec", "dataSource"))
	for _, key := range []string{"dataSource", "dataSourceRef"} {
		if c.after.Get("spec", key).IsSet() {
			c.before = c.before.Set(source, "spec", key)
			c.fill("spec."+key+".apiGroup", doc.String(""))
			c.fixed("spec." + key)
			break
		}
	}
}

func claimClass(c *comparison) {
	const field = "spec.storageClassName"
	before, after := c.get(field)
	switch class := c.facts.DefaultStorageClass(); {
	case before.IsSet():
		c.fixed(field)
	case after.IsSet() && class != "" && after.Str() != class:
		c.before = c.before.Set(doc.String(class), keysOf(field)...)
		c.fixedBecause(field, "the claim was given the default class, and keeps it")
	}
}

func volume(c *comparison) {
	c.fixedOr("spec.volumeMode", doc.String("Filesystem"))
	if before, _ := c.get("spec.nodeAffinity"); before.IsSet() {
		c.fixed("spec.nodeAffinity")
	}
	if before, _ := c.get("spec.csi.controllerExpandSecretRef"); !before.IsSet() {
		c.allow("spec.csi.controllerExpandSecretRef")
	}
	decodeAs[corev1.PersistentVolumeSource](c, "spec")
	c.fill("spec.hostPath.type", doc.String(""))
	c.fill("spec.iscsi.iscsiInterface", doc.String("default"))
	c.fixedBecause("spec", "a volume's source is fixed once it exists")
}

func storageClass(c *comparison) {
	c.fixed("provisioner", "parameters")
	c.fixedOr("reclaimPolicy", doc.String("Delete"))
	c.fixedOr("volumeBindingMode", doc.String("Immediate"))
}

func csiDriver(c *comparison) {
	c.fill("spec", doc.Map())
	c.fixedOr("spec.attachRequired", doc.Bool(true))
	c.fixedOr("spec.volumeLifecycleModes", doc.Strings("Persistent"))
	if c.facts.Minor() < mutableDriverPodInfo {
		c.fixedOr("spec.podInfoOnMount", doc.Bool(false))
		c.fixedOr("spec.fsGroupPolicy", doc.String("ReadWriteOnceWithFSType"))
	}
}
