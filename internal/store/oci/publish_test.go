package oci

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

func TestContentThatComesBackReusesItsArtifact(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, s store) {
		first := mustPublish(t, at, "a", "r1", Options{})
		assert.Equal(t, "prod-sha256-"+sample("a").Digest[len("sha256:"):][:16], first.ContentTag)
		second := mustPublish(t, at, "b", "r2", Options{})
		assert.Equal(t, first, mustPublish(t, at, "a", "r3", Options{}))
		requireHolds(t, at, "a", Options{})
		assert.Equal(t, first.Digest, manifestAt(t, s, first.ContentTag).digest())
		assert.Equal(t, second.Digest, manifestAt(t, s, second.ContentTag).digest())
	})
}

func TestNothingIsWrittenWhenUnchanged(t *testing.T) {
	var writes atomic.Int32
	at := serve(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			writes.Add(1)
		}
		return false
	})
	options := Options{SignWith: newKey(t)}
	first := mustPublish(t, at, "a", "r1", options)
	require.Positive(t, writes.Swap(0))
	assert.Equal(t, Outcome{Digest: first.Digest, ContentTag: first.ContentTag}, mustPublish(t, at, "a", "r2", options))
	assert.Zero(t, writes.Load())
}

func TestAnUnchangedArtifactGetsWhatItLacks(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, s store) {
		bare, err := build(sample("a"), Provenance{Revision: "r1"})
		require.NoError(t, err)
		require.NoError(t, s.upload(t.Context(), bare))
		require.NoError(t, s.tag(t.Context(), at.Tag(), bare.manifest))

		key := newKey(t)
		outcome := mustPublish(t, at, "a", "r2", Options{SignWith: key})
		assert.Equal(t, Outcome{Digest: bare.manifest.digest(), ContentTag: contentTag(sample("a").Lazy()), Signed: true}, outcome)
		assert.Equal(t, bare.manifest, manifestAt(t, s, outcome.ContentTag))
		requireHolds(t, at, "a", Options{VerifyWith: key.Public()})
	})
}

func TestAContentTagThatLiesIsNeitherSignedNorMoved(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, s store) {
		other := manifestAt(t, s, mustPublish(t, at, "b", "", Options{}).Digest)
		require.NoError(t, s.tag(t.Context(), contentTag(sample("a").Lazy()), other))
		_, err := Prepare(t.Context(), at, sample("a").Lazy(), Options{})
		require.ErrorAs(t, err, new(*guard.Refusal))
		require.ErrorContains(t, err, "names this tree but holds something else")
	})
}

func TestAReservedTagIsNoTarget(t *testing.T) {
	for _, tag := range []string{contentTag(sample("b").Lazy()), signatureTag(sample("b").Digest)} {
		_, err := try(t, parse(t, "oci-layout://"+t.TempDir()+":"+tag), "a", "", Options{})
		require.ErrorContains(t, err, "must never move")
	}
}

func TestARivalsContentTagIsAdopted(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, _ store) {
		key := newKey(t)
		slow, err := Prepare(t.Context(), at, sample("a").Lazy(), Options{SignWith: key})
		require.NoError(t, err)
		rival := mustPublish(t, at, "a", "r1", Options{})
		outcome, err := slow.Publish(t.Context(), Provenance{Revision: "r2"})
		require.NoError(t, err)
		assert.Equal(t, rival.Digest, outcome.Digest)
		requireHolds(t, at, "a", Options{VerifyWith: key.Public()})
	})
}

func TestARivalsTreeGoesThroughTheGate(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, _ store) {
		slow, err := Prepare(t.Context(), at, sample("a").Lazy(), Options{})
		require.NoError(t, err)
		refusal := errors.New("refused")
		slow.Admit = func(files []tree.File) error {
			assert.Equal(t, sample("b").Files, files)
			return refusal
		}
		mustPublish(t, at, "b", "", Options{})
		_, err = slow.Publish(t.Context(), Provenance{})
		require.ErrorIs(t, err, refusal)
		requireHolds(t, at, "b", Options{})
	})
}

func TestARejectionAtAnyWriteLeavesTheSignedOldTree(t *testing.T) {
	key := newKey(t)
	signing, verifying := Options{SignWith: key}, Options{VerifyWith: key.Public()}
	for step := int32(1); ; step++ {
		var countdown atomic.Int32
		at := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
			reject := r.Method == http.MethodPut && countdown.Add(-1) == 0
			if reject {
				w.WriteHeader(http.StatusBadRequest)
			}
			return reject
		})
		mustPublish(t, at, "old", "", signing)
		countdown.Store(step)
		_, err := try(t, at, "new", "", signing)
		if countdown.Load() > 0 {
			require.NoError(t, err)
			require.Greater(t, step, int32(6))
			return
		}
		require.ErrorContains(t, err, "the tag is as it was")
		requireHolds(t, at, "old", verifying)
		mustPublish(t, at, "new", "", signing)
		requireHolds(t, at, "new", verifying)
	}
}

func TestALayoutLosesOnlyItsOwnLeftovers(t *testing.T) {
	dir := t.TempDir()
	leftover, foreign := filepath.Join(dir, scratchPrefix+strings.Repeat("A", 26)), filepath.Join(dir, scratchPrefix+"notes")
	require.NoError(t, errors.Join(os.WriteFile(leftover, nil, 0o600), os.WriteFile(foreign, nil, 0o600)))
	mustPublish(t, parse(t, "oci-layout://"+dir+":prod"), "a", "", Options{})
	assert.NoFileExists(t, leftover)
	assert.FileExists(t, foreign)
}
