package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const (
	roundEnd  = "Waiting for an edit"
	watchedAt = "environments/main.cue"
)

// A watched is a small project, and perhaps a watch of it.
type watched struct {
	t      *testing.T
	dir    string
	cmd    *exec.Cmd
	stderr *bufio.Reader
}

func newWatched(t *testing.T) *watched {
	t.Helper()
	w := &watched{t: t, dir: t.TempDir()}
	w.save("cue.mod/module.cue", "module: \"example.com/test\"\nlanguage: version: \"v0.16.0\"\n")
	w.save("environments/app.yaml", configMap("one"))
	w.save(watchedAt, environmentWith(""))
	return w
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", namespace: default}}\n"
}

func environmentWith(more string) string {
	return `package environments
environment: dev: {
	cluster: {platform: "kind", kubernetes: "1.34"}
	bundles: app: sources: [{yaml: "app.yaml"}]
	` + more + "\n}\n"
}

// save replaces a file in one step, so that no round can see half of it.
func (w *watched) save(name, text string) {
	w.t.Helper()
	file := filepath.Join(w.dir, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(file), 0o777))
	require.NoError(w.t, os.WriteFile(file+".tmp", []byte(text), 0o777))
	require.NoError(w.t, os.Rename(file+".tmp", file))
}

// command keeps the cache inside the project, where it must start no round.
func (w *watched) command(args ...string) *exec.Cmd {
	w.t.Helper()
	cmd := sluiceIn(w.t, w.dir, args...)
	cmd.Env = append(cmd.Env, "SLUICE_CACHE_DIR="+filepath.Join(w.dir, "cache"))
	return cmd
}

func (w *watched) start(cmd *exec.Cmd) {
	w.t.Helper()
	stderr, err := cmd.StderrPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, cmd.Start())
	w.cmd = cmd
	w.stderr = bufio.NewReader(stderr)
}

// round returns standard error up to the end of the next round that finishes.
func (w *watched) round() string {
	w.t.Helper()
	var seen string
	for !strings.Contains(seen, roundEnd) {
		line, err := w.stderr.ReadString('\n')
		seen += line
		require.NoError(w.t, err, seen)
	}
	return seen
}

// edit saves a file, and returns the round that follows. Nothing else may have started a round since the last.
func (w *watched) edit(name, text string) string {
	w.t.Helper()
	w.save(name, text)
	seen := w.round()
	require.Regexp(w.t, `^\n--- \d\d:\d\d:\d\d `+name+" changed\n", seen)
	require.Equal(w.t, 2, strings.Count(seen, "\n--- "), seen)
	return seen
}

// stop ends the watch. Standard error ends only once no round is left to hold it open.
func (w *watched) stop(signal os.Signal) error {
	w.t.Helper()
	require.NoError(w.t, w.cmd.Process.Signal(signal))
	rest, err := io.ReadAll(w.stderr)
	require.NoError(w.t, err)
	assert.Empty(w.t, string(rest))
	return w.cmd.Wait()
}

func TestWatchOutlastsMistakes(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.save("cue.mod/module.cue", "module: {")
	w.start(w.command("check", "dev", "--watch"))
	assert.Contains(t, w.round(), "module.cue")
	assert.Contains(t, w.edit("cue.mod/module.cue", "module: \"example.com/test\"\nlanguage: version: \"v0.16.0\"\n"), "no errors")
	assert.Contains(t, w.edit(watchedAt, environmentWith("bundles: {")), "error[config]")
	assert.Contains(t, w.edit(watchedAt, strings.Replace(environmentWith(""), "dev", "dve", 1)), `There is no environment "dev"`)
	assert.Contains(t, w.edit(watchedAt, environmentWith("")), "no errors")
	assert.NoError(t, w.stop(unix.SIGTERM))
}

func TestWatchOutlastsARunaway(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.save(watchedAt, environmentWith(`bundles: chart: sources: [{helm: chart: "chart"}]`))
	w.save("environments/chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	w.save("environments/chart/templates/a.yaml", `{{ $text := "x" }}{{ range until 64 }}{{ $text = print $text $text }}{{ end }}`)
	cmd := w.command("check", "--watch")
	cmd.Env = append(cmd.Env, "SLUICE_MEMORY_LIMIT=128Mi")
	w.start(cmd)
	assert.Contains(t, w.round(), "so Sluice gave up on it")
	assert.Contains(t, w.edit("environments/chart/templates/a.yaml", configMap("two")), "no errors")
	assert.NoError(t, w.stop(os.Interrupt))
}

// hang makes each round run a program that never ends. The function waits for the next to start, and returns a pipe that ends with it.
func (w *watched) hang() (await func() *os.File) {
	w.t.Helper()
	pipe := filepath.Join(w.t.TempDir(), "pipe")
	require.NoError(w.t, unix.Mkfifo(pipe, 0o600))
	w.save("environments/wait", fmt.Sprintf("#!/bin/sh\nexec tail -f /dev/null 3>%q\n", pipe))
	w.save(watchedAt, environmentWith(`functions: [{exec: {path: "./wait", timeout: "24h"}, apiVersion: "example.com/v1", kind: "Wait"}]`))
	return func() *os.File {
		alive, err := os.Open(pipe)
		require.NoError(w.t, err)
		w.t.Cleanup(func() { _ = alive.Close() })
		return alive
	}
}

func TestAnEditStopsTheRoundThatItMakesStale(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	await := w.hang()
	var stdout strings.Builder
	cmd := w.command("render", "--watch", "--allow-exec", "-o", "json")
	cmd.Stdout = &stdout
	w.start(cmd)
	alive := await()
	w.save(watchedAt, environmentWith(""))
	assert.Regexp(t, `^--- \S+ sluice render\n\n--- \S+ environments/main.cue changed\n--- Done in `, w.round())
	_, err := io.ReadAll(alive)
	require.NoError(t, err)
	require.NoError(t, w.stop(unix.SIGTERM))
	assert.Equal(t, []string{"dev"}, entriesOf(t, filepath.Join(w.dir, "hydrated")))
	assert.True(t, json.Valid([]byte(stdout.String())), "only the round that finished prints a document: %s", &stdout)
}

func TestNoRoundOutlivesItsWatch(t *testing.T) {
	t.Parallel()
	for signal, ending := range map[unix.Signal]string{unix.SIGTERM: "<nil>", unix.SIGKILL: "signal: killed"} {
		w := newWatched(t)
		await := w.hang()
		w.start(w.command("render", "--watch", "--allow-exec"))
		alive := await()
		_, err := w.stderr.ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, ending, fmt.Sprint(w.stop(signal)))
		_, err = io.ReadAll(alive)
		require.NoError(t, err)
		assert.NoDirExists(t, filepath.Join(w.dir, "hydrated"))
	}
}

func TestItsOwnOutputStartsNoRound(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, {"--out", "build/trees"}, {"--out", "."}} {
		w := newWatched(t)
		report, err := os.Create(filepath.Join(w.dir, "report.json"))
		require.NoError(t, err)
		cmd := w.command(append([]string{"render", "--watch", "-o", "json"}, flags...)...)
		cmd.Stdout = report
		w.start(cmd)
		require.NoError(t, report.Close())
		w.round()
		w.save("golden/dev/a.yaml", "")
		w.save("dist/oci/index.json", "")
		w.edit("environments/app.yaml", configMap("two"))
		w.edit("environments/app.yaml", configMap("three"))
		require.NoError(t, w.stop(unix.SIGTERM))

		text, err := os.ReadFile(report.Name())
		require.NoError(t, err)
		digests := map[string]bool{}
		for decoder := json.NewDecoder(strings.NewReader(string(text))); decoder.More(); {
			var document struct{ Environments []struct{ Digest string } }
			require.NoError(t, decoder.Decode(&document))
			require.Len(t, document.Environments, 1)
			digests[document.Environments[0].Digest] = true
		}
		assert.Len(t, digests, 3, flags)
	}
}

func TestATypoDuringTheFirstRoundEndsNoWatch(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	await := w.hang()
	w.start(w.command("check", "dev", "--watch", "--allow-exec"))
	await()
	w.save(watchedAt, strings.Replace(environmentWith(""), "dev", "dve", 1))
	assert.Contains(t, w.round(), `There is no environment "dev"`)
	assert.NoError(t, w.stop(unix.SIGTERM))
}

func TestWatchInALinkedFolderNamesFilesFromThereAndSkipsItsOutput(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(w.dir, link))
	cmd := w.command("render", "--watch", "--out", ".")
	cmd.Env = append(cmd.Env, "PWD="+link)
	w.start(cmd)
	w.round()
	w.edit("environments/app.yaml", configMap("two"))
	w.edit("environments/app.yaml", configMap("three"))
	assert.NoError(t, w.stop(unix.SIGTERM))
}

func TestDiffWatchesItsBase(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.start(w.command("diff", "--watch"))
	assert.Contains(t, w.round(), "there is no golden/")
	require.NoError(t, w.command("test", "--update").Run())
	assert.Regexp(t, `(?s)golden/dev/\.sluice.* changed\n.*--- Done`, w.round())
	assert.Contains(t, w.edit("golden/dev/app/configmap_default_one.yaml", configMap("two")), "2 objects changed")
	assert.NoError(t, w.stop(unix.SIGTERM))
}

func TestWatchTakesTheFilesThatFlagsName(t *testing.T) {
	t.Parallel()
	w := &watched{t: t, dir: t.TempDir()}
	w.save("facts.yaml", "platform: [")
	w.save("base/app.yaml", configMap("one"))
	w.save("base/kustomization.yaml", "resources: [app.yaml]")
	w.save("overlay/kustomization.yaml", "resources: [../base]")
	w.start(w.command("check", "--watch", "-f", "overlay", "--facts", "facts.yaml"))
	assert.Contains(t, w.round(), "error[config]")
	assert.Contains(t, w.edit("facts.yaml", `{platform: kind, kubernetes: "1.34"}`), "Checked 1 object for kind")
	assert.Contains(t, w.edit("base/app.yaml", configMap("one")+"---\n"+configMap("two")), "Checked 2 objects")
	assert.NoError(t, w.stop(unix.SIGTERM))
}

func TestWatchEndsWhenNobodyReadsIt(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	cmd := newWatched(t).command("check", "--watch", "-o", "json")
	cmd.Stdout = writer
	require.EqualError(t, cmd.Run(), "exit status 2")
	assert.NoError(t, writer.Close())
}

func TestWatchOnATerminalHasColourAndEndsWithCtrlC(t *testing.T) {
	t.Parallel()
	w := newWatched(t)
	w.save(watchedAt, environmentWith("bundles: {"))
	cmd := w.command("check", "--watch")
	terminal := startOnTerminal(t, cmd)
	w.stderr = bufio.NewReader(terminal)
	assert.Contains(t, w.round(), "\x1b[1;31merror[config]\x1b[0m")
	_, err := terminal.WriteString("\x03")
	require.NoError(t, err)
	rest, _ := io.ReadAll(w.stderr) // A terminal ends with an error.
	require.NoError(t, cmd.Wait())
	assert.NotContains(t, string(rest), "\n")
}
