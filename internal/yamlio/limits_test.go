package yamlio_test

import (
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/yamlio"
)

func TestLimitsHoldForAWholeFile(t *testing.T) {
	list := func(item string, count int) string { return "[" + strings.Repeat(item+",", count) + "]\n" }
	for cause, text := range map[string]string{
		"100000 objects": strings.Repeat("a: 1\n---\n", yamlio.MaxObjects+1),
		"1000000 values": strings.Repeat("---\na: &a "+list("x", 400)+"b: "+list("*a", 400), 7),
		"or 64 MiB":      "a: &a " + strings.Repeat("x", 1<<20) + "\nb: " + list("*a", 65),
		"200 levels":     `{"a":` + strings.Repeat("[", 20_000),
	} {
		_, err := yamlio.Read("in.yaml", []byte(text))
		require.ErrorAs(t, err, new(yamlio.LimitError), cause)
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "in.yaml")
	}
}

func TestAnEndlessPipeIsRefused(t *testing.T) {
	_, err := yamlio.ReadAll("<stdin>", rand.Reader)
	require.ErrorContains(t, err, "<stdin>: The file is larger than the limit of 64 MiB")
}

// heldFile is a file that is in memory already.
type heldFile struct {
	io.Reader
	size int
}

func (f heldFile) Rest() []byte { return make([]byte, f.size) }

func TestAFileInMemoryHasTheSameLimit(t *testing.T) {
	text, err := yamlio.ReadAll("in.yaml", heldFile{size: 3})
	require.NoError(t, err)
	require.Len(t, text, 3)
	_, err = yamlio.ReadAll("in.yaml", heldFile{size: 64<<20 + 1})
	require.ErrorContains(t, err, "larger than the limit of 64 MiB")
}
