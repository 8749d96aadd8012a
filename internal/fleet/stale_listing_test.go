package fleet

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
)

// severalEnvironments spreads four environments over three files. Each # is followed by its environment's name,
// and stands for more fields.
func severalEnvironments() map[string]string {
	return map[string]string{
		"environments/all.cue": `package environments
_region: *"eu" | string
environment: [Name=_]: {
	cluster: {platform: "kind", kubernetes: "1.34"}
	bundles: web: {namespace: "web", values: tag: *"\(Name)-\(_region)" | string}
	checks: waive: [{rule: "unschedulable", reason: "warns, as it matches nothing"}]
}
environment: {
	let tier = "gold"
	a: {labels: level: tier, #a}
	b: {#b} // A comment.
}
environment: c: {#c}
`,
		"environments/windows.cue": "\ufeffpackage environments\r\nenvironment: {\r\n\tc: labels: os: \"windows\"\r\n\td: {#d}\r\n}\r\n",
		"above.cue":                "package environments\nenvironment: a: {labels: place: \"above\"}\n",
	}
}

func TestAnEditOfOneEnvironmentLeavesNoStaleListing(t *testing.T) {
	t.Parallel()
	fields := []string{
		``,
		`bundles: web: values: tag: "own"`,
		`labels: team: "red"`,
		"\n\n" + `labels: team: "red"`,
		`delivery: git: {url: "https://example.com/fleet.git", branch: "shared"}`,
		`promotion: after: ["a"]`,
		`labels: team: 1`,
		`labels: copied: environment.a.bundles.web.values.tag`,
	}
	names := []string{"a", "b", "c", "d"}
	b := newBench(t, map[string]string{"bundles/web/web.cue": "package web\n#values: tag!: string\nobjects: ConfigMap: web: data: tag: #values.tag\n"})
	random := rand.New(rand.NewPCG(1, 0))
	stated := map[string]string{}
	var earlier listing
	reused := 0
	for range 60 {
		stated[names[random.IntN(len(names))]] = fields[random.IntN(len(fields))]
		for file, text := range severalEnvironments() {
			for _, name := range names {
				text = strings.Replace(text, "#"+name, stated[name], 1)
			}
			b.write(file, text)
		}
		after := fmt.Sprintf("stating %q", stated)
		b.requireFresh(after)

		got := b.listingIn(b.cacheDir)
		require.Equal(t, b.listingIn(t.TempDir()), got, after)
		for name, text := range got.Texts {
			if text == earlier.Texts[name] && !assert.ObjectsAreEqual(earlier.Reads, got.Reads) {
				reused++
			}
		}
		earlier = got
	}
	assert.Greater(t, reused, 20, "too few edits left another environment unread")
}

func (b bench) listingIn(cacheDir string) listing {
	b.Helper()
	f, err := b.open(cache.New(cacheDir, 1<<30))
	require.NoError(b, err)
	return f.cache.listing
}

func TestAListingReadsOnlyTheEditedEnvironment(t *testing.T) {
	t.Parallel()
	b := newBench(t, unedited())
	earlier := b.listingIn(b.cacheDir)
	for name := range earlier.Labels {
		earlier.Labels[name] = map[string]string{"from": "the cache"}
	}
	b.replace("environments/all.cue", "own1", "own2")
	p, err := OpenProject(t.Context(), b.root)
	require.NoError(t, err)
	require.NoError(t, p.Load())
	assert.Equal(t, map[string]map[string]string{"a": {"from": "the cache"}, "b": {}, "c": {"from": "the cache"}}, earlier.updated(p).Labels)
}
