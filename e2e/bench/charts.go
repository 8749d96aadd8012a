package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

const (
	chartKubernetes = "1.34"
	// chartTiers is how many values ${TIER} takes, from 1.
	chartTiers = 3
	// editedNumber is the number that an edit gives an environment. It is beyond any fleet, and in the tier of number 0.
	editedNumber = 999_999
	valuesSuffix = ".values.yaml"
)

//go:embed all:chart
var ownChart embed.FS

// A chart is a folder or an archive, and the text of its values.
type chart struct{ name, file, values string }

// A chartFleet is a project whose environments each install every chart.
type chartFleet struct {
	dir    string
	size   int
	charts []chart
	edited bool
}

type chartEnvironment struct {
	Name, Kubernetes string
	Releases         []release
}

// A release is a chart in one environment. Its Values are JSON.
type release struct{ Name, Namespace, File, Values string }

// writeOwnCharts fills a folder with copies of the bench's chart. As in real fleets, some are told the cluster's name,
// one differs by tier, and one is the same everywhere.
func writeOwnCharts(dir string) error {
	files, err := fs.Sub(ownChart, "chart")
	if err != nil {
		return err
	}
	for name, values := range map[string]string{"metrics": "cluster: ${ENVIRONMENT}", "logs": "cluster: c${NUMBER}", "ingress": "replicas: ${TIER}", "backup": "{}"} {
		err = errors.Join(err,
			os.CopyFS(filepath.Join(dir, name), files),
			generate("Chart.yaml", name, dir, name, "Chart.yaml"),
			generate("crd", name, dir, name, "templates", "crd.yaml"),
			os.WriteFile(filepath.Join(dir, name+valuesSuffix), []byte(values), 0o666))
	}
	return err
}

// archiveName matches what `helm package` makes, and picks the chart's name.
var archiveName = regexp.MustCompile(`^(.+?)(?:-v?\d+\.\d+\.\d+.*)?\.tgz$`)

// findCharts lists the charts in a folder. NAME.values.yaml beside one holds its values.
func findCharts(dir string) ([]chart, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var charts []chart
	files := map[string]string{}
	for _, entry := range entries {
		c := chart{name: entry.Name(), file: entry.Name()}
		if match := archiveName.FindStringSubmatch(c.file); match != nil {
			c.name = match[1]
		} else if _, err := os.Stat(filepath.Join(dir, c.file, "Chart.yaml")); err != nil {
			continue
		}
		if other := files[c.name]; other != "" {
			return nil, fmt.Errorf("%s has the chart %s twice, as %s and %s", dir, c.name, other, c.file)
		}
		files[c.name] = c.file
		values, err := os.ReadFile(filepath.Join(dir, c.name+valuesSuffix))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		c.values = string(values)
		charts = append(charts, c)
	}
	for _, entry := range entries {
		if name, isValues := strings.CutSuffix(entry.Name(), valuesSuffix); isValues && files[name] == "" {
			return nil, fmt.Errorf("%s has %s, and no chart named %s", dir, entry.Name(), name)
		}
	}
	if len(charts) == 0 {
		return nil, fmt.Errorf("%s holds no chart: it takes folders with a Chart.yaml, and .tgz archives", dir)
	}
	return charts, nil
}

// newChartFleet copies the charts into a new project, as a source may read nothing outside of one.
func newChartFleet(dir, from string, size int) (*chartFleet, error) {
	charts, err := findCharts(from)
	if err != nil {
		return nil, err
	}
	for _, c := range charts {
		if err := copyChart(filepath.Join(from, c.file), filepath.Join(dir, "charts", c.file)); err != nil {
			return nil, err
		}
	}
	f := &chartFleet{dir: dir, size: size, charts: charts}
	return f, errors.Join(writeModule(dir), f.writeEnvironments())
}

func copyChart(from, to string) error {
	if !archiveName.MatchString(filepath.Base(from)) {
		return os.CopyFS(to, os.DirFS(from))
	}
	archive, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, archive)
}

func (f *chartFleet) environment(index int) (chartEnvironment, error) {
	env := chartEnvironment{Name: environmentName(index), Kubernetes: chartKubernetes}
	isEdited := f.edited && index == editedEnvironment
	if isEdited {
		index = editedNumber
	}
	own := strings.NewReplacer("${ENVIRONMENT}", environmentName(index), "${NUMBER}", strconv.Itoa(index))
	hasOwnValues := false
	for _, c := range f.charts {
		text := own.Replace(c.values)
		hasOwnValues = hasOwnValues || text != c.values
		values, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "${TIER}", strconv.Itoa(1+index%chartTiers))))
		if err != nil {
			return env, fmt.Errorf("%s%s: %w", c.name, valuesSuffix, err)
		}
		if string(values) == "null" {
			values = []byte("{}")
		}
		env.Releases = append(env.Releases, release{Name: c.name, Namespace: c.name, File: c.file, Values: string(values)})
	}
	if isEdited && !hasOwnValues {
		env.Releases[0].Name += "-edited"
	}
	return env, nil
}

func (f *chartFleet) writeEnvironments() (err error) {
	all := make([]chartEnvironment, f.size)
	for i := range all {
		all[i], err = f.environment(i)
		if err != nil {
			return err
		}
	}
	return generate("chart fleet", all, f.dir, "environments", "fleet.cue")
}

// edit changes every value that is one environment's own or, if it has none, the name of one release.
func (f *chartFleet) edit() error {
	f.edited = true
	return f.writeEnvironments()
}
