package render

import (
	"path"
	"slices"
	"sync"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/yamlio"
)

// ReadSources goes only as far as reading every source of an environment. It runs no function.
func (r *Renderer) ReadSources(name string) (findings.List, error) {
	given, err := r.load(name)
	return separate(given.shown(name, err))
}

// load evaluates every instance of an environment, and reads its sources.
func (r *Renderer) load(name string) (loaded, error) {
	env, err := r.project.Environment(name)
	if err == nil && r.options.Kubernetes != "" {
		env, err = env.AtVersion(r.options.Kubernetes)
	}
	if err != nil {
		return loaded{}, err
	}
	l := loaded{env: env, reads: append(r.logsOf(slices.Concat(env.CRDs, env.ClusterObjects)), r.project.Common)}
	// A damaged lock is met here once, before every remote source would.
	if remote := r.project.Remote(); remote != nil {
		l.pinsImages, err = remote.PinsImages()
		if err == nil {
			l.imageMetadata, err = remote.ImageMetadata()
		}
	}
	if err != nil {
		return loaded{}, err
	}
	var found findings.List
	l.onCluster, found = r.readCluster(env)
	l.facts = refs.WithExisting(env.Cluster, l.onCluster.objects)
	policies, logs, inPolicies := r.readPolicies(env)
	l.policies = policies
	l.reads = append(l.reads, logs...)
	found = append(found, inPolicies...)
	var errs []error
	for _, stated := range env.Instances {
		bundle, err := r.project.Evaluate(env, stated)
		if err != nil {
			errs = append(errs, findings.Within(err, "", stated.Name))
			continue
		}
		instance := &instance{Instance: stated, bundle: bundle, namespace: bundle.Namespace}
		var own findings.List
		instance.objects, own = r.objectsOf(instance, r.target(l, instance))
		instance.definedAPIs = sync.OnceValue(func() []string { return check.DefinedAPIs(instance.objects) })
		found = append(found, slices.Concat(bundle.Warnings, own).In("", stated.Name)...)
		l.instances = append(l.instances, instance)
		l.reads = append(append(l.reads, bundle.Reads), r.logsOf(bundle.Sources)...)
	}
	l.reads = distinct(l.reads)
	l.kinds, err = tableOf(env, l.instances, slices.Concat(l.onCluster.crds, l.instanceObjects()))
	objects.SetKinds(l.instanceObjects(), l.kinds)
	pending, fatal := splitFatal(found)
	l.pending = pending
	return l, merge(append(errs, err, fatal)...)
}

// objectsOf returns an instance's objects: those in its CUE, then those of each source. It notes in i what each chart gave.
func (r *Renderer) objectsOf(i *instance, target source.Target) (all []*objects.Object, found findings.List) {
	for _, root := range i.bundle.Objects {
		o, err := objects.New(root)
		if mistakes, refused := findings.From(err); refused {
			found = append(found, mistakes...)
		} else {
			all = append(all, o)
		}
	}
	var inSources findings.List
	for _, stated := range i.bundle.Sources {
		read, mistakes := r.sources.Load(r.logged(stated), target)
		all = append(all, read...)
		inSources = append(inSources, mistakes...)
		if stated.Helm != nil {
			i.charts = append(i.charts, renderedChart{stated, rootsOf(read), mistakes})
		}
	}
	if len(all) > yamlio.MaxObjects {
		found = append(found, findings.Configf(i.Pos, "The bundle has more than the limit of %d objects.", yamlio.MaxObjects).WithFix("split it"))
	}
	for _, o := range all {
		o.Bundle = i.Name
	}
	return all, append(found, inSources...)
}

func (r *Renderer) read(sources []project.Source, target source.Target) (all []*objects.Object, found findings.List) {
	for _, stated := range sources {
		read, mistakes := r.sources.Load(r.logged(stated), target)
		all = append(all, read...)
		found = append(found, mistakes...)
	}
	return all, found
}

// logged returns a source whose reads are recorded.
func (r *Renderer) logged(stated project.Source) project.Source {
	if log := r.logOf(stated); log != nil {
		stated.FS = log
	}
	return stated
}

// logOf returns the log that records the reading of a source. Each path has its own, so an edit concerns only the
// environments that read it. Built-in and remote files have none, as the build and the lock fix them.
func (r *Renderer) logOf(source project.Source) *reads.Log {
	if source.Prefix != "" || source.From != "" {
		return nil
	}
	log, _ := r.sourceLogs.LoadOrStore(path.Join(source.Dir, source.Path()), reads.NewLog(source.FS))
	return log.(*reads.Log)
}

func (r *Renderer) logsOf(sources []project.Source) (logs []*reads.Log) {
	for _, source := range sources {
		logs = append(logs, r.logOf(source))
	}
	return logs
}

func distinct(logs []*reads.Log) (kept []*reads.Log) {
	seen := map[*reads.Log]bool{nil: true}
	for _, log := range logs {
		if !seen[log] {
			seen[log] = true
			kept = append(kept, log)
		}
	}
	return kept
}

// tableOf returns an environment's table of kinds: Sluice's own, with what the CRDs, the bundles and the environment say, in that order.
func tableOf(env *project.Environment, instances []*instance, crds []*objects.Object) (kinds.Table, error) {
	var stated []project.StatedKind
	for _, instance := range instances {
		stated = append(stated, instance.bundle.Kinds...)
	}
	table := objects.WithCRDs(nil, crds)
	var found findings.List
	for _, entry := range append(stated, env.Kinds...) {
		known := table.Of(entry.Kind).Scope
		if scope := entry.Meaning.Scope; scope != kinds.UnknownScope && known != kinds.UnknownScope && scope != known {
			found = append(found, findings.Configf(entry.Pos, "`kinds` says that the scope of %s is %s, but it is known to be %s.", entry.Kind, scope, known).
				WithFix("remove this `scope`: Kubernetes, the kind's CRD or another `kinds` has already said it"))
		}
		table = table.With(map[objects.GroupKind]kinds.Meaning{entry.Kind: entry.Meaning})
	}
	return table, found.Err()
}
