package yamlio_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	k8syaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// decodeAsKubectl reads text with the decoder that kubectl uses, and returns each document as JSON.
func decodeAsKubectl(text string) ([]string, error) {
	decoder := k8syaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	var documents []string
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		node := new(doc.Node)
		if err := node.UnmarshalJSON(raw); err != nil {
			return nil, err
		}
		documents = append(documents, node.String())
	}
}

func readAsKubectl(t require.TestingT, text string) []string {
	documents, err := decodeAsKubectl(text)
	require.NoError(t, err, "%s", text)
	return documents
}

func read(t require.TestingT, text string) []string {
	documents, err := yamlio.Read("in.yaml", []byte(text))
	require.NoError(t, err, "%s", text)
	var texts []string
	for _, document := range documents {
		texts = append(texts, document.Root.String())
	}
	return texts
}

func TestReadAgreesWithKubectl(t *testing.T) {
	for name, text := range map[string]string{
		"bare booleans":        "a: [yes, No, ON, off, y, N, tRue]\non: key\n",
		"numbers":              "a: [0644, 0o17, 0x1F, 0b11, 1_000, 1e3, 1.0, .5, 09, +7, 1:30, 9e999, 18446744073709551615]\n8080: port\n",
		"dates stay text":      "a: [2024-02-03, 2024-02-03T04:05:06Z]\n",
		"tags":                 "a: [!!str 1, !!int '2', !!binary aGk=, !Ref 3]\n",
		"merge keys":           "a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc: {<<: [*a, *b], z: 3}\nd: {x: 9, <<: *a}\n'<<': text\n",
		"separators":           "# head\n--- # one\na: |\n  ---\n  text\n---\n---  \n# empty\n---\nb: 2\n...\n",
		"no final newline":     "a: |\n  text",
		"windows line ends":    "a: |\r\n  one\r\n  two\r\n---\r\nb: >\r\n  folded\r\n  text\r\n",
		"json with tabs":       "{\n\t\"a\": \"\\/ \\ud83c\\udf32\",\n\t\"b\": [1.50, null]\n}\n{\"c\": true}",
		"json with separators": "{\"a\": 1}\n---\n{\"b\": 2}\n",
		"flow yaml":            "{a: yes}\n",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, readAsKubectl(t, text), read(t, text)) })
	}
}

func TestBareScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	parts := rapid.SampledFrom(strings.Fields("0 1 7 8 x o b e E _ . - + : y n ~ inf nan 2001-1-2"))
	rapid.Check(t, func(t *rapid.T) {
		text := "a: " + strings.Join(rapid.SliceOfN(parts, 1, 6).Draw(t, "parts"), "") + "\n"
		want, err := decodeAsKubectl(text)
		if err != nil {
			_, err = yamlio.Read("in.yaml", []byte(text))
			require.Error(t, err, text)
			return
		}
		require.Equal(t, want, read(t, text), text)
	})
}

func TestReadDecodesWhatWindowsWrites(t *testing.T) {
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeffa: größe 🌲\r\n")) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	for _, text := range []string{string(little), string(big), "\ufeffa: größe 🌲", "---\n\ufeffa: größe 🌲"} {
		assert.Equal(t, []string{`{"a":"größe 🌲"}`}, read(t, text))
	}
}

func TestValuesKeepTheLineOfTheirKey(t *testing.T) {
	for _, text := range []string{"x: 1\n---\nspec:\n  items:\n  - a\n  - b\n", "{\"x\": 1}\n{\n\"spec\":\n{\"items\": [\n\"a\",\n\"b\"]}}"} {
		documents, err := yamlio.Read("in.yaml", []byte(text))
		require.NoError(t, err)
		spec := documents[1].Root.Get("spec")
		assert.Equal(t, doc.Pos{File: "in.yaml", Line: 3}, spec.Pos())
		assert.Equal(t, 6, spec.Get("items").Items()[1].Pos().Line)
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%sx]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for name, c := range map[string]struct {
		text  string
		line  int
		cause string
	}{
		"duplicate key":      {"a: 1\nb: 2\na: 3\n", 3, `"a" is already set on line 1`},
		"duplicate JSON key": {"{\"a\": 1,\n\"a\": 3}", 2, `"a" is already set on line 1`},
		"tab":                {"---\na:\n\tb: 1\n", 3, "indented with a tab"},
		"template value":     {"a: 1\nb: {{ .Values.b }}\n", 2, "Helm"},
		"template block":     {"a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}\n", 2, "Helm"},
		"latin-1":            {"a: 1\nb: gr\xf6\xdfe\n", 2, "not UTF-8"},
		"infinity":           {"a: .inf\n", 1, "Infinity"},
		"text after the end": {"a: 1\n...\nb: 2\n", 2, "not valid YAML"},
		"own anchor":         {"a: &a [*a]\n", 1, "nested more than"},
		"alias bomb":         {bomb, 1, "aliases expand"},
		"starred password":   {"a: *hunter2\n", 1, "no anchor has that name"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := yamlio.ReadOne("in.yaml", []byte(c.text))
			found, _ := findings.From(err)
			require.Len(t, found, 1)
			assert.Equal(t, doc.Pos{File: "in.yaml", Line: c.line}, found[0].Pos())
			assert.Contains(t, found[0].Message, c.cause)
			assert.NotContains(t, found[0].Message, "hunter2")
			assert.NotEmpty(t, found[0].Fix)
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a: &a {b: 1}\nc: {<<: *a}\n", "{\"a\": [1]}", "\xff\xfea\x00", "---\n- |+\n a\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		documents, err := yamlio.Read("in.yaml", text)
		_, isFinding := findings.From(err)
		require.Equal(t, err != nil, isFinding)
		for _, document := range documents {
			require.Equal(t, []string{document.Root.String()}, read(t, string(yamlio.Append(nil, document.Root))))
		}
	})
}
