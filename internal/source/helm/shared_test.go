package helm

import (
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// testStore holds one chart, at its root.
type testStore struct{ fstest.MapFS }

func (testStore) Join(dir, written string) (string, error) { return path.Join(dir, written), nil }
func (testStore) Shown(name string) string                 { return name }
func (testStore) Fetch(_, _, _ string) ([]byte, error)     { return nil, nil }

func (s testStore) Resolve(name string) (string, fs.FileInfo, error) {
	info, err := s.Stat(name)
	return name, info, err
}

func openChart(t require.TestingT, shared *Shared, files map[string]string) *Chart {
	store := testStore{fstest.MapFS{metadataFile: {Data: []byte(metadataOf("c"))}}}
	for name, text := range files {
		store.MapFS[name] = &fstest.MapFile{Data: []byte(text)}
	}
	c, found := Open(store, ".", shared)
	require.Empty(t, found)
	return c
}

func metadataOf(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

func objectOf(kind, name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata:\n  name: %s\ndata:\n  v: %s\n", kind, name, value)
}

func releaseOf(t require.TestingT, values string) Release {
	root, err := yamlio.ReadOne("values.yaml", []byte(values))
	require.NoError(t, err)
	return Release{Name: "web", Namespace: "shop", Kubernetes: 33, Values: root}
}

// meddlingChart edits all that a template can, and has a subchart that values turn off.
func meddlingChart() map[string]string {
	return map[string]string{
		metadataFile: metadataOf("c") + `dependencies:
- {name: sub, version: 1.x, alias: one, condition: one.enabled, import-values: [{child: exported, parent: imported}]}
- {name: sub, version: 1.x, alias: two, condition: two.enabled}
`,
		"values.yaml":        "log: {seen: ''}\nv: a\ntext: plain\n",
		"values.schema.json": `{"properties": {"v": {"type": "string"}}}`,
		"crds/kept.yaml":     objectOf("Secret", "kept", "aHVudGVyMmh1bnRlcjI="),
		"templates/_h.tpl":   `{{ define "h" }}parent{{ end }}`,
		"templates/a.yaml":   objectOf("ConfigMap", "a", `{{ list .Values.log.seen .Values.imported .Template.Name .Chart.Dependencies | toJson | quote }}`),
		"templates/b.yaml": `{{ $_ := set .Values.log "seen" (print .Values.log.seen .Values.v) }}` +
			objectOf("ConfigMap", "b", `{{ tpl .Values.text . | quote }}`) + `  w: "{{ include "h" . }}{{ .Values.absent }}"` + "\n",
		"templates/c.yaml": objectOf("ConfigMap", "c", `{{ list .Release.Name .Release.Namespace .Capabilities.KubeVersion.Minor .Capabilities.APIVersions | quote }}`),
		// This one is deep enough to run before the subchart's.
		"templates/x/y/early.yaml": objectOf("ConfigMap", "early", `{{ range .Subcharts }}{{ .Template }}{{ end }}.`),
		"templates/hook.yaml":      "apiVersion: batch/v1\nkind: Job\nmetadata:\n  generateName: job-\n  annotations: {helm.sh/hook: pre-install}\n",
		"charts/sub/Chart.yaml":    metadataOf("sub"),
		// Helm names this one's templates after the subchart, and not after its aliases.
		"charts/sub/charts/mid/charts/leaf/templates/l.yaml": objectOf("ConfigMap", "leaf", "{{ .Template.Name }}"),
		"charts/sub/charts/mid/charts/leaf/Chart.yaml":       metadataOf("leaf"),
		"charts/sub/charts/mid/Chart.yaml":                   metadataOf("mid"),
		"charts/sub/values.yaml":                             "exported: {e: 1}\n",
		"charts/sub/templates/_h.tpl":                        `{{ define "h" }}sub{{ end }}{{ define "only" }}sub{{ end }}`,
		"charts/sub/templates/s.yaml":                        objectOf("ConfigMap", "{{ .Chart.Name }}", `{{ .Template.BasePath }}-{{ include "h" . }}`),
	}
}

func meddlingValues(t *rapid.T, texts ...string) string {
	return fmt.Sprintf("v: %s\none: {enabled: %t}\ntwo: {enabled: %t}\ntext: '%s'\n",
		rapid.SampledFrom([]string{"a", "b", "1"}).Draw(t, "v"), rapid.Bool().Draw(t, "one"), rapid.Bool().Draw(t, "two"),
		rapid.SampledFrom(append(texts, "plain", `{{ define "h" }}own{{ end }}{{ include "h" . }}`, `{{ include "only" . }}`, `{{ fail "no" }}`)).Draw(t, "text"))
}

func described(all []*objects.Object, found findings.List) (lines []string) {
	for _, o := range all {
		lines = append(lines, fmt.Sprint(o.Root, slices.Collect(o.Root.Positions()), o.Withheld, o.FromChart, len(o.DroppedHooks)))
	}
	return append(lines, fmt.Sprintf("%#v", found))
}

func TestAReleaseIsUntouchedByEarlierOnes(t *testing.T) {
	// One keeps everything, and one next to nothing.
	charts := []*Chart{openChart(t, NewShared(), meddlingChart()), openChart(t, newShared(1, 1), meddlingChart())}
	rapid.Check(t, func(t *rapid.T) {
		release := releaseOf(t, meddlingValues(t, "{{ randAlpha 4 }}", "{{ (genCA .Values.v 1).Cert | len }}{{ .Values.no.such }}"))
		how := rapid.SampledFrom([]*Installation{nil, nil, {SkipSchema: true}, {ChartVersion: "2.0.0"}, {Defaults: doc.Map(doc.F("log", doc.Map()))}}).Draw(t, "how")
		release.ExistingSecrets = true
		release.installation = how
		rapid.SampledFrom(variations()).Draw(t, "variation")(&release)
		want := described(openChart(t, NewShared(), meddlingChart()).Render(release))
		for _, c := range charts {
			require.Equal(t, want, described(c.Render(release)))
		}
	})
}

func variations() []func(*Release) {
	return []func(*Release){
		func(r *Release) { r.Name = "other" },
		func(r *Release) { r.Namespace = "other" },
		func(r *Release) { r.Kubernetes++ },
		func(r *Release) { r.APIs = []string{"v1"} },
		func(r *Release) { r.Hooks = "drop" },
		func(r *Release) { r.ExistingSecrets = !r.ExistingSecrets },
		func(r *Release) { r.Values = r.Values.Set(doc.String("other"), "v") },
	}
}

func TestEveryPartOfAReleaseKeepsItApart(t *testing.T) {
	c := openChart(t, NewShared(), meddlingChart())
	usual := described(c.Render(releaseOf(t, "v: a")))
	for i, vary := range variations() {
		release := releaseOf(t, "v: a")
		vary(&release)
		got := described(c.Render(release))
		assert.NotEqual(t, usual, got, i)
		assert.Equal(t, described(openChart(t, NewShared(), meddlingChart()).Render(release)), got, i)
	}
}

func TestParsedTemplatesPrintWhatTheEngineDoes(t *testing.T) {
	c := openChart(t, NewShared(), meddlingChart())
	rapid.Check(t, func(t *rapid.T) {
		values, err := common.ReadValues([]byte(meddlingValues(t)))
		require.NoError(t, err)
		root, err := load(c.files)
		require.NoError(t, err)
		require.NoError(t, chartutil.ProcessDependencies(root, values))
		newScope := func() common.Values {
			scope, err := commonutil.ToRenderValuesWithSchemaValidation(root, values, common.ReleaseOptions{}, nil, true)
			require.NoError(t, err)
			return scope
		}
		want, err := engine.Render(root, newScope())
		c.executeParsed(c.shared.lend(), root, newScope(), nil) // It declines the first release.
		got, ok := c.executeParsed(c.shared.lend(), root, newScope(), nil)
		require.Equal(t, err == nil, ok)
		if ok {
			require.Equal(t, want, got)
		}
	})
}

func TestTemplatesOfOneNameAreParsedApart(t *testing.T) {
	// Two versions of a remote dependency are shown under one name, and Helm gives their deepest templates one name too.
	files := map[string]string{metadataFile: metadataOf("c") + `dependencies:
- {name: sub, version: 1.x, alias: one, condition: one.enabled}
- {name: sub, version: 2.x, alias: two, condition: two.enabled}
`}
	for _, major := range []string{"1", "2"} {
		dir := "charts/sub-" + major + "/"
		files[dir+metadataFile] = "apiVersion: v2\nname: sub\nversion: " + major + ".0.0\n"
		files[dir+"charts/mid/"+metadataFile] = metadataOf("mid")
		files[dir+"charts/mid/charts/leaf/"+metadataFile] = metadataOf("leaf")
		files[dir+"charts/mid/charts/leaf/templates/l.yaml"] = objectOf("ConfigMap", "v"+major, "x")
	}
	c := openChart(t, NewShared(), files)
	for first := range c.shown {
		c.shown[first] = "chart:sub.tgz"
	}
	for i, want := range []string{"v1", "v1", "v2"} {
		all, found := c.Render(releaseOf(t, fmt.Sprintf("{n: %d, one: {enabled: %t}, two: {enabled: %t}}", i, want == "v1", want == "v2")))
		require.Empty(t, found)
		require.Len(t, all, 1)
		assert.Equal(t, want, all[0].Name())
	}
}

func TestReleasesShareWhatTheyPrintAlike(t *testing.T) {
	same := objectOf("ConfigMap", "same", "x")
	c := openChart(t, NewShared(), map[string]string{
		"crds/c.yaml": objectOf("ConfigMap", "crd", "x"), "templates/a.yaml": same + "---\n" + objectOf("ConfigMap", "own", "{{ .Values.v }}"), "templates/b.yaml": same,
	})
	got := make([][]*objects.Object, 8)
	var group sync.WaitGroup
	for i := range got {
		release := releaseOf(t, fmt.Sprint("v: e", i))
		group.Go(func() { got[i], _ = c.Render(release) })
	}
	group.Wait()
	for i, all := range got {
		require.Len(t, all, 4)
		assert.Same(t, got[0][0].Root, all[0].Root)
		assert.Same(t, got[0][1].Root, all[1].Root)
		assert.Equal(t, fmt.Sprint("e", i), all[2].Get("data", "v").Str())
		assert.Equal(t, "templates/b.yaml", all[3].Pos().File, "equal text from another template has that one's lines")
	}
}

func TestTrialsOfOneReleaseShareNothing(t *testing.T) {
	// The bound has room for these documents if they are shared, and not if they are on trial.
	c := openChart(t, newShared(1, 16<<10), map[string]string{"templates/a.yaml": "{{ $_ := randAlpha 1 }}" + objectOf("ConfigMap", "a", "{{ .Values.v }}")})
	render := func(i int) *doc.Node {
		all, found := c.Render(releaseOf(t, fmt.Sprint("v: e", i)))
		require.Empty(t, found)
		return all[0].Root
	}
	first := render(0)
	for i := range 8 {
		render(1 + i)
	}
	assert.NotSame(t, first, render(0))
}

func TestLaterReleasesParseNoTemplate(t *testing.T) {
	const actions = 2000
	c := openChart(t, NewShared(), map[string]string{
		"templates/a.yaml": objectOf("ConfigMap", "a", "{{ .Values.v }}") + "{{ if false }}" + strings.Repeat("{{ .a | quote }}", actions) + "{{ end }}",
	})
	_, found := c.Render(Release{Name: "first"})
	require.Empty(t, found)
	count := 0
	allocations := testing.AllocsPerRun(3, func() { // It runs once before it counts, which parses for the rest.
		count++
		all, _ := c.Render(releaseOf(t, fmt.Sprint("v: e", count)))
		assert.Len(t, all, 1)
	})
	assert.Less(t, allocations, float64(actions))
}

func TestAnEngineEndsWhenNobodyHoldsIt(t *testing.T) {
	root, err := openChart(t, NewShared(), meddlingChart()).loaded()
	require.NoError(t, err)
	finished := startEngine(root, nil).run.finished
	for {
		runtime.GC()
		select {
		case _, open := <-finished:
			assert.False(t, open)
			return
		default:
		}
	}
}

func TestOnlyRendersWithRealSecretsOutliveTheBound(t *testing.T) {
	c := openChart(t, newShared(1, 1), map[string]string{"templates/s.yaml": objectOf("Secret", "{{ .Release.Name }}", "{{ randAlpha 16 | b64enc }}")})
	render := func(name string, fresh bool) *objects.Object {
		all, found := c.Render(Release{Name: name, ExistingSecrets: true, FreshSecrets: fresh})
		require.Empty(t, found)
		return all[0]
	}
	fresh := render("a", true)
	empty := render("a", false)
	render("b", true)
	render("b", false)

	assert.NotEmpty(t, fresh.Get("data", "v").Str())
	assert.Same(t, fresh, render("a", true))
	assert.NotSame(t, empty, render("a", false))
	assert.Equal(t, empty.Root.String(), render("a", false).Root.String())
}

func TestAFixNamesTheValuesAsTheReleaseHasThem(t *testing.T) {
	c := openChart(t, NewShared(), map[string]string{"templates/a.yaml": `{{ fail "no" }}`})
	_, rendered := c.Render(Release{Name: "web"})
	_, _, installed := c.Install(Release{Name: "web"}, Installation{})
	require.Len(t, rendered, 1)
	require.Len(t, installed, 1)
	assert.Equal(t, "change the source's `values` as the chart asks", rendered[0].Fix)
	assert.Equal(t, "change the values as the chart asks", installed[0].Fix)
}
