package manifests_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/manifests"
)

func TestInputsHoldWhatARequestMayRead(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(top, fstest.MapFS{
		".git/HEAD": {}, "plain/a.yaml": {}, "overlay/kustomization.yaml": {}, "apps/web/kustomization.yaml": {},
		"facts/above.yaml": {Data: []byte(`crds: ["../schemas/*.yaml"]`)},
		"facts/plain.yaml": {Data: []byte("platform: kind")}, "facts/crds.yaml": {Data: []byte("crds: [crds/*.yaml]")},
	}))
	t.Chdir(top)
	for _, c := range []struct {
		request manifests.Request
		want    []string
	}{
		{manifests.Request{Paths: []string{"plain"}, Against: "git:main", Facts: "facts/plain.yaml"}, []string{"plain", "facts/plain.yaml"}},
		{manifests.Request{Paths: []string{"plain/a.yaml"}, Against: "old.yaml", Policies: []string{"rules/*/*.yaml"}}, []string{"plain/a.yaml", "old.yaml", "rules"}},
		{manifests.Request{Paths: []string{"plain"}, Follow: true}, []string{"plain", top}},
		{manifests.Request{Paths: []string{"overlay"}}, []string{"overlay", top}},
		{manifests.Request{Paths: []string{"apps"}, Against: "git:main"}, []string{"apps", top}},
		{manifests.Request{Facts: "facts/above.yaml"}, []string{"facts/above.yaml", "facts", "schemas"}},
		{manifests.Request{Facts: "facts/crds.yaml"}, []string{"facts/crds.yaml", "facts"}},
	} {
		assert.ElementsMatch(t, c.want, c.request.Inputs())
	}
}
