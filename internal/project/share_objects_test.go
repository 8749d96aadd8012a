package project

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	plainValues = "#values: {host!: string, n!: int, extra: {...}}\n"
	twoObjects  = "objects: ConfigMap: a: data: n: \"\\(#values.n)\"\nobjects: Secret: b: stringData: host: #values.host\n"
)

// fleetOf writes a project whose environments each give the bundle a host and a domain of their own.
func fleetOf(t *testing.T, bundle string) (root string) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	extra := ""
	if strings.Contains(bundle, "#values.extra") {
		extra = `, extra: own: "line"`
	}
	environments := "package environments\n"
	experiment := ""
	if strings.Contains(bundle, "try {") {
		experiment = "@experiment(try)\n"
	}
	for i := range 3 * compileAfter {
		environments += fmt.Sprintf("environment: e%02d: {cluster: {platform: \"kind\", kubernetes: \"1.34\", domain: \"d%[1]d.example.com\"}\n", i)
		environments += fmt.Sprintf("bundles: web: values: {host: \"h%d\", n: %d%s}}\n", i, random.IntN(2), extra)
	}
	root = t.TempDir()
	for name, text := range map[string]string{
		moduleFile:             "module: \"example.com/t\"\nlanguage: version: \"v0.17.0\"\n",
		"environments/all.cue": environments,
		"bundles/web/web.cue":  experiment + "package web\n" + bundle,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o666))
	}
	return root
}

// described returns a bundle's objects with their lines, or its mistakes.
func described(bundle *Bundle, err error) string {
	if err != nil {
		return err.Error()
	}
	var text strings.Builder
	for _, o := range bundle.Objects {
		fmt.Fprintln(&text, o, slices.Collect(o.Positions()))
	}
	return text.String()
}

func TestSharedObjectsAreThoseOfAWholeEvaluation(t *testing.T) {
	for name, c := range map[string]struct {
		bundle string
		// leftOut counts the objects that the last environment takes from earlier ones.
		leftOut int
		fails   bool
	}{
		"plain":                                {bundle: plainValues + twoObjects, leftOut: 1},
		"nested":                               {bundle: plainValues + "objects: {ConfigMap: {a: data: n: \"x\", b: data: h: #values.host}}", leftOut: 1},
		"a struct passed on":                   {bundle: plainValues + twoObjects + "objects: ConfigMap: c: data: #values.extra", leftOut: 2},
		"an import and a let":                  {bundle: "import \"strings\"\n" + plainValues + twoObjects + "let x = \"x\"\nobjects: ConfigMap: c: data: v: strings.ToUpper(x)", leftOut: 2},
		"through helpers":                      {bundle: plainValues + twoObjects + "_a: _b.c\n_b: c: x\nlet x = #values.host\nobjects: ConfigMap: c: data: v: _a", leftOut: 1},
		"a conditional helper":                 {bundle: plainValues + twoObjects + "_a: *\"x\" | string\nif #values.host == \"h20\" {_a: \"y\"}\nobjects: ConfigMap: c: data: v: _a", leftOut: 1},
		"a whole input":                        {bundle: plainValues + twoObjects + "_v: #values\nobjects: ConfigMap: c: data: v: _v.host", leftOut: 1},
		"an index":                             {bundle: plainValues + twoObjects + "objects: ConfigMap: c: data: v: #values[\"host\"]", leftOut: 1},
		"a fact":                               {bundle: plainValues + twoObjects + "#cluster: {domain: string, platform: string}\nobjects: ConfigMap: {c: data: v: #cluster.domain, d: data: v: #cluster.platform}", leftOut: 2},
		"a computed default":                   {bundle: plainValues + twoObjects + "#values: {host: _, url: *host | string}\nobjects: ConfigMap: c: data: v: #values.url", leftOut: 1},
		"a default from afar":                  {bundle: plainValues + twoObjects + "#instance: namespace: *#values.host | string\nobjects: ConfigMap: c: data: v: #instance.namespace", leftOut: 1},
		"conditional values":                   {bundle: twoObjects + "#values: {host!: string, n!: int, extra: {...}, m: *\"a\" | string, if host == \"h20\" {m: \"b\"}}\nobjects: ConfigMap: c: data: v: #values.m"},
		"a condition":                          {bundle: plainValues + twoObjects + "if #values.host == \"h20\" {objects: ConfigMap: a: data: more: \"x\"}\nobjects: ConfigMap: c: {}", leftOut: 1},
		"a conditional object":                 {bundle: plainValues + twoObjects + "if #values.n >= 0 {objects: ConfigMap: c: {}}\nobjects: ConfigMap: {if #values.n < 0 {d: {}}}", leftOut: 2},
		"a pattern for a kind":                 {bundle: plainValues + twoObjects + "objects: ConfigMap: [N=_]: data: (N): #values.host\nobjects: Service: c: {}", leftOut: 1},
		"a pattern for all":                    {bundle: plainValues + twoObjects + "objects: [_]: [_]: metadata: labels: n: \"\\(#values.n)\"", leftOut: 1},
		"one for every kind":                   {bundle: plainValues + twoObjects + "objects: [_]: default: {}", leftOut: 1},
		"a loop":                               {bundle: plainValues + "for x in [\"a\", \"b\"] {objects: {[_]: (x): metadata: labels: n: x, Service: (x): {}, ConfigMap: (x): data: h: #values.host}}", leftOut: 1},
		"a loop over an input":                 {bundle: plainValues + "for x in [#values.host] {objects: Service: (x): {}}\nobjects: ConfigMap: a: {}", leftOut: 1},
		"a loop with an import":                {bundle: "import \"strings\"\n" + plainValues + twoObjects + "objects: Service: {for x in [\"A\"] {(strings.ToLower(x)): {}}}", leftOut: 2},
		"a kind that comes and goes":           {bundle: plainValues + twoObjects + "objects: [_]: default: {}\nif #values.host != \"h20\" {objects: Service: {}}", leftOut: 1},
		"a computed kind":                      {bundle: plainValues + twoObjects + "for x in [\"a\"] {objects: Service: (x): {}}\nfor x in [\"Service\"] {objects: (x): b: {}}", leftOut: 2},
		"an optional kind":                     {bundle: plainValues + twoObjects + "objects: ConfigMap?: c: data: v: #values.host"},
		"a computed name":                      {bundle: plainValues + twoObjects + "objects: Service: (#values.host): {}", leftOut: 1},
		"a name that collides":                 {bundle: plainValues + twoObjects + "for x in [\"a\"] {objects: ConfigMap: (x): data: more: \"x\"}", leftOut: 1},
		"one reads another":                    {bundle: plainValues + twoObjects + "objects: ConfigMap: c: data: objects.Secret.b.stringData"},
		"one reads a sibling":                  {bundle: plainValues + "objects: ConfigMap: {a: {}, c: data: a.data}\nobjects: ConfigMap: a: data: h: #values.host"},
		"an aliased sibling":                   {bundle: plainValues + "objects: ConfigMap: {a: X={data: n: X.kind, kind: \"ConfigMap\"}, c: data: a.data}\nobjects: ConfigMap: a: data: h: #values.host"},
		"an aliased kind":                      {bundle: plainValues + "objects: K=ConfigMap: c: data: K.a.data\nobjects: ConfigMap: a: data: h: #values.host"},
		"a kind is listed":                     {bundle: plainValues + twoObjects + "objects: {Secret: {}, ConfigMap: c: data: {for k, v in Secret {(k): v.stringData.host}}}"},
		"objects of a helper":                  {bundle: plainValues + twoObjects + "_h: {Secret: b: {}, ConfigMap: c: data: Secret.b.stringData}\nobjects: _h"},
		"an embedded helper":                   {bundle: plainValues + twoObjects + "_h: objects: ConfigMap: a: data: h: #values.host\n_h"},
		"a refused value that no object reads": {bundle: "#values: {host!: !=\"h20\", n!: int}\nobjects: ConfigMap: a: {}", leftOut: 1, fails: true},
		"a key that another value forbids":     {bundle: "#values: {host: *\"\" | string, if host != \"h20\" {n?: int}}\nobjects: ConfigMap: a: {}", leftOut: 1, fails: true},
		"a try":                                {bundle: plainValues + twoObjects + "_h: {if #values.host != \"h20\" {x: \"x\"}}\ntry {\nobjects: ConfigMap: c: {}\nobjects: ConfigMap: d: data: v: _h.x?\n}"},
		"a late mistake":                       {bundle: plainValues + twoObjects + "objects: Secret: b: stringData: host: !=\"h20\"", leftOut: 1, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, err := Load(fleetOf(t, c.bundle+"\n"))
			require.NoError(t, err)
			failed := false
			for _, name := range p.Names() {
				env, err := p.Environment(name)
				require.NoError(t, err)
				instance := env.Instances[0]
				got, gotErr := p.evaluate(env, instance)
				failed = failed || gotErr != nil

				b, err := p.bundles.Peek("web")
				require.NoError(t, err)
				var want *Bundle
				whole, err := b.output(p.inputsOf(b, env, instance), instance, p.tokenPos)
				if err == nil {
					want, err = b.read(whole)
				}
				require.Equal(t, described(want, err), described(got, gotErr), name)
			}
			assert.Equal(t, c.fails, failed)
			assert.Equal(t, c.leftOut, mostLeftOut(t, p))
		})
	}
}

// mostLeftOut returns the number of objects that the smallest of the bundle's remainders does without.
func mostLeftOut(t *testing.T, p *Project) (most int) {
	t.Helper()
	b, _ := p.bundles.Peek("web")
	for names, remainder := range b.remainders.compiled {
		require.NotNil(t, remainder(), "the remainder does not compile")
		most = max(most, strings.Count(names, `"`)/4)
	}
	return most
}

func TestARemainderEvaluatesOnlyTheOtherObjects(t *testing.T) {
	root := fleetOf(t, plainValues+twoObjects)
	p, err := Load(root)
	require.NoError(t, err)
	env, err := p.Environment("e00")
	require.NoError(t, err)
	b, err := p.compileBundle("web")
	require.NoError(t, err)
	leftOut := []sharedObject{{objectName: objectName{"ConfigMap", "a"}}}

	out, err := b.compileWithout(leftOut).output(p.inputsOf(b, env, env.Instances[0]), env.Instances[0], p.tokenPos)
	require.NoError(t, err)
	assert.JSONEq(t, `{"objects": {"Secret": {"b": {"stringData": {"host": "h0"}}}}}`, out.data.String())

	require.NoError(t, os.WriteFile(filepath.Join(root, "bundles/web/more.cue"), []byte("package web\nobjects: Secret: c: {}\n"), 0o666))
	assert.Nil(t, b.compileWithout(leftOut), "a bundle that is edited during a run must not be mixed with its earlier self")
}
