package fleet_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/report/page"
)

// A review is all that a user could see of diff and check --against.
type review struct {
	Failure                    string
	Compared, Checked          render.Outcome
	Text, Markdown, HTML, JSON string
	New                        []string
}

func reviewOf(t *testing.T, root, against string, store *cache.Store) review {
	t.Helper()
	open := func() (*fleet.Fleet, error) {
		p, err := fleet.OpenProject(t.Context(), root)
		require.NoError(t, err)
		return fleet.Open(t.Context(), p, fleet.Options{Cache: store})
	}
	f, err := open()
	if err != nil {
		return review{Failure: err.Error()}
	}
	defer f.Close()
	comparison, err := release.Compare(t.Context(), release.CompareRequest{Fleet: f, Against: against})
	whole := &diff.Report{Environments: comparison.Environments, Findings: comparison.Findings}
	seen := review{Failure: fmt.Sprint(err), Compared: comparison.Outcome.Outcome, Text: report.Palette{}.Diff(whole), Markdown: report.Markdown(whole)}
	var html strings.Builder
	require.NoError(t, page.Write(&html, whole, nil))
	seen.HTML = html.String()
	text, err := json.Marshal([]any{whole.Changes(), whole.Environments, comparison.Trees})
	require.NoError(t, err)
	seen.JSON = string(text)

	f, err = open()
	require.NoError(t, err)
	defer f.Close()
	upgrade, err := release.CheckUpgrade(t.Context(), release.CompareRequest{Fleet: f, Against: against})
	seen.Failure += fmt.Sprint(err)
	seen.Checked = upgrade.Outcome.Outcome
	seen.New = upgrade.New
	return seen
}

func commitGolden(t *testing.T, root string) {
	t.Helper()
	for _, command := range []string{"init -q", "add -A golden", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -q --allow-empty -m golden"} {
		output, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", root}, strings.Fields(command)...)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}

func TestNeverAStaleComparison(t *testing.T) {
	t.Parallel()
	for seed, base := range []string{"golden", "git:HEAD", "env:a"} {
		t.Run(base, func(t *testing.T) {
			t.Parallel()
			distinct := map[string]bool{}
			fleet.EditProjectAndGolden(t, uint64(seed), func(root, cacheDir, after string) {
				against := strings.Replace(base, "golden", root+"/golden", 1)
				if base == "git:HEAD" {
					commitGolden(t, root)
				}
				want := reviewOf(t, root, against, nil)
				require.Equal(t, want, reviewOf(t, root, against, cache.New(cacheDir, 1<<30)), "after %s", after)
				distinct[want.JSON] = true
			})
			require.Greater(t, len(distinct), 2, "the edits should change the comparison")
		})
	}
}
