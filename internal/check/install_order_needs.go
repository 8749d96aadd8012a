package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A need is something without which an object never becomes healthy.
type need struct {
	at *doc.Node
	// providers are rendered objects, of which any one will do. There is at least one.
	providers []*objects.Object
	// verb leads up to the provider in a sentence, and outcome is a clause.
	verb, outcome string
	// outlasts says that what is needed stays when its provider is deleted.
	outlasts bool
	// secondary is for a need that is not worth a finding beside another.
	secondary bool
	// helmOnly is for a Namespace, which Argo CD moves ahead of what is in it.
	helmOnly bool
}

// A needFinder says what objects need of the other rendered ones.
type needFinder struct {
	*providers
	bindings map[rbac.Account][]*objects.Object
	// servers holds the accounts of the workloads that keep running.
	servers map[rbac.Account]bool
	// lateJobs are the hooks that run after the release's other objects.
	lateJobs []*objects.Object
}

func newNeedFinder(x *index) *needFinder {
	f := &needFinder{providers: x.provided(), bindings: map[rbac.Account][]*objects.Object{}, servers: map[rbac.Account]bool{}}
	for _, w := range x.workloads {
		if !hooks.RunsToCompletion(w.Object) {
			f.servers[w.account()] = true
		}
	}
	for _, binding := range x.roleBindings() {
		for _, account := range x.accountsIn(binding) {
			f.bindings[account] = append(f.bindings[account], binding)
		}
	}
	for _, hook := range x.installers().hooks {
		if wave, _ := hooks.WaveOf(hook); hook.Is("batch", "Job") && (wave.Step == hooks.After || hooks.AppliedAt(hook, hooks.PostInstall)) {
			f.lateJobs = append(f.lateJobs, hook)
		}
	}
	return f
}

func (f *needFinder) needsOf(o *objects.Object) (needs []need) {
	if f.unreadable[o] {
		return nil
	}
	// Loose manifests often hold the Namespace that --create-namespace makes. One with a chart's labels is the chart's own.
	if namespace := f.byID[providedID("", "Namespace", "", o.Namespace())]; namespace != nil && o.Namespace() != f.namespace && hasHelmLabels(namespace) && hooks.AppliedAt(o, hooks.PreInstall) {
		needs = append(needs, need{at: o.Get("metadata", "namespace"), providers: []*objects.Object{namespace}, verb: "is in", outcome: "it would be refused as NotFound", helmOnly: true})
	}
	w := f.workloadOf(o)
	if w == nil || o.Is("batch", "CronJob") || o.Get("spec", "replicas").IntOr(1) == 0 {
		return needs
	}
	needs = append(needs, f.referenced(w)...)
	if hooks.RunsToCompletion(o) {
		needs = slices.Concat(needs, f.rights(w), f.called(w))
	}
	if !hooks.IsHook(o) {
		needs = append(needs, f.awaited(w)...)
	}
	return needs
}

// referenced returns the accounts, classes, settings and claims that a pod names.
func (f *needFinder) referenced(w *workload) (needs []need) {
	for _, ref := range f.referencesOf(w.Object) {
		if !ref.Entry.Blocks || ref.Optional || ref.Unused || ref.Entry.Outcome == "" || ref.To.Name == "" || ref.To.Kind == "ServiceAccount" && ref.To.Name == "default" {
			continue
		}
		n := need{at: ref.At, verb: "needs the " + ref.To.Kind + " " + ref.To.Name + " from", outcome: ref.Entry.Outcome, outlasts: true}
		held, provided := f.provide(ref.To)
		switch {
		case held.rendered != nil:
			n = need{at: ref.At, providers: []*objects.Object{held.rendered}, verb: "needs", outcome: ref.Entry.Outcome}
		case held.maker != nil:
			n.providers = []*objects.Object{held.maker}
		case !provided && (ref.To.Kind == "Secret" || ref.To.Kind == "ConfigMap"):
			n.providers = f.creatorsOf(ref.To)
		}
		if f.areOthersRendered(w, n.providers) {
			needs = append(needs, n)
		}
	}
	return needs
}

func (f *needFinder) areOthersRendered(w *workload, all []*objects.Object) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o *objects.Object) bool { return o == w.Object || !f.isRendered(o) })
}

// creatorsOf returns the workloads that may create a Secret or a ConfigMap, and are given its name.
func (f *needFinder) creatorsOf(id objects.ID) (creators []*objects.Object) {
	for _, w := range f.allowedTo(rbac.Request{Verb: "create", Resource: f.pluralOf(id.GroupKind), Namespace: id.Namespace}) {
		if w.isTold(id.Name) || f.hasRoleFor(w, id) {
			creators = append(creators, w.Object)
		}
	}
	return creators
}

// rights returns the bindings and roles of a Job's account. Which of them it uses is not known, so any will do.
func (f *needFinder) rights(w *workload) (needs []need) {
	account := w.account()
	callsAPI := func(container *doc.Node) bool {
		_, found := scriptUse(f.index, w, container)
		return found
	}
	bindings := f.bindings[account]
	if len(bindings) == 0 || (account.Name == "default" || f.servers[account]) && objects.FindContainer(w.pod, callsAPI) == nil {
		return nil
	}
	var roles []*objects.Object
	for _, binding := range bindings {
		roles = append(roles, f.get(f.roleOf(binding)))
	}
	at := w.pod.Get("serviceAccountName")
	if at == nil {
		at = w.pod
	}
	for _, providers := range [][]*objects.Object{bindings, roles} {
		if !slices.Contains(providers, nil) && f.areOthersRendered(w, providers) {
			needs = append(needs, need{at: at, providers: providers, verb: "gets its rights from", outcome: "its requests would be Forbidden", secondary: true})
		}
	}
	return needs
}

// called returns the release's Services that a Job is told to connect to, and the workloads behind them.
func (f *needFinder) called(w *workload) (needs []need) {
	// A Job that makes a certificate is given the names of Services, and calls none.
	if containsAny(w.Name(), "cert", "tls") || objects.FindContainer(w.pod, func(c *doc.Node) bool { return saysAny(c.Get("image"), "cert") }) != nil {
		return nil
	}
	t := f.traffic()
	for _, address := range t.addressesOf(w) {
		name, inCluster := t.serviceNameOf(address.host, w.Namespace())
		id := providedID("", "Service", name.namespace, name.name)
		service := f.byID[id]
		if !inCluster || service == nil || address.source == fromFile {
			continue
		}
		n := need{at: address.at, verb: "connects to", outcome: "nothing would answer at " + address.host, secondary: true}
		if address.holder != w.Object {
			n.at = w.pod
		}
		var servers []*objects.Object
		for _, server := range t.podsBehind(service) {
			servers = append(servers, server.Object)
		}
		for _, n.providers = range [][]*objects.Object{servers, {service}} {
			if f.areOthersRendered(w, n.providers) {
				needs = append(needs, n)
			}
		}
	}
	return needs
}

// awaited returns the late hooks that an init container waits for: by their name, or as "the migrations".
func (f *needFinder) awaited(w *workload) (needs []need) {
	if len(f.lateJobs) == 0 {
		return nil
	}
	for _, container := range w.pod.Get("initContainers").Items() {
		name := container.Get("name").Str()
		words := strings.FieldsFunc(objects.CommandLine(container), func(r rune) bool { return strings.ContainsRune(" \t\n=,;/\"'", r) })
		waitsForJob := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "job") })
		waitsForMigration := containsAny(name, "wait", "check") && strings.Contains(name, "migrat")
		for _, job := range f.lateJobs {
			migrates := strings.Contains(job.Name(), "migrat") && job.Namespace() == w.Namespace()
			if waitsForJob && slices.Contains(words, job.Name()) || waitsForMigration && migrates {
				needs = append(needs, need{at: container.Get("name"), providers: []*objects.Object{job}, verb: "waits for", outcome: "each would wait for the other", outlasts: true})
			}
		}
	}
	return needs
}
