package tree_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"sluice.dev/sluice/internal/tree"
)

func TestACompressedTreeLoadsAsItWas(t *testing.T) {
	large := bytes.Repeat([]byte("crd\n"), 1<<16)
	whole := tree.New("prod", []string{"app"}, []tree.File{
		{Path: "app/a.yaml", Data: []byte("a")}, {Path: "app/b.yaml", Data: large}, {Path: "app/c.yaml", Data: []byte{}},
	})
	lazy := whole.Compressed()
	assert.Equal(t, whole.Marker, lazy.Marker)
	assert.Equal(t, whole, lazy.Load())
	shared, _ := lazy.Load().Read("app/b.yaml")
	assert.Same(t, &large[0], &shared[0])
}
