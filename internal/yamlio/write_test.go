package yamlio_test

import (
	"flag"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

func TestMain(m *testing.M) {
	// The command line, parsed later, can still choose another seed or more checks.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// fragments are what YAML readers give a meaning to, alone or joined.
var fragments = strings.Split("y|N|yes|No|ON|off|true|null|~|=|<<|0|1|7|9|08|0x|0o|0b|1e3|e|E|_|.|-|+|:|: | #|#|,|[|]|{|}|&|*|!|%|@|`|'|\"|\\|?|>|"+
	" |\t|\n|\n\n|\r|---|...|.inf|.NaN|2001-12-14|T|Z|21:59:43|Mi|m|a|/|$|é|🌲|\u0085|\u00a0|\u2028|\ufeff|\x00|\x1b|\x7f", "|")

func texts() *rapid.Generator[string] {
	joined := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(fragments, "|")), 0, 6), func(parts []string) string { return strings.Join(parts, "") })
	return rapid.OneOf(joined, joined, joined, rapid.String())
}

func nodes(depth int) *rapid.Generator[*doc.Node] {
	finite := rapid.Float64().Filter(func(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) })
	text := rapid.Map(texts(), doc.String)
	choices := []*rapid.Generator[*doc.Node]{
		text, text, text, rapid.Map(rapid.Int64(), doc.Int), rapid.Map(finite, doc.Float), rapid.Map(rapid.Bool(), doc.Bool), rapid.Just(doc.Null()),
	}
	if depth > 0 {
		child := nodes(depth - 1)
		choices = append(choices,
			rapid.Map(rapid.SliceOfN(child, 0, 4), func(items []*doc.Node) *doc.Node { return doc.List(items...) }),
			rapid.Map(rapid.MapOfN(texts(), child, 0, 4), func(values map[string]*doc.Node) *doc.Node {
				var fields []doc.Field
				for key, value := range values {
					fields = append(fields, doc.F(key, value))
				}
				return doc.Map(fields...)
			}))
	}
	return rapid.OneOf(choices...)
}

func requireReadsBack(t require.TestingT, value *doc.Node) {
	root := doc.Map(doc.F("kind", doc.String("Thing")), doc.F("spec", value))
	text := yamlio.Append(nil, root)

	own, err := yamlio.ReadOne("thing.yaml", text)
	require.NoError(t, err, "%s", text)
	require.Equal(t, root.String(), own.String(), "our reader, on:\n%s", text)

	require.Equal(t, root.String(), readAsKubectl(t, string(text))[0], "kubectl's reader, on:\n%s", text)

	read, err := (&kio.ByteReader{Reader: strings.NewReader(string(text) + "---\nkind: Next\n"), OmitReaderAnnotations: true}).Read()
	require.NoError(t, err, "%s", text)
	requireSameAsKyaml(t, root, read[0], text)

	requireSameAsKyaml(t, root, kyaml.NewRNode(yamlio.ToNode(root)), text)
}

func requireSameAsKyaml(t require.TestingT, want *doc.Node, got *kyaml.RNode, text []byte) {
	var data map[string]any
	require.NoError(t, got.YNode().Decode(&data), "%s", text)
	node, err := doc.FromUnstructured(data)
	require.NoError(t, err)
	require.Equal(t, want.String(), node.String(), "kustomize's reader, on:\n%s", text)
}

func TestEveryReaderGetsTheSameDataBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { requireReadsBack(t, nodes(3).Draw(t, "value")) })
}

func TestAKeyTooLongForOneLineReadsBack(t *testing.T) {
	key := strings.Repeat("k", 2000)
	for _, value := range []*doc.Node{doc.String("a\nb"), doc.Strings("a"), doc.StringMap(map[string]string{key: "b"})} {
		requireReadsBack(t, doc.List(doc.Map(doc.F(key, value))))
	}
}

func FuzzWriter(f *testing.F) {
	for _, fragment := range fragments {
		f.Add(fragment, fragment+"\n"+fragment)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		key, value = strings.ToValidUTF8(key, ""), strings.ToValidUTF8(value, "")
		requireReadsBack(t, doc.Map(doc.F(key, doc.Strings(value)), doc.F("value", doc.String(value))))
	})
}

func TestCanonicalForm(t *testing.T) {
	root, err := yamlio.ReadOne("in.yaml", []byte(`
spec:
  containers: [{image: "web:1.0", name: web, args: [--port=80, "80", "on", "1:30", "="], resources: {memory: 64Mi}}]
  empty: [{}, []]
  script: "set -e\n\nrun\n"
  indented: "  a\nb"
  ratio: 1e-7
metadata: {labels: {b: x, a: z}, namespace: shop, name: web}
kind: Pod
apiVersion: v1
`))
	require.NoError(t, err)
	assert.Equal(t, `apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  labels:
    a: z
    b: x
spec:
  containers:
  - name: web
    args:
    - --port=80
    - "80"
    - "on"
    - "1:30"
    - "="
    image: web:1.0
    resources:
      memory: 64Mi
  empty:
  - {}
  - []
  indented: |2-
      a
    b
  ratio: 1.0e-07
  script: |
    set -e

    run
`, string(yamlio.Append(nil, root)))
}
