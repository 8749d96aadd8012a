package helm

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func textOf(words ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(words), 0, 24), func(drawn []string) string { return strings.Join(drawn, "") })
}

// checkTexts tries many short texts in each of a property test's runs.
func checkTexts(t *testing.T, text *rapid.Generator[string], check func(*rapid.T, string)) {
	t.Helper()
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			check(t, text.Draw(t, "text"))
		}
	})
}

func TestManifestsSplitAsHelmDoes(t *testing.T) {
	checkTexts(t, textOf("---", "\n---", "\n---\n", "-", "\n", "\r\n", " ", "\t", "\u00a0", "a: b", "# c", "\xff"), func(t *rapid.T, text string) {
		parts := releaseutil.SplitManifests(text)
		var want []string
		for i := range len(parts) {
			want = append(want, parts[fmt.Sprint("manifest-", i)])
		}
		require.Equal(t, want, slices.Collect(manifests(text)))
	})
}

func TestHolesStandForActionsAndComments(t *testing.T) {
	action := regexp.MustCompile(`(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{(?:"(?:\\.|[^"\\\n])*"|\x60[^\x60]*\x60|.)*?\}\}`)
	checkTexts(t, textOf("{{", "}}", "{{/*", "*/}}", "{", "}", "/*", "*/", "*", "/", "-", " ", "\n", `"`, `\`, "`", "a", "é"), func(t *rapid.T, text string) {
		want := action.ReplaceAllStringFunc(text, func(found string) string { return hole + strings.Repeat("\n"+hole, strings.Count(found, "\n")) })
		require.Equal(t, want, withHoles(text))
	})
}

func TestKeyOfALine(t *testing.T) {
	keyValue := regexp.MustCompile(`^["']?([^\s"'#\x00]+?)["']?:(?:[ \x00].*)?$`)
	checkTexts(t, textOf("a", "b", "é", "!", ":", ":", ": ", " ", "\t", "\v", `"`, "'", "#", hole), func(t *rapid.T, line string) {
		var want string
		if match := keyValue.FindStringSubmatch(line); match != nil {
			want = match[1]
		}
		require.Equal(t, want, keyOf(line))
	})
}
