package incremental

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/project"
)

func TestAnEditRendersOnlyWhatItConcerns(t *testing.T) {
	t.Parallel()
	b := newBench(t, withDigit(everyKindOfInput(), 1))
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
	first := newBench(t, withDigit(everyKindOfInput(), 1))
	want, _ := first.render("hydrated", true)
	second := newBench(t, withDigit(everyKindOfInput(), 1))
	require.NoError(t, os.CopyFS(second.cacheDir, os.DirFS(first.cacheDir)))
	got, rendered := second.render("hydrated", true)
	assert.Equal(t, want, got)
	assert.Empty(t, rendered)
}

func TestAnUnchangedProjectIsNotEvaluated(t *testing.T) {
	t.Parallel()
	b := newBench(t, withDigit(everyKindOfInput(), 1))
	b.render("hydrated", true)
	p, err := project.Open(b.root, nil)
	require.NoError(t, err)
	fleet, err := Open(p, cache.New(b.cacheDir, 1<<30))
	require.NoError(t, err)
	outcome, err := fleet.Each(t.Context(), fleet.Names(), nil, nil, func(*Release) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, fleet.Names())
	assert.Len(t, outcome.Findings, 1)
	assert.Empty(t, p.Names())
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
environment: {secret: {}, likely: {}, plain: {}}`,
		"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: " + secret + "}}",
		"likely.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {password: " + secret + "}}",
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
	assert.Equal(t, []string{"likely", "secret"}, rendered)
	assert.Equal(t, want, got)
}

func TestAnyChangeToTheOutputIsUndone(t *testing.T) {
	t.Parallel()
	b := newBench(t, withDigit(everyKindOfInput(), 1))
	want, _ := b.render("hydrated", true)
	web := filepath.Join(b.root, "hydrated", "a", "web")
	for name, change := range map[string]func() error{
		"a deleted file":   func() error { return os.Remove(filepath.Join(web, "kustomization.yaml")) },
		"a stray file":     func() error { return os.WriteFile(filepath.Join(web, "..", "stray.yaml"), nil, 0o600) },
		"an empty folder":  func() error { return os.Mkdir(filepath.Join(web, "empty"), 0o750) },
		"a renamed folder": func() error { return os.Rename(web, web+"2") },
		"an edited marker": func() error { b.replace("hydrated/a/.sluice", `"web"`, `"bew"`); return nil },
	} {
		b.settle()
		require.NoError(t, change())
		got, _ := b.render("hydrated", true)
		assert.Equal(t, want, got, name)
	}
}
