package gitops

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/tree"
)

// OwnCluster is the destination of an Application that applies to the cluster which Argo CD runs in.
const OwnCluster = "https://kubernetes.default.svc"

func (p *plan) perBundle() bool { return p.sync.Applications == "per-bundle" }

// argoCD makes one Application for the whole tree and itself, since waves order objects only within one, or else one for
// each bundle and one that keeps those up to date. None has a finalizer, so deleting it deletes nothing else.
func (p *plan) argoCD() ([]*objects.Object, error) {
	if err := refuseEncrypted(p.needs.all); err != nil {
		return nil, err
	}
	switch {
	case p.sync.PublicKey != "":
		return nil, p.refuse("publicKey", "Argo CD cannot verify with `sync.publicKey`, so it would apply a tree whoever had written it.",
			"remove `sync.publicKey`, or use Flux")
	case p.sync.DecryptionSecret != "":
		return nil, p.refuse("decryptionSecret", "Argo CD does not decrypt SOPS files, so `sync.decryptionSecret` would do nothing.",
			"remove it and use an ExternalSecret or a SealedSecret, or use Flux")
	case p.sync.SecretRef != "":
		p.warnings = append(p.warnings, p.refuse("secretRef", "Argo CD finds credentials by the repository's URL, so `sync.secretRef` does nothing.",
			"remove it, and label the Secret argocd.argoproj.io/secret-type=repository").AsWarning())
	}
	p.prepareForArgoCD()
	if !p.perBundle() {
		p.assignWaves(p.steps)
		return []*objects.Object{p.application(objectName("", p.environment), p.steps, ".", tree.SyncFolder)}, nil
	}
	// If this had the name of the one Application, a switch to per-bundle would have it prune every object.
	made := []*objects.Object{p.application(objectName("sync", p.environment), nil, tree.SyncFolder)}
	// At a switch back it prunes itself, which ends its sync. By then it must have made the one Application.
	agent.SyncOptions("PruneLast=true").SetOn(made[0])
	for _, steps := range p.joinedByAfter() {
		putLeavesLast(steps)
		p.assignWaves(steps)
		bundles := bundlesOf(steps)
		made = append(made, p.application(p.applicationName(bundles), steps, bundles...))
	}
	for _, o := range made {
		// At that switch they must all exist before the one Application prunes itself.
		o.Root = o.Root.SetString("-1", "metadata", "annotations", agent.SyncWave)
	}
	return made, nil
}

// prepareForArgoCD mends, or warns of, what Argo CD would run again or skip.
func (p *plan) prepareForArgoCD() {
	p.warnings = append(p.warnings, hooks.NameAfterContent(p.expiringJobs(), p.needs.all)...)
	excluded := agent.ArgoCD.Traits().Excluded
	for _, o := range p.needs.all {
		if slices.Contains(excluded, o.GroupKind().String()) {
			p.warnings = append(p.warnings, o.ErrorfAt(findings.Config, nil, "By default Argo CD skips every %s, and still reports the Application as synced.", o.Kind()).
				WithFix("take the kind out of `resource.exclusions` in the ConfigMap argocd-cm, or remove the object").AsWarning())
		}
	}
}

// joinedByAfter groups the steps of the bundles that `after` links. Only waves can order them, so they share an
// Application. A Namespace or a CRD needs no such help: what uses it fails, and is retried, until it is there.
func (p *plan) joinedByAfter() (groups [][]*step) {
	// Each bundle leads to another of its group, but for the one that stands for the group.
	joined := map[string]string{}
	var leaderOf func(bundle string) string
	leaderOf = func(bundle string) string {
		if joined[bundle] == "" {
			return bundle
		}
		joined[bundle] = leaderOf(joined[bundle])
		return joined[bundle]
	}
	for _, edge := range p.graph.Edges {
		if own, other := leaderOf(edge.Bundle), leaderOf(edge.Needs); edge.Reason == After && own != other {
			joined[own] = other
		}
	}
	members := map[string][]*step{}
	for _, s := range p.steps {
		leader := leaderOf(s.bundle)
		members[leader] = append(members[leader], s)
	}
	for _, s := range p.steps {
		if s.name == "" && members[s.bundle] != nil {
			groups = append(groups, members[s.bundle])
		}
	}
	return groups
}

// bundlesOf returns the bundles that have some steps, sorted.
func bundlesOf(steps []*step) (bundles []string) {
	for _, s := range steps {
		bundles = append(bundles, s.bundle)
	}
	slices.Sort(bundles)
	return slices.Compact(bundles)
}

// putLeavesLast moves the steps that nothing follows to the last wave, so that one which is stuck holds up no other.
func putLeavesLast(steps []*step) {
	deepest := slices.MaxFunc(steps, func(a, b *step) int { return a.depth - b.depth }).depth
	for _, s := range steps {
		if !s.hasDependents {
			s.depth = deepest
		}
	}
}

// applicationName names a group after all of its bundles. When one joins or leaves, the Application is replaced, and so prunes nothing.
func (p *plan) applicationName(bundles []string) string {
	if len(bundles) == 1 {
		return p.stepName(&step{bundle: bundles[0]})
	}
	// No bundle has a plus in its name, so the hash that this brings tells a and b-c from a-b and c.
	return objectName("group", p.environment, strings.Join(bundles, "+"))
}

func (p *plan) application(name string, steps []*step, folders ...string) *objects.Object {
	var sources []*doc.Node
	for _, folder := range folders {
		sources = append(sources, doc.Map(text("repoURL", p.source.url), text("targetRevision", p.source.revision), text("path", path.Join(p.source.path, folder))))
	}
	// An operator of an earlier wave may make its CRDs itself, so a kind can be unknown when the sync starts.
	options := []string{"ServerSideApply=true", "SkipDryRunOnMissingResource=true"}
	ignored := neverUpdated(steps)
	if ignored != nil {
		options = append(options, "RespectIgnoreDifferences=true")
	}
	automated := []doc.Field{doc.F("prune", doc.Bool(true)), doc.F("selfHeal", doc.Bool(true))}
	retries := doc.Int(10)
	if p.perBundle() && steps != nil {
		automated = append(automated, doc.F("allowEmpty", doc.Bool(true)))
		retries = doc.Int(-1) // It may be waiting for another Application's CRD.
	}
	return p.syncObject("v1alpha1", name, group("spec",
		text("project", "default"),
		group("destination", text("server", OwnCluster)),
		doc.F("sources", doc.List(sources...)),
		doc.F("ignoreDifferences", ignored),
		group("syncPolicy",
			group("automated", automated...),
			doc.F("syncOptions", doc.Strings(options...)),
			// With refresh, a retry takes the newest revision, so a fix does not queue behind the release that it mends.
			group("retry", doc.F("limit", retries), doc.F("refresh", doc.Bool(true)),
				group("backoff", text("duration", "10s"), doc.F("factor", doc.Int(2)), text("maxDuration", "3m"))),
		),
	))
}

// neverUpdated returns the ignoreDifferences for the objects that are only created once, or nil.
func neverUpdated(steps []*step) *doc.Node {
	var items []*doc.Node
	for _, s := range steps {
		for _, o := range s.objects {
			if hooks.RunsOnce(o) {
				items = append(items, doc.Map(text("group", o.GroupKind().Group), text("kind", o.Kind()), text("namespace", o.Namespace()), text("name", o.Name()),
					doc.F("jsonPointers", doc.Strings("/metadata/labels", "/spec"))))
			}
		}
	}
	if len(items) == 0 {
		return nil
	}
	return doc.List(items...)
}
