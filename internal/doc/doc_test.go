package doc_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/yamlio"
)

func parse(t *testing.T, text string) *doc.Node {
	t.Helper()
	node, err := yamlio.ReadOne("in.yaml", []byte(text))
	require.NoError(t, err)
	return node
}

func TestEditsLeaveTheOriginalAndShareTheRest(t *testing.T) {
	const original = `{"a":{"b":1},"list":[{"x":"p"},{"x":"q"},{}]}`
	root := parse(t, original)
	dropP := func(item *doc.Node) *doc.Node {
		if item.Get("x").Str() == "p" {
			return nil
		}
		return item
	}
	for want, edited := range map[string]*doc.Node{
		`{"a":{"b":1,"c":{"d":2}},"list":[{"x":"p"},{"x":"q"},{}]}`: root.Set(doc.Int(2), "a", "c", "d"),
		`{"a":{},"list":[{"x":"p"},{"x":"q"},{}]}`:                  root.Without("a", "b"),
		`{"a":{"b":1},"list":[{"x":"P"},{"x":"Q"},{}]}`:             root.UpdateStrings(strings.ToUpper, "list", doc.Each, "x"),
		`{"a":{"b":1},"list":[{"x":"q"},{}]}`:                       root.Update(dropP, "list", doc.Each),
	} {
		assert.Equal(t, want, edited.String())
		assert.Equal(t, root.Pos(), edited.Pos())
		assert.True(t, edited.Get("a") == root.Get("a") || edited.Get("list") == root.Get("list"))
	}
	assert.JSONEq(t, original, root.String())
}

func TestAnEditThatChangesNothingReturnsTheSameNode(t *testing.T) {
	root := parse(t, `{a: {b: 1}, list: [x], text: s}`)
	for name, edited := range map[string]*doc.Node{
		"equal value":       root.Set(doc.Int(1), "a", "b"),
		"absent field":      root.Without("nowhere", "b"),
		"scalar in the way": root.Set(doc.Int(1), "text", "b"),
		"same strings":      root.UpdateStrings(strings.ToLower, doc.Each, doc.Each),
	} {
		assert.Same(t, root, edited, name)
	}
}

func TestAllFansOutOverListsAndMaps(t *testing.T) {
	root := parse(t, `{a: [{x: 1}, {z: 0}], b: [{x: 2}]}`)
	assert.Equal(t, "[1,2]", doc.List(slices.Collect(root.All(doc.Each, doc.Each, "x"))...).String())
}

func TestPathsReadBack(t *testing.T) {
	root := parse(t, "labels: {a.io/b: 1}\nitems:\n- {name: web, args: [2]}\n- {name: 'a]b'}\n- {name: twin}\n- {name: twin}\n")
	items := root.Get("items").Items()
	for want, target := range map[string]*doc.Node{
		`labels["a.io/b"]`:        root.Get("labels", "a.io/b"),
		`items[name=web].args[0]`: items[0].Get("args").Items()[0],
		`items[name="a]b"]`:       items[1],
		`items[3].name`:           items[3].Get("name"),
	} {
		path, found := root.PathTo(target)
		require.True(t, found)
		assert.Equal(t, want, path.String())
		parsed, err := doc.ParsePath(want)
		require.NoError(t, err)
		value, _ := root.Lookup(parsed)
		assert.Same(t, target, value)
	}
	for _, bad := range []string{"a..b", "a[", "a[-1]", "a[0]b", `a["b`} {
		_, err := doc.ParsePath(bad)
		assert.Error(t, err, bad)
	}
}

func TestLookupFallsBackToTheNearestLine(t *testing.T) {
	value, pos := parse(t, "a: 1\nb:\n  c: 2\n").Lookup(doc.Path{}.Key("b", "missing"))
	assert.Nil(t, value)
	assert.Equal(t, 2, pos.Line)
}

type config struct {
	Name    string            `json:"name" doc:"required"`
	Count   *int              `json:"count"`
	Labels  map[string]string `json:"labels"`
	Entries []struct {
		On  bool `json:"enabled"`
		Pos doc.Pos
	} `json:"entries"`
}

func TestDecodeFillsAStruct(t *testing.T) {
	var got config
	require.NoError(t, doc.Decode(parse(t, "name: a\ncount: 0\nlabels: {k: v}\nentries:\n- enabled: true\n"), &got))
	assert.Equal(t, "a", got.Name)
	assert.Equal(t, new(0), got.Count)
	assert.Equal(t, map[string]string{"k": "v"}, got.Labels)
	assert.True(t, got.Entries[0].On)
	assert.Equal(t, 5, got.Entries[0].Pos.Line)
}

func TestDecodeNamesOneMistake(t *testing.T) {
	for text, want := range map[string][2]string{
		"count: 1\nnaem: a":                {`in.yaml:2: spec has no field "naem".`, `did you mean "name"?`},
		"count: 1":                         {`in.yaml:1: spec.name is required.`, "add name"},
		"name: a\nlabels:\n  v: 1.10":      {`in.yaml:3: spec.labels.v must be a string, not a number.`, "put the value in quotes"},
		"name: a\nentries:\n- unheard: of": {`in.yaml:3: spec.entries[0] has no field "unheard".`, "use one of enabled"},
	} {
		var mistake *doc.Error
		require.ErrorAs(t, doc.Decode(parse(t, text), &config{}, "spec"), &mistake)
		assert.Equal(t, want, [2]string{mistake.Error(), mistake.Fix})
	}
}
