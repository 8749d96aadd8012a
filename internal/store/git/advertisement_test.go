package git

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/location"
)

func branchOf(t *testing.T, repository, branch string) location.Location {
	t.Helper()
	at, err := location.Git(repository, branch, "")
	require.NoError(t, err)
	return at
}

func TestAReaderListsAServersRefsOnce(t *testing.T) {
	repository := bare(t)
	var commits []string
	for i := range 3 {
		commits = append(commits, mustPublish(t, repository, fmt.Sprint(i)).Commit)
		run(t, repository, "branch", fmt.Sprint("b", i), "main")
	}
	var listings atomic.Int32
	address := serve(t, repository, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Method == http.MethodGet {
			listings.Add(1)
		}
		backend.ServeHTTP(w, r)
	})
	var reader Reader
	for i, commit := range commits {
		head, err := reader.Fetch(t.Context(), branchOf(t, address, fmt.Sprint("b", i)))
		require.NoError(t, err)
		assert.Equal(t, commit, head.head().String())
	}
	absent, err := reader.Fetch(t.Context(), branchOf(t, address, "absent"))
	require.NoError(t, err)
	branches, err := absent.Branches(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"main", "b0", "b1", "b2"}, branches)
	assert.EqualValues(t, 1, listings.Load())

	// The listed commit is gone from the server.
	run(t, repository, "update-ref", "refs/heads/main", commits[0])
	run(t, repository, "update-ref", "refs/heads/b2", commits[0])
	run(t, repository, "prune")
	moved, err := reader.Fetch(t.Context(), branchOf(t, address, "b2"))
	require.NoError(t, err)
	assert.Equal(t, commits[0], moved.head().String())
}
