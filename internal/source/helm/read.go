package helm

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

const byteOrderMark = "\ufeff"

var packedSubchart = regexp.MustCompile(`^(charts/[^_./][^/]*/)*charts/[^_./][^/]*\.tgz$`)

// A reader gathers the files of one chart.
type reader struct {
	store Store
	// budget bounds what all the archives together unpack to.
	budget *archive.BudgetedReader
	// within holds the charts whose dependencies are being read.
	within []string
}

// contents are the files of a chart and of all that it depends on.
type contents struct {
	files []file
	// loaded gives them to Helm's loader, once.
	loaded func() (*chart.Chart, error)
}

func contentsOf(files []file) contents {
	return contents{files, sync.OnceValues(func() (*chart.Chart, error) { return load(files) })}
}

func (r *reader) open(name string) (contents, error) {
	resolved, info, err := r.store.Resolve(name)
	if err != nil {
		return contents{}, err
	}
	if !info.IsDir() {
		data, err := r.store.ReadFile(name)
		if err != nil {
			return contents{}, err
		}
		files, err := r.unpack(r.store.Shown(name), data, 0)
		if err != nil {
			return contents{}, err
		}
		return r.complete(files, "")
	}
	if slices.Contains(r.within, resolved) {
		return contents{}, findings.Configf(doc.Pos{}, "The chart in %q depends on itself.", name).WithFix("remove one of the dependencies")
	}
	r.within = append(r.within, resolved)
	defer func() { r.within = r.within[:len(r.within)-1] }()

	files, err := r.folder(name)
	if err != nil {
		return contents{}, err
	}
	return r.complete(files, name)
}

func (r *reader) unpack(shown string, data []byte, depth int) ([]file, error) {
	if depth > archive.MaxChartDependencyDepth {
		return nil, findings.Configf(doc.Pos{}, "%q lies more than %d archives deep.", shown, archive.MaxChartDependencyDepth).WithFix("flatten the chart")
	}
	entries, err := archive.LoadArchiveFilesWithBudget(bytes.NewReader(data), r.budget)
	if err != nil {
		return nil, findings.Configf(doc.Pos{}, "%q is not a chart's archive: %v.", shown, err).
			WithFix("name the folder that holds Chart.yaml, or a file that `helm package` made")
	}
	files := make([]file, len(entries))
	for i, entry := range entries {
		files[i] = file{entry.Name, shown + "/" + entry.Name, entry.Data}
	}
	return r.unpackSubcharts(files, depth+1)
}

// unpackSubcharts turns the archives in charts/ into folders, so that their files have positions too.
func (r *reader) unpackSubcharts(files []file, depth int) ([]file, error) {
	var all []file
	for _, f := range files {
		if !packedSubchart.MatchString(f.name) {
			all = append(all, f)
			continue
		}
		inner, err := r.unpack(f.shown, f.data, depth)
		if err != nil {
			return nil, err
		}
		all = append(all, below(f.name+".d", inner)...)
	}
	return all, nil
}

func below(dir string, files []file) []file {
	for i := range files {
		files[i].name = dir + "/" + files[i].name
	}
	return files
}

func (r *reader) folder(dir string) ([]file, error) {
	entries, err := r.store.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if !holds(metadataFile) {
		return nil, findings.Configf(doc.Pos{}, "%q has no Chart.yaml, so it is not a chart.", dir).
			WithFix("correct the path, which is relative to the folder of the file that names it")
	}
	rules := ignore.Empty()
	if name := path.Join(dir, ignore.HelmIgnore); holds(ignore.HelmIgnore) {
		text, err := r.store.ReadFile(name)
		if err != nil {
			return nil, err
		}
		rules, err = ignore.Parse(bytes.NewReader(text))
		if err != nil {
			return nil, findings.Configf(doc.Pos{File: r.store.Shown(name), Line: 1}, "Helm cannot use a pattern in this file: %v.", err).WithFix("correct the pattern")
		}
	}
	rules.AddDefaults()
	files, err := r.walk(dir, "", rules, nil)
	if err != nil {
		return nil, err
	}
	return r.unpackSubcharts(files, 0)
}

// walk reads the folder dir of the chart in root. above holds the folders on the way there, without links.
func (r *reader) walk(root, dir string, rules *ignore.Rules, above []string) ([]file, error) {
	entries, err := r.store.ReadDir(path.Join(root, dir))
	if err != nil {
		return nil, err
	}
	var files []file
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		full := path.Join(root, name)
		resolved, info, err := r.store.Resolve(full)
		if err != nil {
			if link, unreadable := entry.Info(); unreadable == nil && rules.Ignore(name, link) {
				continue
			}
			return nil, err
		}
		switch {
		case rules.Ignore(name, info):
		case slices.Contains(above, resolved):
			return nil, findings.Configf(doc.Pos{}, "%q goes through links that lead in a circle.", full).WithFix("remove the link, or list it in .helmignore")
		case info.IsDir():
			inner, err := r.walk(root, name, rules, append(above, resolved))
			if err != nil {
				return nil, err
			}
			files = append(files, inner...)
		default:
			data, err := r.store.ReadFile(full)
			if err != nil {
				return nil, err
			}
			files = append(files, file{name, r.store.Shown(full), bytes.TrimPrefix(data, []byte(byteOrderMark))})
		}
	}
	return files, nil
}

// complete adds the dependencies that charts/ lacks, as `helm dependency build` would.
// dir is the chart's folder, and is empty for an archive.
func (r *reader) complete(files []file, dir string) (contents, error) {
	own := contentsOf(files)
	parent, err := own.loaded()
	if err != nil {
		return contents{}, err
	}
	vendored := parent.Dependencies()
	var added []*chart.Chart
	var missing findings.List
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
			missing = append(missing, placed(err, pos)...)
			continue
		}
		sub, err := inner.loaded()
		if err != nil {
			return contents{}, err
		}
		if !fits(sub) {
			missing = append(missing, findings.Configf(pos, "The chart needs %s %s, but %s holds %s %s.", wanted.Name, wanted.Version, wanted.Repository, sub.Name(), sub.Metadata.Version).
				WithFix("correct the dependency's name or version"))
			continue
		}
		added = append(added, sub)
		files = append(files, below(fmt.Sprintf("charts/dependency %d", i), inner.files)...)
	}
	if len(added) == 0 {
		return own, missing.Err()
	}
	return contentsOf(files), missing.Err()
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

func (r *reader) dependency(parent *chart.Chart, wanted *chart.Dependency, dir string) (contents, error) {
	if scheme, _, _ := strings.Cut(wanted.Repository, "://"); dir != "" && slices.Contains([]string{"https", "http", "oci"}, scheme) {
		switch data, err := r.store.Fetch(wanted.Repository, wanted.Name, lockedVersion(parent, wanted)); {
		case err != nil:
			return contents{}, err
		case data != nil:
			files, err := r.unpack("chart:"+wanted.Name+".tgz", data, 0)
			return contentsOf(files), err
		}
	}
	written, isLocal := strings.CutPrefix(wanted.Repository, "file://")
	if !isLocal || dir == "" {
		return contents{}, findings.Configf(doc.Pos{}, "The chart depends on %s, which is not in its charts/ folder.", wanted.Name).
			WithFix("run `helm dependency build` on the chart, and keep what it puts in charts/")
	}
	name, err := r.store.Join(dir, written)
	if err != nil {
		return contents{}, err
	}
	return r.open(name)
}
