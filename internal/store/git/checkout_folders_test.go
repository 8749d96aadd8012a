package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/tree"
)

func TestFoldersOfACommit(t *testing.T) {
	t.Parallel()
	// The names sort differently with and without the slash after a folder's.
	stored := tree.New("prod", []string{"web", "web-db"}, []tree.File{
		{Path: "web/a.yaml", Data: []byte("a\n")}, {Path: "web/step/b.yaml", Data: []byte{}}, {Path: "web-db/c.yaml", Data: []byte("c")}, {Path: "web.yaml", Data: []byte("d")},
	})
	for _, format := range []string{"sha1", "sha256"} {
		root := t.TempDir()
		dir := filepath.Join(root, "project")
		for _, file := range stored.Files {
			name := filepath.Join(dir, "golden", "prod", file.Path)
			require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o750))
			require.NoError(t, os.WriteFile(name, file.Data, 0o600))
		}
		for _, command := range []string{"init -q --object-format=" + format, "add .", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -q -m all"} {
			_, err := Run(t.Context(), root, "", strings.Fields(command)...)
			require.NoError(t, err)
		}
		folders, err := OpenFolders(t.Context(), dir, "HEAD", "golden")
		require.NoError(t, err)
		t.Cleanup(folders.Close)
		assert.Equal(t, []string{"prod"}, folders.Names())
		for range 2 {
			files, err := folders.Files(t.Context(), "prod")
			require.NoError(t, err)
			assert.ElementsMatch(t, stored.Files, files)
		}
		assert.Len(t, folders.idle, 1, "one process serves both calls")
		assert.Equal(t, format == "sha1", IsTreeOf(folders.ID("prod"), stored), format)
		assert.False(t, IsTreeOf(folders.ID("prod"), &tree.Tree{Files: stored.Files[:len(stored.Files)-1]}), format)

		folders.ids["damaged"] = strings.Repeat("1", len(folders.ID("prod")))
		_, err = folders.Files(t.Context(), "damaged")
		assert.ErrorContains(t, err, "missing")
	}
}
