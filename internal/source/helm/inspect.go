package helm

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

// FileAt returns a file of the chart by its name in positions.
func (c *Chart) FileAt(shown string) (data []byte, found bool) {
	i := slices.IndexFunc(c.files, func(f file) bool { return f.shown == shown })
	if i < 0 {
		return nil, false
	}
	return c.files[i].data, true
}

// An Owner is a chart or a subchart.
type Owner struct {
	// Folder is where its files are, as positions give it.
	Folder string
	// Key holds its values in those of the chart around it.
	Key string
}

// Owners returns the charts that hold the file which positions call shown, from the outermost.
func (c *Chart) Owners(shown string) (owners []Owner) {
	i := slices.IndexFunc(c.files, func(f file) bool { return f.shown == shown })
	if i < 0 {
		return nil
	}
	var dir string
	var parent *doc.Node
	for step := range strings.SplitAfterSeq(c.files[i].name, "/") {
		if data, at, isChart := c.File(dir + metadataFile); isChart {
			about, _ := yamlio.ReadOne(at, data) // Open has read it.
			name := about.Get("name").Str()
			alias := parent.Get("dependencies").Find("name", name).Get("alias").Str()
			owners = append(owners, Owner{Folder: strings.TrimSuffix(at, "/"+metadataFile), Key: cmp.Or(alias, name)})
			parent = about
		}
		dir += step
	}
	return owners
}

// capability is the field of .Capabilities that lists the cluster's APIs.
const capability = "APIVersions"

// APITest returns one of some "GROUP/VERSION"s that the chart may look for in .Capabilities, and where it names that. It may return "".
func (c *Chart) APITest(apis []string) (api string, pos doc.Pos) {
	if len(apis) == 0 || !c.readsAPIs() {
		return "", doc.Pos{}
	}
	for _, api := range apis {
		if pos := c.apiTests.Get(api, func() doc.Pos { return c.findAPITest(api) }); pos.Known() {
			return api, pos
		}
	}
	return "", doc.Pos{}
}

func (c *Chart) namesCapability() bool {
	return slices.ContainsFunc(c.files, func(f file) bool { return isTemplate(f) && bytes.Contains(f.data, []byte(capability)) })
}

// findAPITest prefers the line of the test itself. Some charts pass the name to it from a helper or a value.
func (c *Chart) findAPITest(api string) (pos doc.Pos) {
	named := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(api) + `\b`) })
	for _, f := range c.files {
		if !isTemplate(f) && path.Base(f.name) != "values.yaml" || !bytes.Contains(f.data, []byte(api)) {
			continue
		}
		for i, line := range strings.Split(string(f.data), "\n") {
			line = strings.TrimSpace(line)
			switch {
			case !strings.Contains(line, api) || !named().MatchString(line):
			case strings.Contains(line, capability):
				return doc.Pos{File: f.shown, Line: i + 1}
			case !strings.HasPrefix(line, "#") && (!isTemplate(f) || !strings.HasPrefix(line, "apiVersion:")):
				pos = pos.Or(doc.Pos{File: f.shown, Line: i + 1})
			}
		}
	}
	return pos
}

func isTemplate(f file) bool { return strings.Contains("/"+f.name, "/templates/") }

// File returns a file of the chart by its name there, and its name in positions.
func (c *Chart) File(name string) (data []byte, shown string, found bool) {
	for _, f := range c.files {
		if f.name == name {
			return f.data, f.shown, true
		}
	}
	return nil, "", false
}

// FileNames lists the files of the chart, in order.
func (c *Chart) FileNames() (names []string) {
	for _, f := range c.files {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return names
}

// Version returns the version in Chart.yaml.
func (c *Chart) Version() string {
	data, shown, _ := c.File(metadataFile)
	about, _ := yamlio.ReadOne(shown, data) // Open has read it.
	return about.Get("version").Text()
}
