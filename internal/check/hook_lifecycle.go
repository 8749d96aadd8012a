package check

import (
	"cmp"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/prune"
)

// HookLifecycle names this rule.
const HookLifecycle findings.Rule = "hook-lifecycle"

var hookLifecycleRule = Rule{
	ID: HookLifecycle, run: hookLifecycle,
	Summary: "Helm or Argo CD would delete a hook that must last, or could not replace one.",
}

// hookLifecycle gives only warnings, since kubectl and Flux's Kustomizations take a hook for an ordinary object.
func hookLifecycle(x *index) {
	for _, hook := range x.installers().hooks {
		if finding, found := misusedHook(x, hook); found {
			x.report(finding.AsWarning())
		}
	}
	if len(x.installers().released) > 0 {
		for _, o := range x.objects {
			changedOwner(x, o)
		}
	}
}

func hookAnnotation(hook *objects.Object) *doc.Node {
	return cmp.Or(annotationAt(hook, "helm.sh/hook"), annotationAt(hook, "argocd.argoproj.io/hook"))
}

func misusedHook(x *index, hook *objects.Object) (finding findings.Finding, found bool) {
	const unhook = "remove the hook annotations, so that it is an ordinary object of the release"
	at := hookAnnotation(hook)
	policy := hooks.DeletePolicyOf(hook)
	isCRD := hook.Is(crdGroup, "CustomResourceDefinition")
	upgrades := hooks.AppliedAt(hook, hooks.PreUpgrade, hooks.PostUpgrade)
	_, deployed := hooks.WaveOf(hook)
	again := repeatsAt(x, hook)
	switch {
	case hooks.IsHelmHook(hook) && hooks.HasUnknownEvent(hook):
		// Helm does not read the annotations of what a chart keeps in crds/.
		return hook.Errorf(HookLifecycle, at, "Helm knows no hook %q, and would leave the object out.", at.Text()).
			WithFix("name an event such as pre-install or post-upgrade, or remove the annotation"), !isCRD
	case !deployed:
	case hook.GroupKind().Group == "apps" && hook.RunsPods() && !policy.OnSuccess:
		return hook.Errorf(HookLifecycle, at, "A hook is not part of the release. This %s would never be rolled out or uninstalled, only left as it is or deleted and made again, "+
			"and a sync that waits for the hook to finish may hang.", hook.Kind()).WithFix(unhook), true
	case isCRD && upgrades:
		return hook.Errorf(HookLifecycle, at, "Helm 3 never deletes a CRD that is a hook, so an upgrade would fail with \"already exists\". Argo CD does delete it, with all its objects.").
			WithFix(unhook + ", or move it to the chart's crds/"), true
	case again != "" && policy.BeforeCreation && (isCRD || hook.Is("", "Namespace") || hook.Is("", "PersistentVolumeClaim") && !policy.OnSuccess):
		return hook.Errorf(HookLifecycle, at, "A hook is deleted before it is made again. At %s this %s would lose all that it holds, or hang in Terminating.", again, hook.Kind()).
			WithFix(unhook), true
	case hook.Is("", "Namespace") && policy.OnSuccess && holdsOrdinaryObjects(x, hook.Name()):
		return hook.Errorf(HookLifecycle, at, "This Namespace is deleted once the hooks have succeeded, and the release's objects in it with it.").WithFix(unhook), true
	case upgrades && hook.Name() != "" && !policy.BeforeCreation:
		return unreplacedHook(hook, policy)
	}
	return finding, false
}

// repeatsAt names the occasion on which a hook is made again, or is "".
func repeatsAt(x *index, hook *objects.Object) string {
	switch {
	case hooks.AppliedAt(hook, hooks.PreUpgrade, hooks.PostUpgrade):
		return "each upgrade"
	case x.installersFor(hook).argoCD:
		return "each sync by Argo CD"
	}
	return ""
}

func holdsOrdinaryObjects(x *index, namespace string) bool {
	return slices.ContainsFunc(x.objects, func(o *objects.Object) bool { return o.Namespace() == namespace && !hooks.IsHook(o) })
}

// unreplacedHook judges a hook for upgrades whose policy leaves out before-hook-creation.
func unreplacedHook(hook *objects.Object, policy hooks.DeletePolicy) (finding findings.Finding, found bool) {
	outcome := "has succeeded"
	switch {
	case hooks.Expires(hook):
		return finding, false
	case policy.OnSuccess && (policy.OnFailure || !hooks.RunsToCompletion(hook)):
		return finding, false
	case policy.OnSuccess:
		outcome = "has failed"
	}
	at := annotationAt(hook, "helm.sh/hook-delete-policy")
	return hook.Errorf(HookLifecycle, at, "With this policy the hook stays when it %s, and Helm's next upgrade would then fail with \"already exists\".", outcome).
		WithFix("add before-hook-creation to the policy"), at != nil
}

// changedOwner finds an object that has become a Helm hook since the baseline, or has stopped being one.
func changedOwner(x *index, o *objects.Object) {
	before := x.installers().released[x.identity(o)]
	if in := x.installersFor(o); before == nil || in.certain && !in.helm || hooks.IsHelmHook(before) == hooks.IsHelmHook(o) {
		return
	}
	if hooks.IsHelmHook(o) {
		if !hooks.RunsToCompletion(o) && !hooks.AppliedAt(o, hooks.PostUpgrade) && !hooks.DeletePolicyOf(o).OnSuccess && !prune.IsKeptByHelm(before) && !prune.IsKeptByHelm(o) {
			x.report(o.Errorf(HookLifecycle, hookAnnotation(o), "This was an ordinary object in the last release. As a hook it has left the release, so Helm would delete it during the upgrade.").
				WithFix("give the hook another name, or first release the object with helm.sh/resource-policy: keep").AsWarning())
		}
		return
	}
	stays := hooks.AppliedAt(before, hooks.PreInstall, hooks.PostInstall, hooks.PreUpgrade, hooks.PostUpgrade) && !hooks.DeletePolicyOf(before).OnSuccess && !hooks.Expires(before)
	if stays && annotationAt(before, "meta.helm.sh/release-name") == nil {
		x.report(o.Errorf(HookLifecycle, o.Get("metadata", "name"), "This was a hook in the last release, and Helm does not own what a hook made, so the upgrade would fail with \"invalid ownership metadata\".").
			WithFix("keep it a hook or rename it; or upgrade once with --take-ownership").AsWarning())
	}
}
