package helm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
	"sluice.dev/sluice/internal/yamlio"
)

// A Release is all that a chart's objects depend on, beside the chart.
type Release struct {
	Name, Namespace string
	Values          *doc.Node
	// Hooks is "run", "keep" or "drop". Empty means "run".
	Hooks string
	// Kubernetes is a minor version: 34 for 1.34.
	Kubernetes int
	// APIs holds each served "GROUP/VERSION" and "GROUP/VERSION/KIND".
	APIs []string
	// ExistingSecrets withholds the Secrets that hold a credential. What the chart generates is empty
	// in them, unless FreshSecrets has it really generated.
	ExistingSecrets, FreshSecrets bool

	// installation is nil for a release whose objects go into a tree.
	installation *Installation
}

// valuesName is what a fix calls r's values. A release that an agent installs has no source.
func (r Release) valuesName() string {
	if r.installation != nil {
		return "the values"
	}
	return "the source's `values`"
}

type renderKey struct {
	chart   *Chart
	release digest
}

func (r Release) digest() digest {
	return sha256.Sum256(doc.List(
		doc.Strings(r.Name, r.Namespace, r.Hooks, strings.Join(r.APIs, " "), r.installation.key()),
		r.Values, doc.Int(int64(r.Kubernetes)), doc.Bool(r.ExistingSecrets), doc.Bool(r.FreshSecrets),
	).AppendKey(nil))
}

// A result is shared by equal releases, wherever their values were written.
type result struct {
	objects []*objects.Object
	// crds counts the first objects, which came from crds/. It is set only for an installation.
	crds   int
	found  findings.List
	values []valueFinding
	// refused says that Helm would not get this far. The objects then serve only to find more mistakes.
	refused bool
	// size estimates the memory of the objects.
	size int
}

// A valueFinding is about the value at path.
type valueFinding struct {
	findings.Finding
	path doc.Path
}

func failed(finding findings.Finding) result { return result{found: findings.List{finding}} }

// Render returns a release's objects, which equal releases share. A finding with no place is about the release itself.
func (c *Chart) Render(release Release) ([]*objects.Object, findings.List) {
	rendered, found := c.rendered(release)
	return rendered.objects, found
}

func (c *Chart) rendered(release Release) (result, findings.List) {
	release.Values = cmp.Or(release.Values, doc.Map())
	rendered := c.renderOnce(release)
	if rendered.refused {
		rendered.objects = nil
		rendered.crds = 0
	}
	found := slices.Clone(rendered.found)
	for _, finding := range rendered.values {
		_, pos := release.Values.Lookup(finding.path)
		found = append(found, finding.At(pos))
	}
	return rendered, found
}

// renderOnce shares a result between equal releases.
func (c *Chart) renderOnce(release Release) result {
	key := renderKey{c, release.digest()}
	if release.FreshSecrets {
		return c.shared.fresh.Get(key, func() result { return c.renderReproducibly(release) })
	}
	return c.shared.renders.Get(key, func() (result, int) {
		const leastSize = 4 << 10 // A result with no objects has findings.
		rendered := c.renderReproducibly(release)
		return rendered, leastSize + rendered.size
	})
}

// render takes the steps of `helm template`, with some of its functions replaced. It goes on past what Helm refuses, to find all of that.
func (c *Chart) render(shared *borrowed, release Release, newFunctions func() template.FuncMap) result {
	root, err := c.loaded()
	if err == nil {
		root = copyOf(root)
		err = release.installation.edit(root)
	}
	if err != nil {
		return result{found: placed(err, doc.Pos{})}
	}
	if finding, refused := c.refuseChart(root); refused {
		return failed(finding)
	}
	capabilities := common.DefaultCapabilities.Copy()
	minor := strconv.Itoa(release.Kubernetes)
	capabilities.KubeVersion = common.KubeVersion{Version: "v1." + minor + ".0", Major: "1", Minor: minor}
	capabilities.APIVersions = release.APIs
	refusals := c.refuseRelease(root, release, capabilities.KubeVersion.Version)

	// Through YAML, so that numbers become what they are in a values file.
	values, err := loader.LoadValues(bytes.NewReader(yamlio.Append(nil, release.Values)))
	if err == nil {
		err = chartutil.ProcessDependencies(root, values)
	}
	newScope := func() (common.Values, error) {
		options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
		return commonutil.ToRenderValuesWithSchemaValidation(root, values, options, capabilities, true)
	}
	var scope common.Values
	if err == nil {
		scope, err = newScope()
	}
	if err != nil {
		unmerged := findings.Configf(doc.Pos{}, "Helm cannot merge these values with the chart's: %s", mergeCause(err)).WithFix("give each subchart's values as a struct")
		return result{found: append(refusals, unmerged)}
	}
	merged, _ := scope["Values"].(common.Values)
	rendered := c.validate(root, merged, nil)
	rendered.found = append(rendered.found, refusals...)
	rendered.refused = rendered.found.Err() != nil || len(rendered.values) > 0
	for _, misspelled := range c.misspelledValues(root, release.Values) {
		if !slices.ContainsFunc(rendered.values, func(invalid valueFinding) bool { return slices.Equal(invalid.path, misspelled.path) }) {
			rendered.values = append(rendered.values, misspelled)
		}
	}

	templates := templatesOf(root)
	texts, mistakes := c.execute(shared, execution{
		root: root, scope: scope, newScope: newScope, newFunctions: newFunctions, doubtful: rendered.refused, valuesName: release.valuesName(),
	})
	rendered.found = append(rendered.found, mistakes...)
	rendered.refused = rendered.refused || len(mistakes) > 0
	if texts == nil {
		return rendered
	}
	out := output{hooks: release.Hooks, installed: release.installation != nil, names: objects.HookNames{}}
	for _, crds := range crdsOf(root) {
		out.addCRDs(c.readCRDs(shared, crds))
	}
	if out.installed {
		rendered.crds = len(out.objects)
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for _, read := range c.readPrinted(shared, templates[name], texts[name]) {
			out.add(read)
		}
	}
	all, found := out.finish()
	rendered.objects = all
	rendered.size = out.size
	if !rendered.refused { // Otherwise these may only follow from that.
		rendered.found = append(rendered.found, found...)
	}
	return rendered
}

// mergeCause leaves out the value that Helm quotes after the place.
func mergeCause(err error) string {
	cause, _, _ := strings.Cut(err.Error(), ": ")
	return text.Sentence(cause)
}

// refuseChart says why there is nothing in the chart to render.
func (c *Chart) refuseChart(root *chart.Chart) (_ findings.Finding, refused bool) {
	switch about := root.Metadata; {
	case about.APIVersion != chart.APIVersionV1 && about.APIVersion != chart.APIVersionV2:
		return findings.Configf(declared(c.files, "apiVersion:"), "Sluice renders charts of apiVersion v1 and v2, and this one is %s.", about.APIVersion).
			WithFix("use a chart of apiVersion v2"), true
	case about.Type == "library":
		return findings.Configf(doc.Pos{}, "%s is a library chart, which has no objects of its own.", about.Name).WithFix("name a chart that depends on it"), true
	}
	return findings.Finding{}, false
}

// refuseRelease says why Helm would not install the release, whatever its values.
func (c *Chart) refuseRelease(root *chart.Chart, release Release, kubernetes string) (found findings.List) {
	if needed := root.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, kubernetes) {
		found = append(found, findings.Configf(declared(c.files, "kubeVersion:"), "The chart needs Kubernetes %s, and the cluster runs %s.", needed, kubernetes).
			WithFix("use a version of the chart that supports the cluster"))
	}
	if chartutil.ValidateReleaseName(release.Name) != nil {
		found = append(found, findings.Configf(doc.Pos{}, "Helm does not take %q as a release's name.", release.Name).
			WithFix("set `release` to at most 53 lower-case letters, digits, dashes and dots"))
	}
	return found
}
