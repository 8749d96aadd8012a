package source

import (
	"cmp"
	"io/fs"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source/helm"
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

// chartStore is files as a [helm.Store].
type chartStore struct{ files *files }

func (s chartStore) Join(dir, written string) (string, error) {
	name, err := join(dir, written)
	return name, asPathFinding(written, err)
}

func (s chartStore) Resolve(name string) (string, fs.FileInfo, error) {
	found, err := s.files.find(name)
	if err != nil {
		return "", nil, pathFinding(name, err)
	}
	if found.info != nil {
		return found.name, found.info, nil
	}
	info, err := fs.Lstat(s.files.fsys, found.name)
	return found.name, info, asPathFinding(name, err)
}

func (s chartStore) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := s.files.find(name)
	if err != nil {
		return nil, pathFinding(name, err)
	}
	entries, err := fs.ReadDir(s.files.fsys, found.name)
	return entries, asPathFinding(name, err)
}

func (s chartStore) ReadFile(name string) ([]byte, error) {
	data, err := s.files.read(name)
	return data, asPathFinding(name, err)
}

func (s chartStore) Shown(name string) string { return s.files.shown(name) }

func (s chartStore) Fetch(repo, name, version string) ([]byte, error) {
	if s.files.remote == nil {
		return nil, nil
	}
	return s.files.remote.Chart(repo, name, version)
}

func asPathFinding(name string, err error) error {
	if err == nil {
		return nil
	}
	return pathFinding(name, err)
}
