package scaffold_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/scaffold"
)

func TestANewProjectEvaluates(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	written, err := scaffold.Init(dir)
	require.NoError(t, err)
	assert.Subset(t, written, []string{".gitignore", "cue.mod/module.cue", "cue.mod/pkg/sluice.dev/sluice/cue/schema/bundle.cue"})

	p, err := project.Load(dir)
	require.NoError(t, err)
	require.Equal(t, []string{"dev", "prod"}, p.Names())
	for _, name := range p.Names() {
		env, err := p.Environment(name)
		require.NoError(t, err)
		bundle, err := p.Evaluate(env, env.Instances[0])
		require.NoError(t, err)
		assert.Len(t, bundle.Objects, 3)
	}
}

func TestARepositorysOwnGitFilesAreKept(t *testing.T) {
	dir := t.TempDir()
	ignore := filepath.Join(dir, ".gitignore")
	require.NoError(t, os.WriteFile(ignore, []byte("mine"), 0o644))
	written, err := scaffold.Init(dir)
	require.NoError(t, err)
	assert.NotContains(t, written, ".gitignore")
	text, err := os.ReadFile(ignore)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(text))
}

func TestNothingIsWrittenWhenAFileIsInTheWay(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "environments"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "environments", "environments.cue"), nil, 0o644))
	_, err := scaffold.Init(dir)
	require.ErrorContains(t, err, "environments.cue already exists")
	assert.NoDirExists(t, filepath.Join(dir, "bundles"))
}
