package location_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/location"
)

func TestOverlappingAgreesWithOverlaps(t *testing.T) {
	texts := []string{"oci://example.com/aa:x", "oci://example.com/aa:y", "oci://example.com/bb:x", "oci-layout://a:x"}
	for _, url := range []string{"https://example.com/a.git", "git@example.com:a", "https://example.com/b"} {
		for _, branch := range []string{"a", "a/b", "a/b/c", "ab"} {
			for _, path := range []string{"", ":a", ":A", ":a/b", ":a/c", ":ab"} {
				texts = append(texts, "git+"+url+"#"+branch+path)
			}
		}
	}
	var all []location.Location
	for _, text := range texts {
		l, err := location.Parse(text)
		require.NoError(t, err)
		all = append(all, l)
	}
	for _, a := range all {
		for _, b := range all {
			found := false
			for range location.Overlapping([]location.Location{a, b}) {
				found = true
			}
			assert.Equal(t, a.Overlaps(b), found, "%s and %s", a, b)
		}
	}
}
