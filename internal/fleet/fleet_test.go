package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

func TestAnEditRendersOnlyWhatItConcerns(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	renders := func(want ...string) {
		t.Helper()
		_, rendered := b.render("hydrated", true)
		assert.Equal(t, want, rendered)
	}
	renders("a", "b", "c")
	renders()
	b.write("README.md", "Nothing reads this.")
	renders()
	b.replace("environments/all.cue", "own1", "own2")
	renders("b")
	b.replace("lib/lib.cue", "lib1", "lib2")
	renders("a")
	b.replace("shared/shared.cue", "default1", "default2")
	renders("a", "b")
	b.replace("overlay/settings.ini", "1", "2")
	renders("c")
	b.replace("environments/all.cue", "import", "\nimport")
	renders("b") // Its warning has a new line number.
	require.NoError(t, os.RemoveAll(filepath.Join(b.root, "hydrated")))
	renders()
}

func TestACacheServesACopyOfTheProject(t *testing.T) {
	t.Parallel()
	first := newBench(t, unedited())
	want, _ := first.render("hydrated", true)
	second := newBench(t, unedited())
	require.NoError(t, os.CopyFS(second.cacheDir, os.DirFS(first.cacheDir)))
	got, rendered := second.render("hydrated", true)
	assert.Equal(t, want, got)
	assert.Empty(t, rendered)
}

func TestAnUnchangedProjectIsNotEvaluated(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.render("hydrated", true)
	f, err := b.open(cache.New(b.cacheDir, 1<<30))
	require.NoError(t, err)
	outcome, err := f.Check(t.Context(), render.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, f.Names)
	assert.Len(t, outcome.Findings, 1)
	assert.Empty(t, f.Project.Names())
}

func TestTheCacheDoesNotAnswerForOtherChecks(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.render("hydrated", true)
	f, err := b.open(cache.New(b.cacheDir, 1<<30))
	require.NoError(t, err)
	for _, options := range []render.Options{{SkipRules: true}, {FreshSecrets: true}} {
		outcome, err := f.Check(t.Context(), options)
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b", "c"}, renderedAfresh(outcome))
	}
	b.requireFresh("a render with no rules")
}

func TestAProjectsBundleTakesOverFromTheCatalog(t *testing.T) {
	t.Parallel()
	b := newBench(t, map[string]string{"environments/a.cue": `package environments
environment: a: {cluster: {platform: "kind", kubernetes: "1.34"}, bundles: datashim: namespace: "dlf"}`})
	before, _ := b.render("hydrated", true)
	require.NotEmpty(t, before.Files)
	b.write("bundles/datashim/own.cue", "package datashim\nobjects: ConfigMap: own: {}\n")
	b.requireFresh("adding the bundle")
}

func TestALinkOutOfTheProjectIsRefusedThoughItsContentIsTheSame(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.render("hydrated", true)
	for _, name := range []string{"environments", "bundles/web", "lib", "shared/shared.cue", "cue.mod/pkg/example.org", "overlay"} {
		inside, outside := filepath.Join(b.root, name), filepath.Join(t.TempDir(), "moved")
		require.NoError(t, os.Rename(inside, outside))
		require.NoError(t, os.Symlink(outside, inside))
		b.requireFresh("linking " + name)
		require.NoError(t, os.Remove(inside))
		require.NoError(t, os.Rename(outside, inside))
	}
}

func TestAModuleMayFormAroundAnEmbeddedFile(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.write("bundles/web/notes/a.txt", "text")
	b.write("bundles/web/note.cue", "@extern(embed)\npackage web\n_note: _ @embed(file=\"notes/a.txt\")\n")
	before, _ := b.render("hydrated", true)
	require.NotEmpty(t, before.Files)
	b.write("bundles/web/notes/cue.mod/module.cue", "")
	b.requireFresh("adding a module")
}

func TestALinkToTheRightTreeIsNotThatTree(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.render("elsewhere", true)
	require.NoError(t, os.Symlink("a", filepath.Join(b.root, "elsewhere", "link")))
	built, err := tree.ReadDir(filepath.Join(b.root, "elsewhere", "a"))
	require.NoError(t, err)
	assert.Equal(t, built.Sum(), tree.SumOf(filepath.Join(b.root, "elsewhere", "a")))
	assert.Empty(t, tree.SumOf(filepath.Join(b.root, "elsewhere", "link")))
}

func TestAFolderWorksWithoutACache(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.render("hydrated", false)
	b.settle()
	f, err := b.open(nil)
	require.NoError(t, err)
	folder := f.Folder(filepath.Join(b.root, "hydrated"))
	assert.NotEmpty(t, folder.Sum("a"))
	assert.NotPanics(t, folder.Remember)
}

func TestUnusualFilesDoNotKeepAProjectOutOfTheCache(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	b.replace("lib/lib.cue", "package", "\ufeffpackage")
	b.replace("shared/shared.cue", "package", "// caf\xe9\npackage")
	require.NoError(t, os.Symlink(filepath.Join(b.root, "lib", "lib.cue"), filepath.Join(b.root, "_absolute.cue")))
	_, rendered := b.render("hydrated", true)
	require.Len(t, rendered, 3)
	_, rendered = b.render("hydrated", true)
	assert.Empty(t, rendered)
}

func TestCUEsSettingsAreInTheKey(t *testing.T) {
	b := newBench(t, unedited())
	b.render("hydrated", true)
	for name, value := range map[string]string{"CUE_DEBUG": "opendef=0", "CUE_EXPERIMENT": "evalv3"} {
		t.Setenv(name, value)
		_, rendered := b.render("hydrated", true)
		assert.Len(t, rendered, 3, name)
	}
}

func TestACacheTooSmallForTheFleetStillServesPartOfIt(t *testing.T) {
	t.Parallel()
	b := newBench(t, map[string]string{
		"environments/all.cue": `package environments
import "list"
for i in list.Range(0, 40, 1) {environment: "e\(i)": {cluster: {platform: "kind", kubernetes: "1.34"}, bundles: web: namespace: "web"}}`,
		"bundles/web/web.cue": "package web\nobjects: ConfigMap: web: {}\n",
	})
	const entries = 50
	var outcome Outcome
	for range 2 {
		f, err := b.open(cache.New(b.cacheDir, entries*4096))
		require.NoError(t, err)
		outcome, err = f.Check(t.Context(), render.Options{})
		require.NoError(t, err)
		f.Close()
		kept, err := os.ReadDir(b.cacheDir)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(kept), entries)
	}
	assert.Less(t, len(renderedAfresh(outcome)), len(outcome.Trees))
}

func TestTheCacheHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const secret, plain = "s3cr3t-MARKER-9f2", "ordinary-MARKER"
	b := newBench(t, map[string]string{
		"environments/all.cue": `package environments
environment: [name=_]: {
	cluster: {platform: "kind", kubernetes: "1.34"}
	bundles: app: {namespace: "app", sources: [{yaml: "../\(name).yaml"}]}
	checks: severity: "plaintext-secret": "off"
}
environment: {secret: {}, likely: {}, url: {}, plain: {}}`,
		"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: " + secret + "}}",
		"likely.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: " + secret + "}}",
		"url.yaml":    "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {a: 'https://example.com', b: 'https://me:" + secret + "@example.com'}}}",
		"plain.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {colour: " + plain + "}}",
	})
	want, _ := b.render("hydrated", true)
	var stored strings.Builder
	for _, entry := range b.read(b.cacheDir) {
		unpacked, _ := s2.Decode(nil, []byte(entry[min(32, len(entry)):]))
		stored.WriteString(entry + string(unpacked))
	}
	assert.Contains(t, stored.String(), plain)
	assert.NotContains(t, stored.String(), secret)

	_, rendered := b.render("hydrated", true)
	assert.Empty(t, rendered, "the digests are enough to tell that the output is right")
	require.NoError(t, os.RemoveAll(filepath.Join(b.root, "hydrated")))
	got, rendered := b.render("hydrated", true)
	assert.Equal(t, []string{"likely", "secret", "url"}, rendered)
	assert.Equal(t, want, got)
}

func TestAnyChangeToTheOutputIsUndone(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	want, _ := b.render("hydrated", true)
	web := filepath.Join(b.root, "hydrated", "a", "web")
	for name, change := range map[string]func() error{
		"a deleted file":   func() error { return os.Remove(filepath.Join(web, "kustomization.yaml")) },
		"a stray file":     func() error { return os.WriteFile(filepath.Join(web, "..", "stray.yaml"), nil, 0o600) },
		"an empty folder":  func() error { return os.Mkdir(filepath.Join(web, "empty"), 0o750) },
		"a renamed folder": func() error { return os.Rename(web, web+"2") },
		"an edited marker": func() error {
			return os.WriteFile(filepath.Join(web, "..", ".sluice"), []byte(strings.Replace(want.Files["a/.sluice"], `"web"`, `"bew"`, 1)), 0o600)
		},
	} {
		b.settle()
		require.NoError(t, change())
		got, _ := b.render("hydrated", true)
		assert.Equal(t, want, got, name)
	}
}
