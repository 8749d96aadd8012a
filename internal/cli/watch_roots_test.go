package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALargeBaseIsWatchedInFullOnlyWhereItIsNamed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no base is watched in full there")
	}
	base := realPath(t.TempDir())
	for i := range mostTreesInFull {
		require.NoError(t, os.Mkdir(filepath.Join(base, "e"+strconv.Itoa(i)), 0o777))
	}
	assert.Zero(t, baseRoot(base, nil).Depth)
	require.NoError(t, os.Mkdir(filepath.Join(base, "more"), 0o777))
	assert.Equal(t, 2, baseRoot(base, nil).Depth)

	named := baseRoot(base, []string{"e7"})
	assert.Zero(t, named.Depth)
	assert.False(t, named.Skip(filepath.Join(base, "e7")))
	assert.False(t, named.Skip(filepath.Join(base, "e7", "bundle")))
	assert.True(t, named.Skip(filepath.Join(base, "e8")))
}
