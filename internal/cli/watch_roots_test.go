package cli

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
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

func TestOnlyWhatSluiceWritesIsSkipped(t *testing.T) {
	dir := realPath(t.TempDir())
	for _, folder := range []string{"cue.mod", "environments"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, folder), 0o777))
	}
	t.Chdir(filepath.Join(dir, "environments"))
	for _, variable := range []string{cache.Variable, "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(variable, "")
	}
	a := new(app)
	cmd, _, err := a.rootCommand().Find([]string{"diff"})
	require.NoError(t, err)
	require.NoError(t, cmd.ParseFlags([]string{"--against", "live"}))
	list, err := a.watchedRoots(cmd, nil)
	require.NoError(t, err)
	roots := list()
	require.Len(t, roots, 1)
	for path, isSkipped := range map[string]bool{
		"hydrated": true, "golden": true, "dist/hydrated.git": true, "dist/oci": true,
		"dist": false, "dist/install.yaml": false, "environments": false, "environments/live": false,
	} {
		assert.Equal(t, isSkipped, roots[0].Skip(filepath.Join(dir, path)), path)
	}
}
