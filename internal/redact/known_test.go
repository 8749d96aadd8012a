package redact

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheIndexFindsWhatASearchWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) string {
		letters := make([]byte, length)
		for i := range letters {
			letters[i] = "ab"[random.IntN(2)]
		}
		return string(letters)
	}
	var k known
	for range 3 * fewKnown {
		k.add(word(1 + random.IntN(9)))
		text := word(random.IntN(20))
		want := slices.DeleteFunc(slices.Clone(k.all), func(credential string) bool { return !strings.Contains(text, credential) })
		require.Equal(t, strings.Join(want, " "), strings.Join(k.in(text), " "), text)
	}
}
