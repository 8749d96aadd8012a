package yamlio

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/doc"
)

var simpleBlocks = []string{
	"--- # c\na: b\n\n# c\nc:\n  d: 1 # c\n  e:\n  - f\n  -   g: yes\n      h:\n  - - 1.5\n    - {}\ni: []\n",
	"a: one\n  two\n\n  - three\nb:\n  below\n  it\n",
	"'a': 'it''s\n\n  here '\n\"b\": \"x\\n\\ty \\\n  \\ z\\\\ \n  \\\"\"\n",
	"a: |\n  one\n\n    \ttwo\n   \n  # three\n\n # c\nb:\n- |-\n x\n",
	"a: >\n  one\n  two\n\n  three\n    four\n  five\nb:\n- >1-\n  x\n y\n- c: |2-\n\n     z\n",
	"  a: http://b:80/#c\n  d: -e\n",
}

// agreesWithLibrary holds each part that a blockReader takes to the library's values and positions.
func agreesWithLibrary(t require.TestingT, text string) (taken int) {
	normal, err := normalize("f", []byte(text))
	if err != nil {
		return 0
	}
	for _, part := range split(normal) {
		if got, ok := part.readBlock("f"); ok {
			want, err := part.parseAny("f", new(expansion))
			require.NoError(t, err, "%q", text)
			require.Empty(t, want.Duplicates, "%q", text)
			require.True(t, want.Root.Equal(got.Root), "%q", text)
			require.Equal(t, positions(want.Root), positions(got.Root), "%q", text)
			taken++
		}
	}
	return taken
}

func positions(n *doc.Node) []doc.Pos {
	all := []doc.Pos{n.Pos()}
	for child := range n.All(doc.Each) {
		all = append(all, positions(child)...)
	}
	return all
}

func TestSimpleBlocksNeedNoLibrary(t *testing.T) {
	for _, text := range simpleBlocks {
		assert.Equal(t, 1, agreesWithLibrary(t, text), text)
	}
}

func TestBlockReaderAgreesWithLibrary(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"a:", "b:", "c:", "d: ", "e: ", "f: ", "'g': ", "- ", "- ", "-", "x", "x y", " ", ":", "#", " # c", "|", "|-", "|2", ">", "'", `"`, `\`, `\n`,
		"'x'", `"x"`, "{}", "[]", "1", "no", "~", "\t", "...", "---", "&a", "*a", "<<: ", "? ", "é",
	})
	rapid.Check(t, func(t *rapid.T) {
		lines := strings.Split(rapid.SampledFrom(simpleBlocks).Draw(t, "text"), "\n")
		for range 20 {
			i := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
			kept := lines[i]
			lines[i] = kept[:rapid.IntRange(0, len(kept)).Draw(t, "cut")] + strings.Join(rapid.SliceOfN(word, 0, 3).Draw(t, "words"), "")
			if agreesWithLibrary(t, strings.Join(lines, "\n")) == 0 {
				lines[i] = kept
			}
		}
	})
}

func FuzzBlockReader(f *testing.F) {
	for _, text := range simpleBlocks {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithLibrary(t, text) })
}

func TestPortable(t *testing.T) {
	for value, want := range map[string]bool{
		"text": true, "10Gi": true, "'yes'": true, "true": true, "-12": true, "0.5": true, "|\n  a\n   b": true, "{}": true,
		"yes": false, "True": false, "2001-01-01": false, "010": false, "1e3": false, "9007199254740993": false, "": false, "null": false,
		">\n  a": false, "&a b": false, "!!str a": false, `" a\nb"`: false, "\n  y: 1": false,
	} {
		documents, err := Read("f", []byte("a: b\n---\nc: d\ne: "+value+"\n"))
		require.NoError(t, err)
		assert.Equal(t, want, documents[1].Portable(4, 6), value)
	}
}
