package source

import (
	"io/fs"
	"path"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/redact"
)

func isRemoteChart(chart *project.Helm) bool {
	return chart != nil && (chart.Repo != "" || strings.HasPrefix(chart.Chart, "oci://") || download.MatchString(chart.Chart))
}

// remoteChart renders a chart from a repository, a registry or the URL of its archive.
func (l *Loader) remoteChart(source project.Source, target Target) ([]*objects.Object, findings.List) {
	files, name, found := l.remoteArchive(source)
	if found != nil {
		return nil, found
	}
	return l.renderChart(files, name, source, target)
}

// remoteArchive fetches a chart, and returns files that hold it under a name.
func (l *Loader) remoteArchive(source project.Source) (*files, string, findings.List) {
	stated := source.Helm
	switch {
	case source.Remote == nil:
		return nil, "", findings.List{remoteFinding(stated.Chart)}
	case stated.Repo != "" && strings.ContainsAny(stated.Chart, `:\`), stated.Repo != "" && strings.HasPrefix(stated.Chart, "."):
		return nil, "", findings.List{findings.Configf(doc.Pos{}, "With `repo`, `chart` is the name of a chart in that repository.").
			WithFix("write only the name, or remove `repo` and `version`")}
	case stated.Version != "" && download.MatchString(stated.Chart):
		return nil, "", findings.List{findings.Configf(doc.Pos{}, "`version` picks a chart from a repository, and this `chart` is the URL of one archive.").
			WithFix("remove `version`, or move the repository's URL to `repo`")}
	}
	data, err := source.Remote.Chart(stated.Repo, stated.Chart, stated.Version)
	if err != nil {
		return nil, "", findings.Unreadable("A remote source", err, doc.Pos{})
	}
	name := path.Base(redact.URL(stated.Chart))
	if stated.Version != "" {
		name += "-" + stated.Version
	}
	name = strings.TrimSuffix(strings.ReplaceAll(name, "/", "-"), ".tgz") + ".tgz"
	// A chart is read once for each file system, so equal sources share theirs.
	holder, _ := l.archives.LoadOrStore(archiveKey{stated.Repo, stated.Chart, stated.Version}, oneFile(name, data))
	return newFiles(holder.(fs.FS), "chart:"), name, nil
}

// An archiveKey is a remote chart as a source states it.
type archiveKey struct{ repo, chart, version string }
