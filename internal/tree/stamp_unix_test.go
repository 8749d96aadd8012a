//go:build unix

package tree

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"
)

// settled waits until the tree in dir has a stamp.
func settled(t *testing.T, dir string) (stamp string) {
	t.Helper()
	require.NoError(t, wait.PollUntilContextCancel(t.Context(), 5*time.Millisecond, true, func(context.Context) (bool, error) {
		stamp = Stamp(dir, time.Now())
		return stamp != "", nil
	}))
	return stamp
}

func TestATransactionKnowsTheStampOfWhatItWrote(t *testing.T) {
	dir := t.TempDir()
	tx, err := Begin(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, tx.Stage(sample(t, "a", "one", "two")))
	settled(t, tx.work.spare("a"))
	require.NoError(t, tx.Commit())
	assert.Equal(t, settled(t, filepath.Join(dir, "a")), tx.Stamp("a"))
}

func TestAKnownLayoutHidesNoChange(t *testing.T) {
	inFolder := func(t *testing.T, dir string) string {
		files, _ := filepath.Glob(filepath.Join(dir, "*", "*.yaml"))
		require.NotEmpty(t, files)
		return files[0]
	}
	for name, change := range map[string]func(t *testing.T, dir string){
		"edited":           func(t *testing.T, dir string) { put(t, inFolder(t, dir), "x") },
		"removed":          func(t *testing.T, dir string) { require.NoError(t, os.Remove(inFolder(t, dir))) },
		"added":            func(t *testing.T, dir string) { put(t, inFolder(t, dir)+".more", "x") },
		"added at the top": func(t *testing.T, dir string) { put(t, filepath.Join(dir, "more"), "x") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := t.TempDir()
			require.NoError(t, save(root, sample(t, "a", "one"), sample(t, "b", "one")))
			a, b := filepath.Join(root, "a"), filepath.Join(root, "b")
			stamps := NewStamps()
			require.Equal(t, settled(t, a), stamps.Of(a, "", time.Now()))
			before := settled(t, b)
			require.Equal(t, before, stamps.Of(b, before, time.Now()))

			change(t, b)
			after := settled(t, b)
			assert.NotEqual(t, before, after)
			assert.Equal(t, after, stamps.Of(b, before, time.Now()))
		})
	}
}
