package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

const helmLooksUpKinds = "Helm looks up every kind before it applies a chart's templates"

// follows reports whether a hook or a wave puts o after another object, or leaves it out of an install.
func follows(o, other *objects.Object) bool {
	wave, synced := hooks.WaveOf(o)
	otherWave, _ := hooks.WaveOf(other)
	return !synced || wave.Compare(otherWave) > 0
}

// resourcesBesideCRDs reports the first custom resource that one apply would send along with its own CRD.
// Flux and Argo CD put CRDs first, and so does Helm with those in crds/, which get no labels from the chart.
func resourcesBesideCRDs(x *index) {
	in := x.installers()
	if len(x.crds) == 0 || in.agentTitle() != "" {
		return
	}
	// A chart may have none of Helm's labels, but it seldom brings its Namespace, as manifests for kubectl do.
	if !in.helm && !slices.ContainsFunc(x.ofKind("", "Namespace"), x.isRendered) {
		return
	}
	for _, o := range x.objects {
		crd := x.crds[o.GroupKind()]
		if crd == nil || !x.isRendered(crd) || x.unreadable[o] || x.facts.APIs[o.APIVersion()] || x.isReleased(crd) || x.isDeclared(crd) {
			continue
		}
		cause := "kubectl does not wait for a CRD before it sends the objects beside it"
		fix := "apply the CRD first, and wait until it is Established"
		if in.helm {
			if !hasHelmLabels(crd) && !hooks.IsHelmHook(crd) || hooks.IsHelmHook(o) && !follows(crd, o) {
				continue
			}
			cause = helmLooksUpKinds
			fix = "move the CRD to the chart's crds/ or to a chart of its own, or make this object a post-install and post-upgrade hook"
		}
		x.report(o.Errorf(InstallOrder, o.Get("kind"), "This %s comes with its own CRD, and %s, so a first install would fail with \"no matches for kind\".", o.Kind(), cause).
			WithFix(fix).AsWarning())
		return
	}
}

// resourcesBesideWebhooks reports, for each server of webhooks that fail closed, the first custom resource that arrives with it.
func resourcesBesideWebhooks(x *index) {
	said := map[*workload]bool{}
	for _, config := range slices.Concat(x.ofKind(admissionGroup, "MutatingWebhookConfiguration"), x.ofKind(admissionGroup, "ValidatingWebhookConfiguration")) {
		for _, c := range callbacksOf(x, config) {
			if !c.failsClosed() {
				continue
			}
			server := c.servers[0]
			if said[server] || !x.isRendered(server.Object) || x.isReleased(server.Object) || x.isDeclared(server.Object) {
				continue
			}
			i := slices.IndexFunc(x.objects, func(o *objects.Object) bool {
				return !o.GroupKind().IsBuiltin() && x.areAppliedTogether(o, server.Object) && mustAdmit(x, c.webhook, o) && !follows(o, server.Object) && !follows(config, o)
			})
			if i < 0 {
				continue
			}
			said[server] = true
			o := x.objects[i]
			x.report(o.Errorf(InstallOrder, o.Get("kind"), "The webhook %s must admit this %s, and the %s that serves it is installed at the same time. "+
				"If the webhook is registered first, a first install would fail with \"failed calling webhook\".", c.webhook.Get("name").Str(), o.Kind(), server.Blame()).
				WithFix("apply the custom resources once the webhook is ready: in a release of their own, a later sync wave, or post-install hooks with --wait").AsWarning())
		}
	}
}

// mustAdmit reports whether a webhook is sure to be asked about the creation of o.
func mustAdmit(x *index, webhook *doc.Node, o *objects.Object) bool {
	group := o.GroupKind().Group
	resource := x.pluralOf(o.GroupKind())
	matchesRule := slices.ContainsFunc(webhook.Get("rules").Items(), func(rule *doc.Node) bool {
		resources := rule.Get("resources").Strs()
		return rbac.Covers(rule.Get("apiGroups").Strs(), group) && rbac.Covers(rule.Get("operations").Strs(), "CREATE") &&
			(rbac.Covers(resources, resource) || slices.Contains(resources, "*/*"))
	})
	if !matchesRule || !objects.LabelSelector(webhook.Get("objectSelector")).Matches(o.Get("metadata", "labels")) {
		return false
	}
	if x.identity(o).Namespace == "" {
		return true
	}
	matches, known := x.matchNamespace(webhook.Get("namespaceSelector"), o.Namespace())
	return matches && known
}

// claimsWithoutConsumer finds a claim that stays Pending while an installer waits for it to be Bound.
func claimsWithoutConsumer(x *index) {
	var waiting []*objects.Object
	for _, o := range x.ofKind("", "PersistentVolumeClaim") {
		if x.isRendered(o) && !x.unreadable[o] && !hooks.IsHook(o) && !x.isDeclared(o) && o.Get("spec", "volumeName").Str() == "" && waitsForConsumer(x, newClaim(x, o, o.Root).class) {
			waiting = append(waiting, o)
		}
	}
	// Claims with no workload beside them are meant for another release.
	if len(waiting) == 0 || len(x.workloads) == 0 {
		return
	}
	users, mentioned := claimUsers(x)
	for _, o := range waiting {
		mounters := users[x.identity(o)]
		startsWithIt := func(w *workload) bool {
			return !w.Is("batch", "CronJob") && w.Get("spec", "replicas").IntOr(1) > 0 && !follows(w.Object, o)
		}
		if mentioned[o.Name()] || slices.ContainsFunc(mounters, startsWithIt) || x.provided().isStatefulSetClaim(x.identity(o)) {
			continue
		}
		cause := "nothing mounts it"
		if len(mounters) > 0 {
			cause = "the " + mounters[0].Blame().String() + " that mounts it starts no pod along with it"
		}
		x.report(o.Errorf(InstallOrder, o.Get("metadata", "name"), "This claim's class binds it only when a pod uses it, and %s. It would stay Pending, and hold up `helm --wait`, Flux or Argo CD.", cause).
			WithFix("remove the claim, mount it in a pod that is applied with it, or use a class with volumeBindingMode: Immediate").AsWarning())
	}
}

func waitsForConsumer(x *index, class string) bool {
	if known := x.find(storageGroup, "StorageClass", "", class); known != nil {
		return known.Get("volumeBindingMode").Str() == "WaitForFirstConsumer"
	}
	// This provisioner has to be told the pod's node.
	return provisionerOf(x, class) == "rancher.io/local-path"
}

// claimUsers returns the workloads that mount each claim, and every text in a custom resource, whose operator may mount one.
func claimUsers(x *index) (users map[objects.ID][]*workload, mentioned map[string]bool) {
	users = map[objects.ID][]*workload{}
	for _, w := range x.allWorkloads() {
		for _, ref := range x.referencesOf(w.Object) {
			if ref.To.Kind == "PersistentVolumeClaim" {
				users[ref.To] = append(users[ref.To], w)
			}
		}
	}
	mentioned = map[string]bool{}
	for _, o := range x.known {
		if !o.GroupKind().IsBuiltin() {
			o.Get("spec").Any(func(n *doc.Node) bool {
				mentioned[n.Str()] = true
				return false
			})
		}
	}
	return users, mentioned
}
