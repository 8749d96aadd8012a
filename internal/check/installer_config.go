package check

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/yamlio"
)

// InstallerConfig names this rule.
const InstallerConfig findings.Rule = "installer-config"

var installerConfigRule = Rule{
	ID: InstallerConfig, run: installerConfig,
	Summary: "Flux, Argo CD or k3s could not act on one of its own objects.",
}

// installerConfig gives only warnings, since the installers' versions are not known.
func installerConfig(x *index) {
	reachesCycle := cycleFinder(x.dependenciesOf)
	for _, o := range x.objects {
		group := o.GroupKind().Group
		if x.unreadable[o] || group != argoGroup && !endsWithAny(group, ".toolkit.fluxcd.io", ".cattle.io") {
			continue
		}
		c := installerObject{x, o}
		switch {
		case o.Is(k3sHelmGroup, "HelmChart"):
			c.k3sChart()
		case o.Is(k3sHelmGroup, "HelmChartConfig"):
			c.k3sChartConfig()
		case o.Is(fluxHelmGroup, "HelmRelease"):
			c.helmRelease()
			c.dependencyCycle(reachesCycle)
		case o.Is(fluxKustomizeGroup, "Kustomization"):
			c.dependencyCycle(reachesCycle)
		case o.Is(argoGroup, "Application"):
			c.application()
		case group == fluxSourceGroup:
			c.fluxSource()
		}
		c.wrongGroup()
	}
}

// An installerObject is an object that tells Flux, Argo CD or k3s what to install.
type installerObject struct {
	x *index
	*objects.Object
}

func (c installerObject) warn(at *doc.Node, fix, format string, args ...any) {
	c.x.report(c.Errorf(InstallerConfig, at, format, args...).WithFix(fix).AsWarning())
}

// wrongGroup finds a kind in a group that the cluster serves, but that is its neighbour's.
func (c installerObject) wrongGroup() {
	kind := c.GroupKind()
	var neighbours []string
	switch kind.Group {
	case "k3s.cattle.io":
		neighbours = []string{k3sHelmGroup}
	case fluxHelmGroup, fluxKustomizeGroup, fluxSourceGroup:
		neighbours = []string{fluxHelmGroup, fluxKustomizeGroup, fluxSourceGroup}
	}
	for _, group := range neighbours {
		if slices.Contains(c.x.kinds.CustomIn(group), kind.Kind) && !slices.Contains(c.x.kinds.CustomIn(kind.Group), kind.Kind) && c.x.crds[kind] == nil {
			c.warn(c.Get("apiVersion"), "use an apiVersion in "+group, "The kind %s is in the group %s, so applying this would fail with \"no matches for kind\".", kind.Kind, group)
		}
	}
}

// aliasedChart finds a chart that is named as `helm install` would after `helm repo add`.
func (c installerObject) aliasedChart(chart *doc.Node, repository string) {
	if name := chart.Str(); strings.HasPrefix(repository, "http") && strings.Contains(name, "/") && !strings.Contains(name, "://") {
		c.warn(chart, "use "+path.Base(name), "A repository's index lists charts by their bare names, so %s would not be found.", name)
	}
}

// valuesText finds Helm values, written as text, that are no map.
func (c installerObject) valuesText(values *doc.Node) {
	// SOPS or Flux's substitution may put the real text in its place.
	if text := strings.TrimSpace(values.Str()); text == "" || objects.IsCiphertext(values) || strings.HasPrefix(text, "${") {
		return
	}
	// The parser's own message is left out, since it may quote a secret.
	documents, err := yamlio.Read("values", []byte(values.Str()))
	if err != nil || len(documents) > 0 && documents[0].Root.IsSet() && documents[0].Root.Kind() != doc.MapKind {
		c.warn(values, "correct the text's indentation and quoting", "These values are not a YAML map, so Helm could not read them.")
	}
}

func (c installerObject) k3sChart() {
	chart := c.Get("spec", "chart")
	repo := c.Get("spec", "repo")
	c.valuesText(c.Get("spec", "valuesContent"))
	c.aliasedChart(chart, repo.Str())
	switch {
	case c.Get("spec", "chartContent").IsSet():
	case strings.HasPrefix(repo.Str(), "oci://"):
		c.warn(repo, "remove repo, and put the chart's whole oci:// address in chart", "An OCI registry has no index, so Helm could not add it as a repository.")
	case repo.Str() == "" && chart.Str() != "" && !strings.Contains(chart.Str(), "/"):
		c.warn(chart, "set spec.repo, or give the chart's whole address", "No repository is named, so Helm would not find the chart %s.", chart.Str())
	}
}

func (c installerObject) k3sChartConfig() {
	c.valuesText(c.Get("spec", "valuesContent"))
	if c.Namespace() == "" || c.x.find(k3sHelmGroup, "HelmChart", c.Namespace(), c.Name()) != nil {
		return
	}
	meant := ""
	if c.Name() == "traefik" || strings.HasPrefix(c.Name(), "rke2-") {
		meant = "kube-system" // These come with the platform.
	}
	for _, chart := range c.x.ofKind(k3sHelmGroup, "HelmChart") {
		if chart.Name() == c.Name() {
			meant = chart.Namespace()
		}
	}
	if meant != "" && meant != c.Namespace() {
		c.warn(c.Get("metadata", "namespace"), "use the namespace "+meant, "A HelmChartConfig changes only the HelmChart of its own name and namespace, so these values would be ignored.")
	}
}

func (c installerObject) fluxSource() {
	at := c.Get("spec", "url")
	url := at.Str()
	isOCI := strings.HasPrefix(url, "oci://")
	switch {
	case url == "" || strings.Contains(url, "${"):
	case c.Kind() == "HelmRepository" && isOCI && c.Get("spec", "type").Str() != "oci":
		c.warn(at, "set spec.type to oci", "Flux would look for an index, which an OCI registry does not have.")
	case !isOCI && (c.Kind() == "OCIRepository" || c.Kind() == "HelmRepository" && c.Get("spec", "type").Str() == "oci"):
		c.warn(at, "start the address with oci://, or use a HelmRepository with no type", "Flux takes only an oci:// address for a registry.")
	case c.Kind() != "GitRepository":
	case !strings.Contains(url, "://"):
		c.warn(at, "write it as ssh://git@HOST/PATH or https://HOST/PATH", "Flux takes only a URL with a scheme, and not Git's short form.")
	case strings.HasPrefix(url, "ssh://") && !c.Get("spec", "secretRef").IsSet():
		c.warn(at, "name a Secret with identity and known_hosts in spec.secretRef, or use https", "Flux has no key with which to fetch over SSH.")
	}
}

func (c installerObject) helmRelease() {
	if c.Get("spec", "chart").IsSet() == c.Get("spec", "chartRef").IsSet() {
		c.warn(c.Get("spec"), "set one of spec.chart and spec.chartRef", "A HelmRelease must name its chart in exactly one way, so it would be refused.")
		return
	}
	if kind := c.Get("spec", "chart", "spec", "sourceRef", "kind"); kind.Str() == "OCIRepository" {
		c.warn(kind, "name it in spec.chartRef, in place of spec.chart", "A chart's sourceRef cannot be an OCIRepository, so the HelmRelease would be refused.")
	}
	for _, ref := range c.x.referencesOf(c.Object) {
		if source := c.x.get(ref.To); source != nil && source.Kind() == "HelmRepository" {
			c.aliasedChart(c.Get("spec", "chart", "spec", "chart"), source.Get("spec", "url").Str())
		}
	}
}

// dependencyCycle finds a dependsOn that leads back to the object.
func (c installerObject) dependencyCycle(reachesCycle func(*objects.Object) bool) {
	// In a followed repository, the rule depends-on knows more.
	if c.x.units != nil || !reachesCycle(c.Object) {
		return
	}
	seen := map[*objects.Object]bool{}
	var leadsBack func(ref refs.Reference) bool
	leadsBack = func(ref refs.Reference) bool {
		next := c.x.get(ref.To)
		if next == nil || next.GroupKind() != c.GroupKind() || seen[next] {
			return false
		}
		seen[next] = true
		return next == c.Object || slices.ContainsFunc(c.x.referencesOf(next), leadsBack)
	}
	for _, ref := range c.x.referencesOf(c.Object) {
		if leadsBack(ref) {
			c.warn(ref.At, "remove one dependency of the cycle", "This dependency leads back to the %s itself, so Flux would wait for ever.", c.Kind())
			return
		}
	}
}

// dependenciesOf returns the objects of its own kind that o refers to.
func (x *index) dependenciesOf(o *objects.Object) (all []*objects.Object) {
	for _, ref := range x.referencesOf(o) {
		if next := x.get(ref.To); next != nil && next.GroupKind() == o.GroupKind() {
			all = append(all, next)
		}
	}
	return all
}
