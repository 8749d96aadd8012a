package git

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/tree"
)

func TestEachEnvironmentOfASharedBranchHasItsOwnSourceRevision(t *testing.T) {
	repository := bare(t)
	send := func(environment, revision string) {
		base, err := new(Reader).Fetch(t.Context(), mainOf(t, repository))
		require.NoError(t, err)
		content := tree.New(environment, []string{"web"}, []tree.File{{Path: "web/object.yaml", Data: []byte(revision)}})
		_, err = Publish(t.Context(), base, []Update{{Path: environment, Tree: content}}, Provenance{Revision: revision}, Options{})
		require.NoError(t, err)
	}
	send("prod", "first")
	send("prod", "second")
	send("restored", "newest")
	send("restored", "")
	for i := range depthFactor + 1 {
		send("dev", fmt.Sprint("dev-", i))
	}
	run(t, repository, "update-ref", "refs/heads/main", run(t, repository, "commit-tree", "-p", "main", "-m", "By hand", "main^{tree}"))

	for _, address := range []string{repository, serve(t, repository, passAll)} {
		head, err := new(Reader).Fetch(t.Context(), mainOf(t, address))
		require.NoError(t, err)
		for environment, want := range map[string]string{"dev": fmt.Sprint("dev-", depthFactor), "prod": "second", "restored": "newest", "absent": ""} {
			got, err := head.SourceRevision(t.Context(), environment)
			require.NoError(t, err)
			assert.Equal(t, want, got, environment)
		}
	}
}

func TestTheAgeOfARevision(t *testing.T) {
	whole := t.TempDir()
	run(t, whole, "init", "-q", "-b", "main")
	commit := func(message string) string {
		run(t, whole, "commit", "-q", "--allow-empty", "-m", message)
		return "main@sha1:" + run(t, whole, "rev-parse", "HEAD")
	}
	first := commit("First")
	stale := filepath.Join(t.TempDir(), "stale")
	run(t, whole, "clone", "-q", "file://"+whole, stale)
	second := commit("Second")
	shallow := filepath.Join(t.TempDir(), "shallow")
	run(t, whole, "clone", "-q", "--depth=1", "file://"+whole, shallow)
	run(t, whole, "checkout", "-q", "HEAD~1")
	sibling := commit("Sibling")

	for name, c := range map[string]struct {
		dir, revision, published string
		want                     Age
	}{
		"newer":          {whole, second, first, NotOlder},
		"older":          {whole, first, second, Older},
		"a bare id":      {whole, first[len("main@sha1:"):], second, Older},
		"diverged":       {whole, sibling, second, NotOlder},
		"not fetched":    {stale, first, second, NotFetched},
		"shallow":        {shallow, second, first, TooShallow},
		"shallow, equal": {shallow, second, second, NotOlder},
		"no commit":      {whole, "v1.2", second, Incomparable},
		"no checkout":    {t.TempDir(), first, second, Incomparable},
	} {
		assert.Equal(t, c.want, (&Checkout{Dir: c.dir}).Age(t.Context(), c.revision, c.published), name)
	}
}
