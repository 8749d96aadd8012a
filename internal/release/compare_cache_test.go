package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/store/git"
)

func (s shop) cachedRequest(against string) release.CompareRequest {
	s.Helper()
	p, err := fleet.OpenProject(s.Context(), s.root)
	require.NoError(s, err)
	f, err := fleet.Open(s.Context(), p, fleet.Options{Cache: cache.New(filepath.Join(s.root, "cache"), 1<<30)})
	require.NoError(s, err)
	return release.CompareRequest{Fleet: f, Against: against}
}

// compareCached requires the result of a fresh comparison, and also returns the environments that were rendered.
func (s shop) compareCached(against string) (release.Comparison, []string) {
	s.Helper()
	got, err := release.Compare(s.Context(), s.cachedRequest(against))
	require.NoError(s, err)
	want := s.compare(against)
	require.Equal(s, want.Findings, got.Findings)
	require.Len(s, got.Environments, len(want.Environments))
	for i, env := range got.Environments {
		require.Equal(s, diff.Save(want.Environments[i].Changes), diff.Save(env.Changes))
		env.Changes = want.Environments[i].Changes
		require.Equal(s, want.Environments[i], env)
	}
	return got, renderedAfresh(got.Outcome)
}

func renderedAfresh(outcome fleet.Outcome) []string {
	return rendered(release.Published{Outcome: outcome})
}

// lockEveryBase makes today's render the base of each kind that it returns.
func (s shop) lockEveryBase() []string {
	s.Helper()
	s.lockGolden()
	s.publish()
	for _, command := range []string{"init -q", "add golden", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -q -m golden"} {
		_, err := git.Run(s.Context(), s.root, "", strings.Fields(command)...)
		require.NoError(s, err)
	}
	return []string{filepath.Join(s.root, "golden"), "git:HEAD", "published"}
}

func TestCompareRendersOnlyWhatChanged(t *testing.T) {
	s := newShop(t)
	bases := s.lockEveryBase()
	s.compareCached("")
	for i, base := range bases {
		s.deploy("prod", "shop", strings.Repeat("2", i+1))
		comparison, rendered := s.compareCached(base)
		assert.Equal(t, statuses{"dev": diff.Unchanged, "prod": diff.Changed}, statusesOf(comparison), base)
		assert.Equal(t, []string{"prod"}, rendered, base)

		comparison, rendered = s.compareCached(base)
		assert.Equal(t, []string{"prod immutable-field"}, errorRules(comparison.Findings), base)
		assert.Empty(t, rendered, base)
	}
}

func TestARecalledComparisonFollowsItsLines(t *testing.T) {
	s := newShop(t)
	s.lockGolden()
	s.write("golden/prod/web/claim.yaml", "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data, namespace: default}\n")
	first, _ := s.compareCached("")
	require.Equal(t, []string{"prod destructive-removal"}, errorRules(first.Findings))
	require.Equal(t, "environments/prod.cue", first.Findings[0].File)

	text, err := os.ReadFile(filepath.Join(s.root, "environments", "prod.cue"))
	require.NoError(t, err)
	s.write("environments/prod.cue", "\n"+string(text))
	moved, _ := s.compareCached("")
	assert.Equal(t, first.Findings[0].Line+1, moved.Findings[0].Line)
}

func TestACachedFleetKnowsItsFormerNames(t *testing.T) {
	s := newShop(t)
	s.addEnvironment("old")
	s.addEnvironment("gone")
	s.lockGolden()
	for _, name := range []string{"old", "gone"} {
		require.NoError(t, os.Remove(filepath.Join(s.root, "environments", name+".cue")))
	}
	s.addEnvironment("new")
	s.write("environments/renamed.cue", "package environments\nenvironment: new: delivery: renamedFrom: \"old\"\n")
	s.compareCached("")
	comparison, rendered := s.compareCached("")
	assert.Equal(t, statuses{"dev": diff.Unchanged, "gone": diff.Removed, "new": diff.Unchanged, "prod": diff.Unchanged}, statusesOf(comparison))
	assert.Empty(t, rendered)
}

func TestCheckUpgradeIsCachedApartFromAPlainCheck(t *testing.T) {
	s := newShop(t)
	s.write("environments/waiver.cue", "package environments\nenvironment: prod: checks: waive: [{rule: \"immutable-field\", reason: \"unused\"}]\n")
	bases := s.lockEveryBase()
	s.addEnvironment("added")
	plain, _ := s.compareCached("env:dev")
	require.Empty(t, plain.Findings)
	for _, base := range bases {
		var upgrade release.Upgrade
		for range 2 {
			var err error
			upgrade, err = release.CheckUpgrade(t.Context(), s.cachedRequest(base))
			require.NoError(t, err)
			assert.Equal(t, []string{"added"}, upgrade.New, base)
			assert.Equal(t, 1, upgrade.Findings.Count(findings.Warning), "only a baseline shows that the waiver is unused: %s", base)
		}
		require.Len(t, upgrade.Trees, 3)
		assert.Empty(t, renderedAfresh(upgrade.Outcome), base)
	}
}

func TestAPublishedTreeThatWasSeenIsNotPulled(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, _ release.Published) {
		compare := func() (statuses, int) {
			s.requests = nil
			comparison, err := release.Compare(s.Context(), release.CompareRequest{Fleet: s.open(), Against: "published"})
			require.NoError(s, err)
			return statusesOf(comparison), s.asked("/git-upload-pack") + s.asked("/blobs/")
		}
		got, downloads := compare()
		assert.Equal(s, statuses{"dev": diff.Unchanged, "prod": diff.Unchanged}, got)
		assert.Zero(s, downloads)

		s.deploy("prod", "web", "3")
		got, downloads = compare()
		assert.Equal(s, statuses{"dev": diff.Unchanged, "prod": diff.Changed}, got)
		assert.Zero(s, downloads, "the cache has the published files")

		// Somebody with another cache publishes another tree.
		s.deploy("prod", "web", "2")
		s.publish("prod")
		s.deploy("prod", "web", "1")
		for range 2 {
			got, downloads = compare()
			assert.Equal(s, statuses{"dev": diff.Unchanged, "prod": diff.Changed}, got)
		}
		assert.Zero(s, downloads)
	})
}

func TestACachedTreeOfAnotherEnvironmentIsNoBase(t *testing.T) {
	s := newShop(t)
	s.lockGolden()
	s.compareCached("")
	s.compareCached("env:dev")
	require.NoError(t, os.RemoveAll(filepath.Join(s.root, "golden", "prod")))
	require.NoError(t, os.CopyFS(filepath.Join(s.root, "golden", "prod"), os.DirFS(filepath.Join(s.root, "golden", "dev"))))
	_, err := release.Compare(t.Context(), s.cachedRequest(""))
	assert.ErrorContains(t, err, "belongs to the environment dev")
}
