package doc_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/doc"
)

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"spec.containers[name=web].args[0]", `labels["a.b/c"]`, `[name="a]"].b`, "a..b", "[-1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Any text can be a key or a name, and whatever parses can be written.
		paths := []doc.Path{{{Key: text}, {Kind: doc.ByMatch, Key: "name", Value: text}, {Key: text}}}
		if parsed, err := doc.ParsePath(text); err == nil {
			paths = append(paths, parsed)
		}
		for _, path := range paths {
			again, err := doc.ParsePath(path.String())
			require.NoError(t, err)
			require.Equal(t, path, again)
		}
	})
}
