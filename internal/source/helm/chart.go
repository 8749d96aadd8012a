// Package helm renders a chart with Helm's own engine, into the objects that `helm template` prints.
package helm

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

const metadataFile = "Chart.yaml"

// A Store holds charts. Its errors are findings.
type Store interface {
	// Join returns the name of a path that was written in dir.
	Join(dir, written string) (string, error)
	// Resolve follows links, and returns the name that they lead to.
	Resolve(name string) (resolved string, info fs.FileInfo, err error)
	ReadDir(name string) ([]fs.DirEntry, error)
	ReadFile(name string) ([]byte, error)
	// Shown returns a file's name as positions give it.
	Shown(name string) string
	// Fetch returns the archive of a chart in a repository or a registry, or nil if the store fetches nothing.
	Fetch(repo, name, version string) ([]byte, error)
}

// A Chart is the files of a chart and of all that it depends on. It is safe for concurrent use.
type Chart struct {
	files []file
	// shown finds a file by its [identity].
	shown map[*byte]string
	// loaded is what Helm makes of the files. Helm edits a chart on the way, so each render takes a [copyOf] it.
	loaded func() (*chart.Chart, error)

	shared   *Shared
	schemas  memo.Values[*byte, compiledSchema, error]
	apiTests memo.Value[string, doc.Pos]
	// readsAPIs reports whether any template names the cluster's APIs.
	readsAPIs func() bool
}

// A file has a name within its chart, and another in positions.
type file struct {
	name, shown string
	data        []byte
}

// Open reads a chart from a folder or an archive.
func Open(store Store, name string, shared *Shared) (*Chart, findings.List) {
	r := &reader{store: store, budget: archive.NewBudgetedReader(archive.MaxDecompressedChartSize, archive.MaxChartTarEntryCount)}
	read, err := r.open(name)
	if err != nil {
		return nil, placed(err, doc.Pos{})
	}
	c := &Chart{files: read.files, shown: map[*byte]string{}, loaded: read.loaded, shared: shared}
	c.readsAPIs = sync.OnceValue(c.namesCapability)
	for _, f := range c.files {
		if len(f.data) > 0 {
			c.shown[identity(f.data)] = f.shown
		}
	}
	return c, nil
}

// at returns a line of the file that holds data.
func (c *Chart) at(data []byte, line int) doc.Pos {
	if len(data) == 0 {
		return doc.Pos{}
	}
	return doc.Pos{File: c.shown[identity(data)], Line: line}
}

// load parses a chart's metadata and values, and those of its subcharts.
func load(files []file) (*chart.Chart, error) {
	buffered := make([]*archive.BufferedFile, len(files))
	for i, f := range files {
		buffered[i] = &archive.BufferedFile{Name: f.name, Data: f.data}
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, loadFinding(files, err)
	}
	// Helm lists subcharts in the order of a Go map.
	for _, c := range family(loaded) {
		slices.SortFunc(c.Dependencies(), func(a, b *chart.Chart) int {
			return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
		})
	}
	return loaded, nil
}

// copyOf copies what a render may edit: the metadata, the list of subcharts and the templates' entries.
// Helm copies the values itself before it merges them.
func copyOf(original *chart.Chart) *chart.Chart {
	metadata := *original.Metadata
	metadata.Annotations = maps.Clone(metadata.Annotations)
	metadata.Dependencies = copyEach(metadata.Dependencies)
	own := *original
	own.Metadata = &metadata
	own.Templates = copyEach(original.Templates)
	own.SetDependencies()
	for _, sub := range original.Dependencies() {
		own.AddDependency(copyOf(sub))
	}
	return &own
}

// copyEach keeps a nil list nil, which to Helm is not the same as an empty one.
func copyEach[T any](originals []*T) []*T {
	copies := slices.Clone(originals)
	for i, original := range originals {
		copies[i] = new(*original)
	}
	return copies
}

// family returns a chart and all the charts below it.
func family(c *chart.Chart) []*chart.Chart {
	all := []*chart.Chart{c}
	for _, sub := range c.Dependencies() {
		all = append(all, family(sub)...)
	}
	return all
}

// declared returns the line of a chart's metadata on which a match of pattern ends.
func declared(files []file, pattern string) doc.Pos {
	for _, f := range files {
		if f.name != metadataFile && f.name != "requirements.yaml" {
			continue
		}
		if match := regexp.MustCompile(pattern).FindIndex(f.data); match != nil {
			return doc.Pos{File: f.shown, Line: bytes.Count(f.data[:match[1]], []byte("\n")) + 1}
		}
	}
	return doc.Pos{}
}

// templatesOf returns the text of each template, under the name that the engine gives it.
func templatesOf(root *chart.Chart) map[string][]byte {
	templates := map[string][]byte{}
	for _, c := range family(root) {
		for _, template := range c.Templates {
			templates[path.Join(c.ChartFullPath(), template.Name)] = template.Data
		}
	}
	return templates
}

// crdsOf returns the files in every crds/ folder. A subchart under two aliases gives its own once.
func crdsOf(root *chart.Chart) [][]byte {
	var all [][]byte
	for _, crd := range root.CRDObjects() {
		if data := crd.File.Data; !slices.ContainsFunc(all, func(other []byte) bool { return bytes.Equal(data, other) }) {
			all = append(all, data)
		}
	}
	return all
}
