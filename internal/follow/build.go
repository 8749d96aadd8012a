package follow

import (
	"io/fs"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/source"
)

// A buildKey is all that a build depends on.
type buildKey struct {
	files                        fs.FS
	dir, kustomization           string
	unrestricted, keepCiphertext bool
}

// Build runs kustomize on a folder, whose file system must be comparable. A unit that is expanded again
// for another reason does not pay for it twice.
func (s *Scope) Build(folder source.Folder, options source.BuildOptions) ([]*objects.Object, error) {
	all, err := s.build(folder, options)
	if err == nil {
		s.builds = append(s.builds, units.Build{Folder: folder.Shown("."), Kustomization: options.Kustomization})
	}
	return all, err
}

func (s *Scope) build(folder source.Folder, options source.BuildOptions) ([]*objects.Object, error) {
	options.OpensBlock = s.opensBlock
	// Charts ask about the cluster, so a build that meets one is not kept. All that is kept is that it does.
	const hasCharts findings.Rule = "has-charts"
	alone := options
	if options.Inflate != nil {
		alone.Inflate = func(source.HelmChart) ([]*objects.Object, error) { return nil, findings.Finding{Rule: hasCharts} }
	}
	key := buildKey{folder.Tree().FS, folder.Tree().Dir, options.Kustomization.String(), options.Unrestricted, options.KeepCiphertext}
	all, found := s.task.builds.Get(key, func() ([]*objects.Object, findings.List) { return folder.Build(alone, s.walk.dog) })
	if len(found) > 0 && found[0].Rule == hasCharts {
		all, found = folder.Build(options, s.walk.dog)
	}
	copies := make([]*objects.Object, len(all))
	for i, o := range all {
		copies[i] = o.Clone()
	}
	return copies, s.Check(found)
}

// PostRender runs objects through a kustomization that lists no resources.
func (s *Scope) PostRender(all []*objects.Object, kustomization *doc.Node) ([]*objects.Object, error) {
	edited, found := source.PostRender(all, source.BuildOptions{Kustomization: kustomization, OpensBlock: s.opensBlock}, s.walk.dog)
	return edited, s.Check(found)
}
