package git

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReaderFollowsPackedRefs(t *testing.T) {
	repository := bare(t)
	var reader Reader
	assertHead := func(want string) {
		head, err := reader.Fetch(t.Context(), mainOf(t, repository))
		require.NoError(t, err)
		assert.Equal(t, want, head.head().String())
	}
	for _, content := range []string{"a", "b", "c"} {
		commit := mustPublish(t, repository, content).Commit
		assertHead(commit)
		run(t, repository, "tag", "-f", "-m", "Tag", "v1", "main")
		run(t, repository, "pack-refs", "--all")
		assertHead(commit)
	}
}

func TestPackedRefsClashByFolder(t *testing.T) {
	packed, err := parsePackedRefs("# pack-refs\n1 refs/heads/a/b/c\n2 refs/heads/d\n^3\n")
	require.NoError(t, err)
	for branch, want := range map[string]string{"a": "refs/heads/a/b/c", "a/b": "refs/heads/a/b/c", "d/e/f": "refs/heads/d", "a/c": "", "dd": ""} {
		assert.Equal(t, want, packed.clashing("refs/heads/"+branch), branch)
	}
	_, err = parsePackedRefs("damaged\n")
	assert.ErrorContains(t, err, "packed-refs is damaged")
}
