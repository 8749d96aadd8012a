package watch

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A folder is a test's own, without links in its path.
type folder struct {
	t   *testing.T
	dir string
}

func newFolder(t *testing.T, names ...string) folder {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	f := folder{t, dir}
	f.write(names...)
	return f
}

func (f folder) at(name string) string { return filepath.Join(f.dir, name) }

// write makes each file longer, so that it differs whatever the clock says.
func (f folder) write(names ...string) {
	f.t.Helper()
	for _, name := range names {
		require.NoError(f.t, os.MkdirAll(filepath.Dir(f.at(name)), 0o777))
		text, _ := os.ReadFile(f.at(name)) // It may be new.
		require.NoError(f.t, os.WriteFile(f.at(name), append(text, 'x'), 0o666))
	}
}

func (f folder) rename(from, to string) {
	f.t.Helper()
	require.NoError(f.t, os.Rename(f.at(from), f.at(to)))
}

func (f folder) options(roots ...Root) Options {
	return Options{Roots: func() []Root { return roots }, Polling: func(cause error) { f.t.Error(cause) }}
}

// start returns once only an event could make the Watcher look again.
func (f folder) start(options Options) *Watcher {
	w := New(options)
	f.t.Cleanup(w.Close)
	w.look()
	require.False(f.t, w.unsettled)
	return w
}

func (f folder) expect(w *Watcher, names ...string) {
	f.t.Helper()
	changed, err := w.Next(f.t.Context())
	require.NoError(f.t, err)
	for i, name := range names {
		names[i] = f.at(name)
	}
	require.ElementsMatch(f.t, names, changed)
}

func TestASaveIsOneChangeWhateverTheEditorLeavesBesideIt(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "a.cue", "b.cue")
	w := f.start(f.options(Root{Path: f.dir}))
	f.write(".a.cue.swp", "a.cue~", "#a.cue#", "4913", ".git/index", "sedX7a2", "sedX7a2")
	f.rename("sedX7a2", "a.cue")
	f.expect(w, "a.cue")
	f.write("b.cue")
	f.expect(w, "b.cue")
}

func TestManyFilesAreOneChange(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "gone/a.cue")
	w := f.start(f.options(Root{Path: f.dir}))
	var names []string
	for i := range 200 {
		names = append(names, fmt.Sprintf("bundles/b%d/files/%d.yaml", i%20, i))
	}
	f.write(names...)
	require.NoError(t, os.RemoveAll(f.at("gone")))
	f.expect(w, append(names, "gone/a.cue")...)
	f.write("bundles/b7/files/7.yaml")
	f.expect(w, "bundles/b7/files/7.yaml")
}

func TestAFolderStaysWatchedWhenItIsMovedOrMadeAnew(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "old/deep/a")
	w := f.start(f.options(Root{Path: f.dir}))
	f.rename("old", "new")
	f.expect(w, "old/deep/a", "new/deep/a")
	f.write("new/deep/a")
	f.expect(w, "new/deep/a")

	require.NoError(t, os.RemoveAll(f.at("new")))
	f.write("new/deep/b")
	f.expect(w, "new/deep/a", "new/deep/b")
	f.write("new/deep/b")
	f.expect(w, "new/deep/b")
}

func TestARootMayBeAFileOrMissing(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "app.yaml")
	w := f.start(f.options(Root{Path: f.at("app.yaml")}, Root{Path: f.at("later/golden")}))
	for range 2 {
		f.write("other.yaml", "app.new", "app.new")
		f.rename("app.new", "app.yaml")
		f.expect(w, "app.yaml")
	}
	f.write("later/other", "later/golden/a")
	f.expect(w, "later/golden/a")
}

func TestAWriteThatKeepsTheStatusIsAChange(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "a")
	second := time.Unix(1_700_000_000, 0)
	require.NoError(t, os.Chtimes(f.at("a"), second, second))
	w := f.start(f.options(Root{Path: f.dir}))
	require.NoError(t, os.WriteFile(f.at("a"), []byte("y"), 0o666))
	require.NoError(t, os.Chtimes(f.at("a"), second, second))
	f.expect(w, "a")
}

func TestLinksAreFollowedWhereAsked(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "follows/a", "stays/a", "one/a", "two/a", "three/a")
	for link, target := range map[string]string{"follows/link": "../one", "one/back": "../follows", "stays/link": "../two", "root": "three/a"} {
		require.NoError(t, os.Symlink(target, f.at(link)))
	}
	w := f.start(f.options(Root{Path: f.at("follows"), FollowLinks: true}, Root{Path: f.at("stays")}, Root{Path: f.at("root")}))
	f.write("one/a", "two/a", "three/a")
	f.expect(w, "one/a", "three/a")
}

func TestWhatIsSkippedOrTooDeepTakesNoWatch(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "p/a", "p/out/a", "p/.git/a", "base/e/marker", "base/e/bundle/a")
	w := f.start(f.options(Root{Path: f.at("p"), Skip: func(path string) bool { return path == f.at("p/out") }}, Root{Path: f.at("base"), Depth: 2}))
	assert.ElementsMatch(t, []string{f.at("p"), f.at("base"), f.at("base/e")}, w.notifier.WatchList())
	f.write("p/out/a", "base/e/bundle/a", "base/e/marker")
	f.expect(w, "base/e/marker")
}

func TestOutputIsNoChange(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "a", "redirected")
	began := time.Unix(1_700_000_000, 0)
	for name, made := range map[string]time.Time{"teed": began.Add(time.Second), "empty": began.Add(-time.Second)} {
		require.NoError(t, os.WriteFile(f.at(name), nil, 0o666))
		require.NoError(t, os.Chtimes(f.at(name), made, made))
	}
	redirected, err := os.Stat(f.at("redirected"))
	require.NoError(t, err)
	options := f.options(Root{Path: f.dir})
	options.Outputs = []fs.FileInfo{redirected}
	options.PipedSince = began
	w := f.start(options)
	f.write("redirected", "teed", "empty", "a")
	f.expect(w, "empty", "a")
}

// fullNotifier is a system that has no watches left.
type fullNotifier struct{ systemNotifier }

func (fullNotifier) Add(string) error { return syscall.ENOSPC }

func TestWithoutWatchesItNamesTheLimitAndPolls(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "deep/a")
	system, err := fsnotify.NewWatcher()
	require.NoError(t, err)
	var causes []error
	options := f.options(Root{Path: f.dir})
	options.Polling = func(cause error) { causes = append(causes, cause) }
	w := newWatcher(options, fullNotifier{systemNotifier{system}})
	f.write("deep/a")
	f.expect(w, "deep/a")
	require.Len(t, causes, 1)
	assert.EqualError(t, causes[0], "the system has no room to watch 2 folders: raise the sysctl fs.inotify.max_user_watches")
}

func TestNextEndsWithItsContext(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.start(f.options(Root{Path: f.dir})).Next(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}
