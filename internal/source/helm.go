package source

import (
	"cmp"
	"errors"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source/helm"
	"sluice.dev/sluice/internal/watchdog"
)

// A chartKey is where a chart's files are.
type chartKey struct {
	fsys         any
	prefix, name string
}

// localChart renders a chart that lies in the project.
func (l *Loader) localChart(source project.Source, name string, target Target) ([]*objects.Object, findings.List) {
	if source.Helm.Version != "" || source.Helm.Repo != "" {
		return nil, findings.List{findings.Configf(doc.Pos{}, "`repo` and `version` pick a remote chart, and %q is read from the project.", source.Helm.Chart).
			WithFix("remove them")}
	}
	return l.renderChart(filesOfSource(source), name, source, target)
}

// renderChart renders the chart in a folder or an archive. The chart is read once, and equal releases share
// their objects, so the caller must clone them. A finding that has no place is about the source itself.
func (l *Loader) renderChart(files *files, name string, source project.Source, target Target) ([]*objects.Object, findings.List) {
	defer silence()() // Helm logs the values that it cannot merge, and they may be secret.
	defer target.watch(rendering(name), doc.Pos{File: files.shown(name)})()
	chart, unreadable := l.openChart(files, name)
	values, found := chartValues(source)
	if chart == nil || found.Err() != nil {
		return nil, append(found, unreadable...)
	}
	all, mistakes := chart.Render(helm.Release{
		Name:            cmp.Or(source.Helm.Release, target.Instance),
		Namespace:       cmp.Or(target.Namespace, "default"),
		Values:          values,
		Hooks:           source.Helm.Hooks,
		Kubernetes:      target.Cluster.Minor(),
		APIs:            target.APIs(),
		ExistingSecrets: source.Helm.Secrets == "existing",
		FreshSecrets:    target.FreshSecrets,
	})
	return all, append(found, mistakes...)
}

// A Chart is what a `helm` source names, for looking into.
type Chart struct {
	*helm.Chart
	source project.Source
}

// Chart returns a source's chart, if it has one that can be read. [Loader.Load] says why not.
func (l *Loader) Chart(source project.Source) (_ *Chart, readable bool) {
	if source.Helm == nil {
		return nil, false
	}
	source, found := inRemoteTree(source)
	if found != nil {
		return nil, false
	}
	chart, err := l.OpenChart(source)
	if err != nil {
		return nil, false
	}
	return &Chart{chart, source}, true
}

// Values returns what the source gives the chart, from its files too.
func (c *Chart) Values() *doc.Node {
	values, _ := chartValues(c.source) // Load reports the mistakes.
	return values
}

func (l *Loader) openChart(files *files, name string) (*helm.Chart, findings.List) {
	return l.charts.Get(chartKey{identity(files.fsys), files.prefix, name}, func() (*helm.Chart, findings.List) {
		defer silence()()
		return helm.Open(chartStore{files}, name, l.releases)
	})
}

// OpenChart reads the chart that a `helm` source names, once however often it is asked for.
func (l *Loader) OpenChart(source project.Source) (*helm.Chart, error) {
	files, name, found := l.locateChart(source)
	if found == nil {
		var chart *helm.Chart
		chart, found = l.openChart(files, name)
		if chart != nil {
			return chart, nil
		}
	}
	all := make(findings.List, len(found))
	for i, finding := range found {
		all[i] = aboutRepository(finding)
	}
	return nil, cmp.Or(all.Err(), errors.New("the chart cannot be read"))
}

func (l *Loader) locateChart(source project.Source) (*files, string, findings.List) {
	if isRemoteChart(source.Helm) {
		return l.remoteArchive(source)
	}
	name, err := join(source.Dir, source.Helm.Chart)
	if err != nil {
		return nil, "", findings.List{pathFinding(source.Helm.Chart, err)}
	}
	return filesOfSource(source), name, nil
}

// Install is [helm.Chart.Install], within the limits on time and memory.
func Install(chart *helm.Chart, release helm.Release, how helm.Installation, dog *watchdog.Dog) (templated, crds []*objects.Object, found findings.List) {
	defer silence()() // Helm logs the values that it cannot merge, and they may be secret.
	defer dog.Watch(rendering(release.Name))()
	return chart.Install(release, how)
}
