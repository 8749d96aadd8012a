package helm

import (
	"bytes"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// An Installation describes a release that an agent renders on the cluster. Nothing of it reaches git, so
// what the chart generates is no finding, and its hooks stay hooks.
type Installation struct {
	// SkipSchema leaves values.schema.json unread.
	SkipSchema bool
	// ChartVersion, if set, replaces the version in Chart.yaml.
	ChartVersion string
	// Defaults, if set, replaces the chart's values.yaml.
	Defaults *doc.Node
}

// key is "" only for no installation.
func (i *Installation) key() string {
	if i == nil {
		return ""
	}
	return doc.List(doc.Bool(i.SkipSchema), doc.String(i.ChartVersion), i.Defaults).String()
}

// edit makes an agent's changes to a chart.
func (i *Installation) edit(root *chart.Chart) (err error) {
	if i == nil {
		return nil
	}
	if i.ChartVersion != "" {
		root.Metadata.Version = i.ChartVersion
	}
	if i.SkipSchema {
		for _, c := range family(root) {
			c.Schema = nil
		}
	}
	if i.Defaults != nil {
		root.Values, err = loader.LoadValues(bytes.NewReader(yamlio.Append(nil, i.Defaults)))
	}
	return err
}

// Install is [Chart.Render] for a release that an agent installs. The objects of crds/ come apart from those of the templates.
func (c *Chart) Install(release Release, how Installation) (templated, crds []*objects.Object, found findings.List) {
	release.installation = &how
	rendered, found := c.rendered(release)
	return rendered.objects[rendered.crds:], rendered.objects[:rendered.crds], found
}
