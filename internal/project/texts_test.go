package project_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/project"
)

const threeEnvironments = `package environments

import "example.com/test/lib"

_size: 1
environment: [Name=string]: {
	cluster: {platform: "kind", kubernetes: "1.34"}
	bundles: web: values: {name: Name, size: _size, region: lib.region}
}
environment: {
	let tier = "gold"
	a: bundles: web: values: own: "of a"
	b: bundles: web: values: level: tier
}
environment: c: bundles: web: values: own: "of c"
if _size > 0 {
	environment: b: labels: big: "yes"
}
`

func TestTextsChangeWhereverAFingerprintMay(t *testing.T) {
	original := files{
		envFile:                 threeEnvironments,
		"environments/more.cue": "package environments\nenvironment: a: labels: team: \"red\"\n",
		"lib/lib.cue":           "package lib\nregion: \"eu\"\n",
	}
	before, err := project.Load(write(t, original))
	require.NoError(t, err)
	earlier := before.Texts()
	for name, c := range map[string]struct{ file, old, edited, changed string }{
		"an own value":        {envFile, "of a", "of A", "a"},
		"a single one":        {envFile, "of c", "of C", "c"},
		"another file":        {"environments/more.cue", "red", "blue", "a"},
		"a line elsewhere":    {"environments/more.cue", "environment: a", "\nenvironment: a", "a"},
		"a helper":            {envFile, "_size: 1", "_size: 2", "abc"},
		"a pattern":           {envFile, "1.34", "1.33", "abc"},
		"a let":               {envFile, "gold", "iron", "abc"},
		"a comprehension":     {envFile, "yes", "no", "abc"},
		"an import":           {"lib/lib.cue", "eu", "us", "abc"},
		"a line":              {envFile, "_size: 1", "\n_size: 1", "abc"},
		"one reads a sibling": {envFile, `"of a"`, "b.bundles.web.values.level", "abc"},
		"one reads another":   {envFile, `"of c"`, "environment.a.labels.team", "abc"},
	} {
		t.Run(name, func(t *testing.T) {
			edited := maps.Clone(original)
			edited[c.file] = strings.Replace(edited[c.file], c.old, c.edited, 1)
			after, err := project.Load(write(t, edited))
			require.NoError(t, err)
			texts := after.Texts()
			changed := ""
			for _, name := range after.Names() {
				if texts[name] != earlier[name] {
					changed += name
					continue
				}
				was, err := before.Environment(name)
				require.NoError(t, err)
				is, err := after.Environment(name)
				require.NoError(t, err)
				assert.Equal(t, was.Fingerprint(), is.Fingerprint())
			}
			assert.Equal(t, c.changed, changed)
			assert.Equal(t, strings.Contains(name, "reads"), texts == nil)
		})
	}
}

func TestThereAreNoTextsIfAnEnvironmentCanSeeAWholeFile(t *testing.T) {
	const rest = "environment: b: labels: own: \"b\"\n"
	for name, stated := range map[string]files{
		"embedded": {envFile: "@extern(embed)\npackage environments\nenvironment: a: labels: _ @embed(glob=\"*.cue\", type=text)\n" + rest},
		"imported": {
			envFile:     "package environments\nimport above \"example.com/test:environments\"\nenvironment: a: labels: above.environment.b.labels\n",
			"above.cue": "package environments\n" + rest,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := project.Load(write(t, stated))
			require.NoError(t, err)
			assert.Nil(t, p.Texts())
			assert.Equal(t, []string{"a", "b"}, p.Names())
		})
	}
}
