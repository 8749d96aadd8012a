package oci

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/cosign"
	"sluice.dev/sluice/internal/store/location"
)

func TestSignaturesAreAppendedOnce(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, s store) {
		first, second := newKey(t), newKey(t)
		assert.True(t, mustPublish(t, at, "a", "", Options{SignWith: first}).Signed)
		assert.True(t, mustPublish(t, at, "a", "", Options{SignWith: second}).Signed)
		again := mustPublish(t, at, "a", "", Options{SignWith: first})
		assert.False(t, again.Signed)

		layers, err := signatures(t.Context(), s, again.Digest)
		require.NoError(t, err)
		assert.Len(t, layers, 2)
		requireHolds(t, at, "a", Options{VerifyWith: first.Public()})
		requireHolds(t, at, "a", Options{VerifyWith: second.Public()})
		_, _, err = Pull(t.Context(), at, Options{VerifyWith: newKey(t).Public()})
		require.ErrorIs(t, err, cosign.ErrOtherKey)
	})
}

func TestASignatureDoesNotCarryOverToAnotherArtifact(t *testing.T) {
	inEachStore(t, func(t *testing.T, at location.Location, s store) {
		key := newKey(t)
		signed, unsigned := mustPublish(t, at, "a", "", Options{SignWith: key}), mustPublish(t, at, "b", "", Options{})
		_, _, err := Pull(t.Context(), at, Options{VerifyWith: key.Public()})
		require.ErrorIs(t, err, errUnsigned)

		require.NoError(t, s.tag(t.Context(), signatureTag(unsigned.Digest), manifestAt(t, s, signatureTag(signed.Digest))))
		_, _, err = Pull(t.Context(), at, Options{VerifyWith: key.Public()})
		require.ErrorContains(t, err, "made for another artifact")
	})
}
