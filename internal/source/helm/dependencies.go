package helm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// complete adds the dependencies that charts/ lacks, as `helm dependency build` would.
// dir is the chart's folder, and is empty for an archive.
func (r *reader) complete(files []file, dir string) ([]file, error) {
	parent, err := load(files)
	if err != nil {
		return nil, err
	}
	vendored := parent.Dependencies()
	var added []*chart.Chart
	for i, wanted := range parent.Metadata.Dependencies {
		named := func(c *chart.Chart) bool { return c.Name() == wanted.Name }
		fits := func(c *chart.Chart) bool {
			return named(c) && (wanted.Version == "" || chartutil.IsCompatibleRange(wanted.Version, c.Metadata.Version))
		}
		if slices.ContainsFunc(vendored, named) || slices.ContainsFunc(added, fits) {
			continue
		}
		pos := declared(files, `(?ms)^dependencies:.*?\bname: *["']?`+regexp.QuoteMeta(wanted.Name)+`(?:[^\w\n.-]|$)`)
		inner, err := r.dependency(parent, wanted, dir)
		if err != nil {
			return nil, placed(err, pos)
		}
		sub, err := load(inner)
		if err != nil {
			return nil, err
		}
		if !fits(sub) {
			return nil, findings.Configf(pos, "The chart needs %s %s, but %s holds %s %s.", wanted.Name, wanted.Version, wanted.Repository, sub.Name(), sub.Metadata.Version).
				WithFix("correct the dependency's name or version")
		}
		added = append(added, sub)
		files = append(files, below(fmt.Sprintf("charts/dependency %d", i), inner)...)
	}
	return files, nil
}

// lockedVersion prefers what Chart.lock chose from a dependency's range.
func lockedVersion(parent *chart.Chart, wanted *chart.Dependency) string {
	if parent.Lock != nil {
		for _, locked := range parent.Lock.Dependencies {
			if locked != nil && locked.Name == wanted.Name && locked.Repository == wanted.Repository && chartutil.IsCompatibleRange(wanted.Version, locked.Version) {
				return locked.Version
			}
		}
	}
	return wanted.Version
}

func (r *reader) dependency(parent *chart.Chart, wanted *chart.Dependency, dir string) ([]file, error) {
	if scheme, _, _ := strings.Cut(wanted.Repository, "://"); dir != "" && slices.Contains([]string{"https", "http", "oci"}, scheme) {
		switch data, err := r.store.Fetch(wanted.Repository, wanted.Name, lockedVersion(parent, wanted)); {
		case err != nil:
			return nil, err
		case data != nil:
			return r.unpack("chart:"+wanted.Name+".tgz", data, 0)
		}
	}
	written, isLocal := strings.CutPrefix(wanted.Repository, "file://")
	if !isLocal || dir == "" {
		return nil, findings.Configf(doc.Pos{}, "The chart depends on %s, which is not in its charts/ folder.", wanted.Name).
			WithFix("run `helm dependency build` on the chart, and keep what it puts in charts/")
	}
	name, err := r.store.Join(dir, written)
	if err != nil {
		return nil, err
	}
	return r.open(name)
}
