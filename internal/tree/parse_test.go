package tree

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

func TestAReaderParsesOnlyWhatItHasNotSeen(t *testing.T) {
	rendered, mistakes := objects.Read("source.yaml", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: old}}"))
	require.Empty(t, mistakes)
	rendered[0].FromChart = true
	file := File{"web/" + FileName(rendered[0].ID()), yamlio.Append(nil, rendered[0].Root)}
	var parser Parser
	read := func() *objects.Object {
		all, mistakes := NewReader(&parser, rendered).Read(file)
		require.Empty(t, mistakes)
		require.Len(t, all, 1)
		return all[0]
	}
	assert.Same(t, rendered[0].Root, read().Root)
	assert.False(t, read().FromChart, "a file does not say where its object came from")

	for _, value := range []string{"new", "now"} {
		file.Data = bytes.Replace(yamlio.Append(nil, rendered[0].Root), []byte("old"), []byte(value), 1)
		first := read()
		second := read()
		assert.Equal(t, value, first.Get("data", "k").Str())
		assert.Same(t, first.Root, second.Root)
		assert.NotSame(t, first, second)
	}
}
