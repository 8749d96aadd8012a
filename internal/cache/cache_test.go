package cache

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeysTellPartsApart(t *testing.T) {
	assert.NotEqual(t, KeyOf("ab", "c"), KeyOf("a", "bc"))
}

func TestADamagedEntryIsNotFound(t *testing.T) {
	key, other := KeyOf("a"), KeyOf("b")
	for name, damage := range map[string]func(s *Store, entry []byte) []byte{
		"emptied":   func(*Store, []byte) []byte { return nil },
		"cut short": func(_ *Store, entry []byte) []byte { return entry[:len(entry)-1] },
		"altered":   func(_ *Store, entry []byte) []byte { return bytes.Replace(entry, []byte("value"), []byte("valve"), 1) },
		"another's": func(s *Store, _ []byte) []byte { entry, _ := os.ReadFile(s.file(other)); return entry },
	} {
		t.Run(name, func(t *testing.T) {
			s := New(filepath.Join(t.TempDir(), "new"), 1<<20)
			s.Put(key, []byte("value"))
			s.Put(other, []byte("other"))
			entry, err := os.ReadFile(s.file(key))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(s.file(key), damage(s, entry), 0o600))
			_, found := s.Get(key)
			assert.False(t, found)

			s.Put(key, []byte("value"))
			data, _ := s.Get(key)
			assert.Equal(t, "value", string(data))
		})
	}
}

func TestAReaderNeverFindsHalfAnEntry(t *testing.T) {
	dir, key := t.TempDir(), KeyOf("a")
	New(dir, 1<<20).Put(key, bytes.Repeat([]byte{'0'}, 50_000))
	var writers sync.WaitGroup
	for _, letter := range []byte("abcd") {
		writers.Go(func() {
			s := New(dir, 1<<20)
			for range 20 {
				s.Put(key, bytes.Repeat([]byte{letter}, 50_000))
				if data, found := s.Get(key); assert.True(t, found) {
					assert.Equal(t, 50_000, bytes.Count(data, data[:1]))
				}
			}
		})
	}
	writers.Wait()
}

func TestTrimRemovesWhatWentUnusedLongest(t *testing.T) {
	s := New(t.TempDir(), 2*block)
	foreign := filepath.Join(s.dir, "notes.txt")
	require.NoError(t, os.WriteFile(foreign, make([]byte, 3*block), 0o600))
	for days, name := range []string{"new", "old", "oldest, but used"} {
		s.Put(KeyOf(name), []byte(name))
		then := time.Now().AddDate(0, 0, -1-days)
		require.NoError(t, os.Chtimes(s.file(KeyOf(name)), then, then))
	}
	s.Get(KeyOf("oldest, but used"))
	s.Trim()
	assert.FileExists(t, s.file(KeyOf("new")))
	assert.FileExists(t, s.file(KeyOf("oldest, but used")))
	assert.NoFileExists(t, s.file(KeyOf("old")))
	assert.FileExists(t, foreign)
}

func TestAFolderInAnEntrysPlaceIsReplaced(t *testing.T) {
	s, key := New(t.TempDir(), 1<<20), KeyOf("a")
	require.NoError(t, os.MkdirAll(filepath.Join(s.file(key), "below"), 0o700))
	s.Put(key, []byte("value"))
	data, _ := s.Get(key)
	assert.Equal(t, "value", string(data))
}

func TestAnEntryOverTheLimitPushesNoOtherOut(t *testing.T) {
	s := New(t.TempDir(), 2*block)
	s.Put(KeyOf("small"), nil)
	then := time.Now().Add(-time.Minute)
	require.NoError(t, os.Chtimes(s.file(KeyOf("small")), then, then))
	s.Put(KeyOf("large"), make([]byte, 3*block))
	s.Trim()
	assert.FileExists(t, s.file(KeyOf("small")))
	assert.NoFileExists(t, s.file(KeyOf("large")))
}

func TestAFolderThatCannotBeWrittenKeepsNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	s := New(filepath.Join(file, "below"), 1<<20)
	s.Put(KeyOf("a"), []byte("value"))
	s.Trim()
	_, found := s.Get(KeyOf("a"))
	assert.False(t, found)
}

func TestBuildIsTheLinkersStamp(t *testing.T) {
	program, err := os.Executable()
	require.NoError(t, err)
	want, err := exec.CommandContext(t.Context(), "go", "tool", "buildid", program).Output()
	require.NoError(t, err)
	got, err := Build()
	require.NoError(t, err)
	assert.Equal(t, strings.TrimSpace(string(want)), got)
}

func TestAProgramWithoutAStampIsHashedWhole(t *testing.T) {
	start := strings.Repeat("x", 100_000)
	one, err := buildOf(strings.NewReader(start + "1"))
	require.NoError(t, err)
	two, _ := buildOf(strings.NewReader(start + "2"))
	assert.NotEqual(t, one, two)
}
