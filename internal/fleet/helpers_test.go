package fleet

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/wait"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/render"
	"sluice.dev/sluice/internal/tree"
)

// A bench is a project on disk, and a cache.
type bench struct {
	*testing.T
	root, cacheDir string
}

func newBench(t *testing.T, files map[string]string) bench {
	t.Helper()
	b := bench{t, t.TempDir(), t.TempDir()}
	b.write("cue.mod/module.cue", "module: \"example.com/test\"\nlanguage: version: \"v0.16.0\"\n")
	for name, text := range files {
		b.write(name, text)
	}
	return b
}

// write gives every file the same time, so that nothing can go by that.
func (b bench) write(name, text string) {
	b.Helper()
	name = filepath.Join(b.root, name)
	require.NoError(b, os.MkdirAll(filepath.Dir(name), 0o750))
	require.NoError(b, os.WriteFile(name, []byte(text), 0o600))
	require.NoError(b, os.Chtimes(name, time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

func (b bench) replace(name, old, with string) {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(b.root, name))
	require.NoError(b, err)
	require.Contains(b, string(text), old)
	b.write(name, strings.Replace(string(text), old, with, 1))
}

// A run is all that a user could see of a render.
type run struct {
	Outcome render.Outcome
	Failure string
	// Files is the output folder, if nothing failed.
	Files map[string]string
}

// render does what the command does. It also returns the environments that were rendered, and not recalled.
func (b bench) render(out string, cached bool) (seen run, rendered []string) {
	b.Helper()
	var store *cache.Store
	if cached {
		store = cache.New(b.cacheDir, 1<<30)
	}
	f, err := b.open(store)
	if err != nil {
		return run{Failure: err.Error()}, nil
	}
	defer f.Close()
	dir := filepath.Join(b.root, out)
	written, err := f.Write(b.Context(), dir)
	require.NoError(b, err)
	seen.Outcome = written.Outcome.Outcome
	if written.Trees != nil {
		seen.Files = b.read(dir)
	}
	return seen, renderedAfresh(written.Outcome)
}

func (b bench) open(store *cache.Store) (*Fleet, error) {
	b.Helper()
	p, err := OpenProject(b.Context(), b.root)
	require.NoError(b, err)
	return Open(b.Context(), p, Options{Cache: store})
}

func renderedAfresh(outcome Outcome) (names []string) {
	for _, summary := range outcome.Trees {
		if !summary.Cached {
			names = append(names, summary.Name)
		}
	}
	return names
}

// read returns what is below a folder. A subfolder's text is "/".
func (b bench) read(dir string) map[string]string {
	b.Helper()
	files := map[string]string{}
	require.NoError(b, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		text := []byte("/")
		if err == nil && !entry.IsDir() {
			text, err = os.ReadFile(filepath.Join(dir, name))
		}
		files[name] = string(text)
		return err
	}))
	return files
}

// settle waits until the tree of the environment a is old enough to have a stamp, and has the cache learn that.
func (b bench) settle() { b.settleIn("hydrated") }

func (b bench) settleIn(out string) {
	b.Helper()
	dir := filepath.Join(b.root, out, "a")
	require.DirExists(b, dir)
	settled := func(context.Context) (bool, error) {
		return runtime.GOOS == "windows" || tree.Stamp(dir, time.Now()) != "", nil // Windows has no stamps.
	}
	require.NoError(b, wait.PollUntilContextCancel(b.Context(), 5*time.Millisecond, true, settled))
	b.render(out, true)
}
