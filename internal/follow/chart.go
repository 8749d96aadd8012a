package follow

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/hooks"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/units"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/source/helm"
)

// A Chart is one that is ready to be installed.
type Chart struct {
	*helm.Chart
	// origin says where it is.
	origin units.Release
}

// OpenChart fetches a chart. Without a repo, name is an oci:// reference or the URL of an archive. The version may be a range.
func (s *Scope) OpenChart(repo, name, version string) (Chart, error) {
	if repo == "" && !strings.Contains(name, "://") {
		return Chart{}, findings.Configf(doc.Pos{}, "The chart %q has no repository.", name).WithFix("state the repository's URL")
	}
	stated := project.Source{Helm: &project.Helm{Repo: repo, Chart: name, Version: version}, Remote: s.walk.Remote}
	return s.openChart(stated, units.Release{Repo: repo, Chart: name, Version: version})
}

// OpenChartIn reads a chart from a folder or an archive at a path below a folder. It fetches the dependencies that charts/ lacks.
func (s *Scope) OpenChartIn(folder source.Folder, written string) (Chart, error) {
	tree := folder.Tree()
	stated := project.Source{Helm: &project.Helm{Chart: path.Clean("./" + written)}, FS: tree.FS, Dir: tree.Dir, Prefix: tree.Prefix, Remote: tree.Remote}
	origin := units.Release{Chart: path.Join(tree.Dir, written), From: strings.TrimRight(tree.Prefix, ":#")}
	if inside, local := strings.CutPrefix(folder.Shown(written), s.walk.Repository.Prefix); local {
		origin = units.Release{Chart: inside, Local: true}
	}
	return s.openChart(stated, origin)
}

// OpenChartArchive reads a chart from an archive that an object holds. Its release says no more of where it is than the file's name.
func (s *Scope) OpenChartArchive(name string, data []byte) (Chart, error) {
	name += ".tgz"
	stated := project.Source{Helm: &project.Helm{Chart: name}, FS: fstest.MapFS{name: {Data: data}}, Dir: ".", Prefix: "chart:"}
	return s.openChart(stated, units.Release{Chart: name})
}

func (s *Scope) openChart(stated project.Source, origin units.Release) (Chart, error) {
	if !s.task.rendersChart {
		return Chart{}, errPostponed
	}
	chart, err := s.walk.Loader.OpenChart(stated)
	return Chart{chart, origin}, err
}

// Install renders a chart. The release's Kubernetes and APIs are the cluster's, unless they are set.
// The objects are shared, and have no namespace unless the chart gives them one: see [Scope.Place].
func (s *Scope) Install(chart Chart, release helm.Release, how helm.Installation) (units.Release, error) {
	release.Kubernetes = cmp.Or(release.Kubernetes, s.Facts().Minor())
	if release.APIs == nil {
		release.APIs = s.ServedTo(chart)
	}
	installed := chart.origin
	installed.Name = release.Name
	installed.Namespace = release.Namespace
	installed.Values = release.Values
	installed.Defaults = how.Defaults
	if text, shown, has := chart.File("values.yaml"); has && installed.Local && how.Defaults == nil {
		installed.ChartValues, _ = ParseValues(shown, text) // Helm reports a file that it cannot read.
	}
	installed.Resolved = chart.Version()
	installed.Marked = how.ChartVersion != ""
	installed.APIs = release.APIs
	var found findings.List
	installed.Objects, installed.CRDs, found = source.Install(chart.Chart, release, how, s.walk.dog)
	if found.Err() != nil && units.HoldsUnknown(release.Values) {
		return installed, Unfollowedf("Its chart does not render without a value that only the cluster has. %s", found.Sorted()[0].Message)
	}
	return installed, s.Check(s.awayFromChart(found, &installed))
}

// MarkInstalled returns an object of a release with what Helm adds as it applies it, placed at pos. A hook gets none of it.
func MarkInstalled(root *doc.Node, release units.Release, pos doc.Pos) *doc.Node {
	if hooks.IsHelmHook(&objects.Object{Root: root}) {
		return root
	}
	return root.Set(doc.String("Helm").At(pos), "metadata", "labels", "app.kubernetes.io/managed-by").
		Set(doc.String(release.Name).At(pos), "metadata", "annotations", "meta.helm.sh/release-name").
		Set(doc.String(release.Namespace).At(pos), "metadata", "annotations", "meta.helm.sh/release-namespace")
}

// awayFromChart leaves out the warnings about the files of a chart that the user cannot edit, and moves such errors to the release.
func (s *Scope) awayFromChart(found findings.List, release *units.Release) (kept findings.List) {
	for _, finding := range found {
		switch {
		case !finding.Pos().Known() || release.IsEditable(finding.Pos()) || slices.Contains(slices.Collect(release.Values.Positions()), finding.Pos()):
			kept = append(kept, finding)
		case finding.Severity == findings.Error:
			kept = append(kept, units.FromTemplate(finding, release.Pos().Or(s.task.definition.Pos())))
		}
	}
	return kept
}

// ServedTo lists the APIs of the cluster once all other units are applied. It leaves out those that the chart never
// asks for, so that a new CRD does not have every chart rendered again.
func (s *Scope) ServedTo(chart Chart) []string {
	self := s.task.definition.ID()
	isOther := func(owner *units.Unit) bool { return owner.Object == nil || owner.Object.ID() != self }
	brought := ask(s, func(now *survey) []string {
		var crds []*objects.Object
		for _, defined := range now.crds {
			if tested, _ := chart.APITest(defined.served); tested != "" && slices.ContainsFunc(defined.owners, isOther) {
				crds = append(crds, defined.crd)
			}
		}
		return check.DefinedAPIs(crds)
	}, slices.Equal)
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.survey.stated(), brought))))
}
