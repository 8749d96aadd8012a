package cli

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/tree"
)

func TestAnInterruptedPullStopsWaitingForTheLock(t *testing.T) {
	dir := t.TempDir()
	pulled, err := tree.Build("dev", nil, nil)
	require.NoError(t, err)
	other, err := tree.Begin(dir)
	require.NoError(t, err)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()

	out := filepath.Join(dir, "out")
	require.ErrorIs(t, new(app).writeTree(ctx, out, pulled), context.Canceled)
	assert.NoDirExists(t, out)

	// The process would have exited. Here the write is still waiting, and must end before the folder is removed.
	other.Abort()
	assert.Eventually(t, func() bool {
		entries, _ := os.ReadDir(dir)
		return len(entries) == 1 && entries[0].Name() == "out"
	}, time.Minute, 10*time.Millisecond)
}
