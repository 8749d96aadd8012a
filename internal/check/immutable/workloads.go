package immutable

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"sluice.dev/sluice/internal/check/defaults"
	"sluice.dev/sluice/internal/doc"
)

// The minors from which a field may change.
const (
	mutableRevisionHistory       = 33
	mutableSuspendedJobResources = 36
)

func deployment(c *comparison) {
	c.fixed("spec.selector")
	if before, after := c.get("spec.strategy.type"); before.Str() != "Recreate" && after.Str() == "Recreate" {
		c.leftoverRollingUpdate("spec.strategy")
	}
	c.leftoverEmptyDirs()
}

func daemonSet(c *comparison) {
	c.fixed("spec.selector")
	c.leftoverEmptyDirs()
}

func statefulSet(c *comparison) {
	c.fixed("spec.selector")
	// The server fills in rollingUpdate only when it chooses the type too.
	if before, after := c.get("spec.updateStrategy.type"); before.Str() == "" && after.Str() == "OnDelete" {
		c.leftoverRollingUpdate("spec.updateStrategy")
	}
	c.leftoverEmptyDirs()
	c.fixedOr("spec.serviceName", doc.String(""))
	c.fixedOr("spec.podManagementPolicy", doc.String("OrderedReady"))
	if c.facts.Minor() < mutableRevisionHistory {
		c.fixedOr("spec.revisionHistoryLimit", doc.Int(10))
	}
	const claims = "spec.volumeClaimTemplates"
	decodeAs[[]corev1.PersistentVolumeClaim](c, claims)
	c.allow(claims+".*.apiVersion", claims+".*.kind", claims+".*.status")
	c.fill(claims+".*.spec.volumeMode", doc.String("Filesystem"))
	c.fixed(claims)
}

func job(c *comparison) {
	if before, after := c.get("spec.selector"); before.IsSet() && after.IsSet() {
		c.fixed("spec.selector")
	}
	c.fixedOr("spec.completionMode", doc.String("NonIndexed"))
	jobCompletions(c)
	c.fill("spec.podFailurePolicy.rules.*.onPodConditions.*.status", doc.String("True"))
	c.fixed("spec.podFailurePolicy", "spec.successPolicy", "spec.backoffLimitPerIndex", "spec.managedBy")

	const spec = "spec.template.spec"
	decodeAs[corev1.PodTemplateSpec](c, "spec.template")
	fillPod(c, spec)
	// A Job that has never run may still be steered to other nodes.
	if c.before.Get("spec", "suspend").IsTrue() {
		c.allow("spec.template.metadata", spec+".nodeSelector", spec+".tolerations", spec+".affinity.nodeAffinity", spec+".schedulingGates")
		if c.facts.Minor() >= mutableSuspendedJobResources {
			c.allow(spec+".containers.*.resources", spec+".initContainers.*.resources")
		}
	}
	c.fixed("spec.template")
}

func jobCompletions(c *comparison) {
	before := c.before.Get("spec")
	after := c.after.Get("spec")
	// The default is 1 only for a Job that is created with neither field.
	if !before.Get("completions").IsSet() && !before.Get("parallelism").IsSet() {
		c.fill("spec.completions", doc.Int(1))
	}
	switch {
	case after.Get("completionMode").Str() != "Indexed":
		c.fixed("spec.completions")
	case c.after.Get("spec", "completions").IntOr(0) != after.Get("parallelism").IntOr(1):
		c.fixedBecause("spec.completions", "an indexed Job's completions can change only to equal its parallelism")
	}
}

func pod(c *comparison) {
	decodeAs[corev1.PodSpec](c, "spec")
	if before, after := c.get("spec.activeDeadlineSeconds"); before.IsSet() && (!after.IsSet() || after.IntOr(0) > before.IntOr(0)) {
		c.note("spec.activeDeadlineSeconds", Refused, "a Pod's deadline can only be shortened")
	}
	c.allow("spec.tolerations.*.tolerationSeconds")
	if before, after := c.get("spec.tolerations"); !containsAll(after, before) {
		c.note("spec.tolerations", Refused, "a Pod's tolerations can only be added to")
	}
	gates, remaining := c.get("spec.schedulingGates")
	if !containsAll(gates, remaining) {
		c.note("spec.schedulingGates", Refused, "a Pod's scheduling gates can only be removed")
	}
	if gates.Len() > 0 {
		c.allow("spec.nodeSelector", "spec.affinity.nodeAffinity")
	}
	c.allow("spec.activeDeadlineSeconds", "spec.tolerations", "spec.schedulingGates")

	for _, list := range []string{"containers", "initContainers"} {
		// The old images stand in for the new, since it was they that chose the default pull policy.
		c.after = c.after.Update(func(container *doc.Node) *doc.Node {
			old := c.before.Get("spec", list).Find("name", container.Get("name").Str())
			return container.Set(cmp.Or(old.Get("image"), container.Get("image")), "image")
		}, "spec", list, doc.Each)
		c.edit("spec."+list+".*.resources", defaults.RequestLimits)
	}
	fillPod(c, "spec")
	c.fill("spec.enableServiceLinks", doc.Bool(true))
	c.fill("spec.serviceAccountName", doc.String("default"))
	c.fixedBecause("spec", "a Pod keeps all of its spec but its images, deadline and tolerations")
}

func containsAll(list, wanted *doc.Node) bool {
	return !slices.ContainsFunc(wanted.Items(), func(item *doc.Node) bool { return !slices.ContainsFunc(list.Items(), item.Equal) })
}
