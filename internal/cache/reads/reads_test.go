package reads

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample() fstest.MapFS {
	return fstest.MapFS{
		"a/one.yaml":         {Data: []byte("one")},
		"a/two.cue":          {Data: []byte("two")},
		"a/odd \"name\xff\n": {Data: []byte("odd")},
		"link":               {Data: []byte("a/one.yaml"), Mode: fs.ModeSymlink},
	}
}

func TestALogIsAFileSystem(t *testing.T) {
	files := fstest.MapFS{"a/one.yaml": {Data: []byte("one")}, "a/two.cue": {}}
	require.NoError(t, fstest.TestFS(NewLog(files), "a/one.yaml", "a/two.cue"))
}

func TestAFileHandsOverWhatIsLeftOfIt(t *testing.T) {
	opened, err := NewLog(sample()).Open("a/one.yaml")
	require.NoError(t, err)
	_, err = opened.Read(make([]byte, 1))
	require.NoError(t, err)
	assert.Equal(t, "ne", string(opened.(*file).Rest()))
	assert.Empty(t, opened.(*file).Rest())
}

func TestASetHoldsUntilAnAnswerChanges(t *testing.T) {
	read := func(name string) func(*Log) { return func(l *Log) { _, _ = fs.ReadFile(l, name) } }
	write := func(name, text string) func(fstest.MapFS) {
		return func(files fstest.MapFS) { files[name] = &fstest.MapFile{Data: []byte(text)} }
	}
	remove := func(files fstest.MapFS) { delete(files, "a/one.yaml") }
	list := func(l *Log) { l.List("a", ".cue") }
	for name, c := range map[string]struct {
		ask   func(*Log)
		edit  func(fstest.MapFS)
		holds bool
	}{
		"an edit of the same size":    {read("a/one.yaml"), write("a/one.yaml", "uno"), false},
		"an edit elsewhere":           {read("a/one.yaml"), write("a/two.cue", "dos"), true},
		"a removal":                   {read("a/one.yaml"), remove, false},
		"a file that was absent":      {read("a/new"), write("a/new", ""), false},
		"an odd name":                 {read("a/odd \"name\xff\n"), write("a/two.cue", "dos"), true},
		"a glob with a new match":     {func(l *Log) { _, _ = fs.Glob(l, "*/*.yaml") }, write("b/new.yaml", ""), false},
		"a list with a new match":     {list, write("a/new.cue", ""), false},
		"a list with a new neighbour": {list, write("a/new.yaml", ""), true},
		"a link that became a file":   {func(l *Log) { _, _ = l.Lstat("link") }, write("link", "one"), false},
		"a link that leads elsewhere": {func(l *Log) { _, _ = l.ReadLink("link") }, func(files fstest.MapFS) { files["link"].Data = []byte("a/two.cue") }, false},
		"a file that was only seen":   {func(l *Log) { _, _ = l.Stat("a/one.yaml") }, remove, false},
	} {
		t.Run(name, func(t *testing.T) {
			files := sample()
			log := NewLog(files)
			c.ask(log)
			require.True(t, Hold(files, log.Set().Text))
			c.edit(files)
			assert.Equal(t, c.holds, Hold(files, log.Set().Text))
		})
	}
}

func TestASetThatCannotBeRepeatedNeverHolds(t *testing.T) {
	files := sample()
	log := NewLog(files)
	_, _ = fs.ReadFile(log, "a/one.yaml")
	files["a/one.yaml"].Data = []byte("edited during the run")
	_, _ = fs.ReadFile(log, "a/one.yaml")
	assert.False(t, Hold(files, log.Set().Text))
	assert.False(t, Hold(sample(), log.Set().Text))

	log = NewLog(files)
	log.Spoil()
	assert.False(t, Hold(files, log.Set().Text))
}
