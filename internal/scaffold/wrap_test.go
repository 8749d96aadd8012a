package scaffold_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/scaffold"
	"sluice.dev/sluice/internal/source"
)

const (
	configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	kfDef     = `{apiVersion: kfdef.apps.kubeflow.org/v1, kind: KfDef, metadata: {namespace: ml}, spec: {
  repos: [{name: 'the "repo"', uri: "https://example.com/x.tgz"}],
  applications: [{name: a, kustomizeConfig: {repoRef: {name: 'the "repo"', path: a}}}]}}`
)

// A layout maps names to contents. A content that starts with an arrow is a link.
type layout map[string]string

// wrap writes the files, wraps one of them as the project p, and returns the project's one instance.
func (l layout) wrap(t *testing.T, from string) (scaffold.Wrapped, *project.Instance) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range l {
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	wrapped, err := scaffold.Wrap(filepath.Join(dir, "p"), filepath.Join(dir, from))
	require.NoError(t, err)
	p, err := project.Load(filepath.Join(dir, "p"))
	require.NoError(t, err)
	env, err := p.Environment(p.Names()[0])
	require.NoError(t, err)
	return wrapped, env.Instances[0]
}

func copies(wrapped scaffold.Wrapped) string {
	names := slices.DeleteFunc(slices.Clone(wrapped.Files), func(name string) bool { return !strings.HasPrefix(name, "upstream/") })
	return strings.ReplaceAll(strings.Join(names, " "), "upstream/", "")
}

func TestWhatIsWrappedLoads(t *testing.T) {
	for name, c := range map[string]struct {
		files        layout
		from, copied string
	}{
		"generators and plugins": {layout{
			"k/kustomization.yaml": "configMapGenerator: [{name: a, files: [key=a.txt], env: a.env}]\ntransformers: [t/t.yaml]",
			"k/t/t.yaml":           "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: patch.yaml}",
			"k/a.txt":              "a", "k/a.env": "a=b", "k/patch.yaml": configMap, "k/unread.yaml": configMap,
		}, "k", "k/a.env k/a.txt k/kustomization.yaml k/patch.yaml k/t/t.yaml"},
		"out of a folder and back in": {layout{
			"x/app/o/kustomization.yaml": "resources: [../../../x/app/b]", "x/app/b/Kustomization": "resources: [a.yaml]", "x/app/b/a.yaml": configMap,
		}, "x/app/o", "TOP/x/app/b/Kustomization TOP/x/app/b/a.yaml TOP/x/app/o/kustomization.yaml"},
		"a linked base": {layout{
			"k/o/kustomization.yaml": "resources: [../link]", "k/link": "-> ../far/b", "far/b/kustomization.yaml": "resources: [../c]",
			"far/c/kustomization.yaml": "resources: [a.yaml]", "far/c/a.yaml": configMap,
		}, "k/o", "k/c/a.yaml k/c/kustomization.yaml k/link/kustomization.yaml k/o/kustomization.yaml"},
		"a folder": {layout{
			"m/a.yml": configMap, "m/loop": "-> .", "m/README.md": "hi", "m/package.json": `{"name": "x"}`, "m/.github/w.yaml": "on: push",
		}, "m", "m/a.yml"},
		"a folder in place": {layout{"p/m/a.yml": configMap, "p/m/values.yaml": "a: b"}, "p/m", ""},

		"a name that is not CUE":       {layout{`é "\(x)" [1].yaml`: configMap}, `é "\(x)" [1].yaml`, `é "\(x)" [1].yaml`},
		"a name that is a keyword":     {layout{"p/for.yaml": configMap}, "p/for.yaml", ""},
		"a name that Windows reserves": {layout{"p/aux.yaml": configMap}, "p/aux.yaml", ""},
		"a KfDef beside its repo": {layout{
			"w/kf.yaml": kfDef, "w/r/a/base/kustomization.yaml": "resources: [../../shared]", "w/r/a/overlays/o/kustomization.yaml": "bases: [../../base]",
			"w/r/shared/kustomization.yaml": "resources: [a.yaml]", "w/r/shared/a.yaml": configMap, "w/r/unused/a.yaml": configMap,
		}, "w/kf.yaml", "w/kf.yaml w/r/a/base/kustomization.yaml w/r/a/overlays/o/kustomization.yaml w/r/shared/a.yaml w/r/shared/kustomization.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			wrapped, instance := c.files.wrap(t, c.from)
			assert.Equal(t, strings.ReplaceAll(c.copied, "TOP", "001"), copies(wrapped)) // The name of a test's first folder.
			require.Len(t, instance.Sources, 1)
			all, found := source.NewLoader().Load(instance.Sources[0], source.Target{})
			assert.Empty(t, found)
			assert.Len(t, all, 1)
		})
	}
}

func TestAChartBringsItsLocalDependencies(t *testing.T) {
	wrapped, instance := layout{
		"c/web/Chart.yaml": `{name: My_Web, dependencies: [{repository: "file://../lib"}]}`, "c/web/.helmignore": "", "c/web/.git/HEAD": "",
		"c/lib/Chart.yaml": "name: lib", "c/other/Chart.yaml": "name: other",
	}.wrap(t, "c/web")
	assert.Equal(t, "c/lib/Chart.yaml c/web/.helmignore c/web/Chart.yaml", copies(wrapped))
	assert.Equal(t, "my-web", instance.Name)
	assert.Equal(t, "../upstream/c/web", instance.Sources[0].Helm.Chart)
}

func TestAnArchiveIsAChart(t *testing.T) {
	_, instance := layout{"cert-manager-v1.2.3-rc.1.tgz": ""}.wrap(t, "cert-manager-v1.2.3-rc.1.tgz")
	assert.Equal(t, "cert-manager", instance.Name)
	assert.Equal(t, "../upstream/cert-manager-v1.2.3-rc.1.tgz", instance.Sources[0].Helm.Chart)
}

func TestAKfDefWithoutItsRepoSaysHowToNameIt(t *testing.T) {
	wrapped, instance := layout{"p/kf.yaml": kfDef}.wrap(t, "p/kf.yaml")
	require.Len(t, wrapped.Notes, 1)
	assert.Contains(t, wrapped.Notes[0], `repos: "the \"repo\"": "../FOLDER"`)
	assert.Equal(t, "ml", instance.Namespace)
}

func TestAnOverlayWithRemoteBasesKeepsItsNamespace(t *testing.T) {
	_, instance := layout{"o/kustomization.yaml": "namespace: shop\nresources: ['https://127.0.0.1:1/base.git?ref=v1']"}.wrap(t, "o")
	assert.Equal(t, "shop", instance.Namespace)
}

func TestAMistypedKfDefIsStillOne(t *testing.T) {
	for right, wrong := range map[string]string{"KfDef": "Kfdef", "kfdef.apps": "kfdef.app"} {
		_, instance := layout{"p/kf.yaml": strings.Replace(kfDef, right, wrong, 1)}.wrap(t, "p/kf.yaml")
		require.NotNil(t, instance.Sources[0].KfDef)
		_, found := source.NewLoader().Load(instance.Sources[0], source.Target{})
		require.Len(t, found, 1)
		assert.Contains(t, found[0].Message, wrong)
		assert.Contains(t, found[0].Fix, right)
	}
}
