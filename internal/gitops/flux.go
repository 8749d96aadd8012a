package gitops

import (
	"path"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/tree"
)

// flux makes a source, a Kustomization for each step, and one that keeps all of these up to date.
func (p *plan) flux() ([]*objects.Object, error) {
	made, err := p.fluxSource()
	if err != nil {
		return nil, err
	}
	if p.sync.Applications != "" {
		return nil, p.refuse("applications", "`sync.applications` is for Argo CD. Under Flux each bundle has its own Kustomization already.", "remove it")
	}
	p.annotateJobsForFlux()
	for _, o := range p.sharedWithHooks {
		// Once no hook needs it, the hooks' step would prune it, and it would be gone until they had succeeded.
		if !o.IsEncrypted() {
			agent.Flux.Protect(o)
		}
	}
	source := made[0]
	root := objectName("", p.environment)
	made = append(made, p.kustomization(root, tree.SyncFolder, source))
	health := newFluxHealth(p)
	for _, s := range p.steps {
		// Without the first, Flux would apply a new tree in the order of the old one.
		names := []*doc.Node{doc.Map(text("name", root))}
		for _, other := range s.after {
			names = append(names, doc.Map(text("name", p.stepName(other))))
		}
		fields := []doc.Field{doc.F("dependsOn", doc.List(names...))}
		if s.hasDependents {
			fields = append(fields, health.fields(s)...)
			fields = append(fields, podHookHealth(s))
		}
		fields = append(fields, p.decryption(s))
		made = append(made, p.kustomization(p.stepName(s), s.folder(), source, fields...))
	}
	return made, nil
}

// annotateJobsForFlux has a Job that used to expire recreated when it changes, and one that runs once left alone.
func (p *plan) annotateJobsForFlux() {
	for _, job := range p.expiringJobs() {
		agent.Flux.Traits().Recreate.SetOn(job)
	}
	for _, o := range p.needs.all {
		if hooks.RunsOnce(o) && !o.IsEncrypted() {
			agent.FluxNeverUpdate().SetOn(o)
			// A new hook before it moves it to another step, and the old one must not prune it.
			agent.Flux.Protect(o)
		}
	}
}

// fluxSource returns the source, and then the Secret with its public key if it verifies.
func (p *plan) fluxSource() ([]*objects.Object, error) {
	kind, ref := "GitRepository", group("ref", text("branch", p.source.revision))
	keyFile, readKey, verifier := "signer.asc", openPGPKey, text("mode", "HEAD")
	if p.source.oci {
		kind = "OCIRepository"
		ref = group("ref", text("tag", p.source.revision))
		keyFile = "cosign.pub"
		readKey = cosignKey
		verifier = text("provider", "cosign")
	}
	spec := []doc.Field{text("interval", "1m"), text("url", withScheme(p.source.url)), ref, secretRef(p.sync.SecretRef)}
	var secrets []*objects.Object
	if p.sync.PublicKey != "" {
		key, err := readKey(p.sync.PublicKey)
		if err != nil {
			return nil, p.refuse("publicKey", "Flux could not verify with `sync.publicKey`: "+err.Error()+".",
				"give the public key's own text: cosign.pub for OCI, or what `gpg --export --armor` prints for git")
		}
		name := objectName("public-key", p.environment)
		secrets = append(secrets, p.object("v1", "Secret", name, group("stringData", text(keyFile, key))))
		spec = append(spec, group("verify", verifier, secretRef(name)))
	}
	return append([]*objects.Object{p.object("source.toolkit.fluxcd.io/v1", kind, objectName("", p.environment), group("spec", spec...))}, secrets...), nil
}

func (p *plan) kustomization(name, folder string, source *objects.Object, more ...doc.Field) *objects.Object {
	return p.syncObject("v1", name, group("spec", append(more,
		text("interval", "10m"),
		text("retryInterval", "1m"),
		text("path", "./"+path.Join(p.source.path, folder)),
		doc.F("prune", doc.Bool(true)),
		// Renaming an instance deletes its Kustomization, perhaps before the new one has adopted the objects.
		text("deletionPolicy", "Orphan"),
		group("sourceRef", text("kind", source.Kind()), text("name", source.Name())),
	)...))
}

func (p *plan) stepName(s *step) string {
	if s.bundle == objects.NamespacesBundle {
		return objectName("namespaces", p.environment)
	}
	return objectName(s.name, p.environment, s.bundle)
}

func secretRef(name string) doc.Field {
	if name == "" {
		return doc.F("secretRef", nil)
	}
	return group("secretRef", text("name", name))
}
