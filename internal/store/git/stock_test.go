package git

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/tree"
)

func TestStockedBranchesShareAPack(t *testing.T) {
	const branches = 4
	for _, isRepacked := range []bool{false, true} {
		t.Run(fmt.Sprint("repacked: ", isRepacked), func(t *testing.T) {
			repository := bare(t)
			mustPublish(t, repository, "a")
			var reader Reader
			var coming []Coming
			for i := range branches {
				name := fmt.Sprint("e", i)
				base, err := reader.Fetch(t.Context(), branchOf(t, repository, name))
				require.NoError(t, err)
				files := []tree.File{{Path: "web/own.yaml", Data: []byte(name)}, {Path: "web/object.yaml", Data: []byte("a")}}
				coming = append(coming, Coming{Base: base, Tree: tree.New(name, []string{"web"}, files).Lazy(), Changes: packFrom / branches})
			}
			Stock(t.Context(), coming)
			packs, err := filepath.Glob(filepath.Join(repository, "objects", "pack", "*.pack"))
			require.NoError(t, err)
			require.Len(t, packs, 1)
			if isRepacked {
				run(t, repository, "repack", "-a", "-d")
				require.NoFileExists(t, packs[0])
			}
			before := strings.Fields(run(t, repository, "count-objects"))[0]
			for _, c := range coming {
				_, err := Publish(t.Context(), c.Base, []Update{{Tree: c.Tree.Load()}}, Provenance{}, Options{})
				require.NoError(t, err)
				assert.Equal(t, c.Tree.Environment, run(t, repository, "show", c.Tree.Environment+":web/own.yaml"))
			}
			run(t, repository, "fsck", "--strict")
			if !isRepacked {
				assert.Equal(t, "5", before)
				assert.Equal(t, fmt.Sprint(5+branches), strings.Fields(run(t, repository, "count-objects"))[0], "only the commits are loose")
			}
		})
	}
}
