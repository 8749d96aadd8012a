// Package source reads the manifests that a bundle takes from files: plain YAML, kustomizations, charts and KfDefs.
package source

import (
	"io/fs"
	"reflect"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source/helm"
)

// A Loader reads each distinct source once, however many environments name it. It is safe for concurrent use.
type Loader struct {
	reads  memo.Values[key, []*objects.Object, findings.List]
	charts memo.Values[chartKey, *helm.Chart, findings.List]
	// releases holds what the releases of all those charts have in common.
	releases *helm.Shared
	// archives holds each remote chart, by its archiveKey, as a file system.
	archives sync.Map
}

// A key is what a source reads, wherever it was named.
type key struct {
	fsys         any
	prefix, path string
	kustomize    bool
	kfDef        string
}

// NewLoader returns a Loader that has read nothing.
func NewLoader() *Loader { return &Loader{releases: helm.NewShared()} }

// Load returns a source's objects, which are the caller's to edit. There may be both objects and findings.
func (l *Loader) Load(source project.Source, target Target) ([]*objects.Object, findings.List) {
	if source.From != "" {
		return l.loadFrom(source, target)
	}
	shared, found := l.shared(source, target)
	all := make([]*objects.Object, len(shared))
	for i, o := range shared {
		all[i] = o.Clone()
	}
	return all, found.OrAt(source.Pos)
}

// shared returns objects that other sources may be given too. A finding that has no place is about the source itself.
func (l *Loader) shared(source project.Source, target Target) ([]*objects.Object, findings.List) {
	if isRemoteChart(source.Helm) {
		return l.remoteChart(source, target)
	}
	written := source.Path()
	if strings.Contains(written, "://") || strings.HasPrefix(written, "git@") {
		return nil, findings.List{remoteFinding(written)}
	}
	name, err := join(source.Dir, written)
	if err != nil {
		return nil, findings.List{pathFinding(written, err)}
	}
	defer target.watch(Reading(name), source.Pos)()
	if source.Helm != nil {
		return l.localChart(source, name, target)
	}
	return l.read(source, name)
}

// read reads name, the first time that it is asked for. A finding that has no place is about the source itself.
func (l *Loader) read(source project.Source, name string) ([]*objects.Object, findings.List) {
	k := key{identity(source.FS), source.Prefix, name, source.Kustomize != "", kfDefKey(source)}
	return l.reads.Get(k, func() ([]*objects.Object, findings.List) {
		files := filesOfSource(source)
		if source.KfDef != nil {
			return readKfDef(files, name, source)
		}
		if k.kustomize {
			return readKustomization(files, name)
		}
		return readYAML(files, name)
	})
}

// identity returns a value that can stand for a file system in a map's key.
func identity(fsys fs.FS) any {
	switch value := reflect.ValueOf(fsys); {
	case value.Comparable():
		return fsys
	case value.Kind() == reflect.Map:
		return value.UnsafePointer()
	}
	return &fsys // Nothing tells it from another, so it is never shared.
}
