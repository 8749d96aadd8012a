package publish_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
	gitstore "sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/tree"
)

func TestTheTreeBeforeATagThatHasNoLedger(t *testing.T) {
	source := t.TempDir()
	git(t, source, "init", "-q")
	tag, err := publish.ParseLocation("oci-layout://" + t.TempDir() + ":prod")
	require.NoError(t, err)
	version := func(content string) *tree.Tree {
		return tree.New("prod", []string{"web"}, []tree.File{{Path: "web/object.yaml", Data: []byte(content)}})
	}
	send := func(content string) {
		git(t, source, "commit", "-q", "--allow-empty", "-m", content)
		options := publish.Options{Source: publish.Source{Revision: "sha1:" + git(t, source, "rev-parse", "HEAD")}}
		_, err := publish.Run(t.Context(), []publish.Release{{Tree: version(content).Lazy(), Targets: []publish.Location{tag}}}, options)
		require.NoError(t, err)
	}
	previous := func(checkout string) (digest string, hasLedger bool, _ error) {
		state, err := new(publish.Puller).State(t.Context(), tag, "prod", "")
		require.NoError(t, err)
		earlier, err := state.Previous(t.Context(), &gitstore.Checkout{Dir: checkout})
		return earlier.Release.Digest, state.Ledger.IsStored(), err
	}

	for _, content := range []string{"a", "b", "c"} {
		send(content)
	}
	digest, hasLedger, err := previous(source)
	require.NoError(t, err)
	assert.Equal(t, version("b").Digest, digest)
	assert.False(t, hasLedger)
	_, _, err = previous(t.TempDir())
	require.ErrorContains(t, err, "name one of these tags with --to: prod-sha256-")

	// The artifact of a tree that comes back names its first revision, so from then on only a ledger can tell.
	send("a")
	send("d")
	digest, hasLedger, err = previous(source)
	require.NoError(t, err)
	assert.Equal(t, version("a").Digest, digest)
	assert.True(t, hasLedger)
}

func TestAReleaseThatArrivesDuringAReadIsNotTakenForUndone(t *testing.T) {
	repository := t.TempDir()
	git(t, repository, "init", "-q", "--bare")
	folder, err := publish.ParseLocation("git+" + repository + "#main:staging")
	require.NoError(t, err)
	send := func(revision string) {
		built := tree.New("staging", []string{"web"}, []tree.File{{Path: "web/object.yaml", Data: []byte(revision)}})
		release := publish.Release{Tree: built.Lazy(), Targets: []publish.Location{folder}, Step: publish.Step{Awaited: true}}
		_, err := publish.Run(t.Context(), []publish.Release{release}, publish.Options{Source: publish.Source{Revision: revision}})
		require.NoError(t, err)
	}
	send("r1")
	// The puller keeps the branch, and reads its ledgers only when it needs them.
	var puller publish.Puller
	_, err = puller.Pull(t.Context(), folder)
	require.NoError(t, err)
	send("r2")
	state, err := puller.State(t.Context(), folder, "staging", "")
	require.NoError(t, err)
	arrival, found := state.Ledger.Reached("r2")
	require.True(t, found)
	assert.False(t, arrival.RolledBack)
}
