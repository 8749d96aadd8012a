package publish_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

// TestMain keeps the user's git and Docker settings out, and lets the test binary act as a rival publisher.
func TestMain(m *testing.M) {
	if environment := os.Getenv("PUBLISH_AS"); environment != "" {
		os.Exit(publishAs(environment, os.Args[1:]))
	}
	for key, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "", "GIT_AUTHOR_EMAIL": ""} {
		if value == "" {
			_ = os.Unsetenv(key)
		} else {
			_ = os.Setenv(key, value)
		}
	}
	os.Exit(m.Run())
}

// sample has one bundle for each name, holding one object with the given content.
func sample(environment, content string, bundles ...string) *tree.Tree {
	files := []tree.File{{Path: "kustomization.yaml", Data: fmt.Appendf(nil, "resources: %v\n", bundles)}}
	for _, bundle := range bundles {
		files = append(files,
			tree.File{Path: bundle + "/kustomization.yaml", Data: []byte("resources: [object.yaml]\n")},
			tree.File{Path: bundle + "/object.yaml", Data: []byte(content)})
	}
	return tree.New(environment, bundles, files)
}

func at(t *testing.T, text string) publish.Location {
	t.Helper()
	l, err := publish.ParseLocation(text)
	require.NoError(t, err)
	return l
}

func release(t *testing.T, content *tree.Tree, targets ...string) publish.Release {
	t.Helper()
	r := publish.Release{Tree: content.Lazy()}
	for _, target := range targets {
		r.Targets = append(r.Targets, at(t, target))
	}
	return r
}

func try(t *testing.T, releases ...publish.Release) ([]publish.Result, error) {
	t.Helper()
	return publish.Run(t.Context(), releases, publish.Options{})
}

func mustPublish(t *testing.T, content *tree.Tree, target string) publish.Result {
	t.Helper()
	results, err := try(t, release(t, content, target))
	require.NoError(t, err)
	return results[0]
}

func requireHolds(t *testing.T, target string, want *tree.Tree) {
	t.Helper()
	got, err := publish.Pull(t.Context(), at(t, target), publish.Options{})
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "git", slices.Concat([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args)...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "git %v: %s", args, output)
	return strings.TrimSpace(string(output))
}

func bare(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	git(t, dir, "init", "-q", "--bare", "-b", "main")
	return dir
}

// commitFiles adds a commit to main with the real git.
func commitFiles(t *testing.T, repository string, files map[string]string) {
	t.Helper()
	dir := t.TempDir()
	git(t, dir, "clone", "-q", repository, ".")
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o750))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-qm", "Edit by hand")
	git(t, dir, "push", "-q", "origin", "HEAD:main")
}

// A filter sees each request first, and calls next to let it through.
type filter func(w http.ResponseWriter, r *http.Request, next http.Handler)

func serve(t *testing.T, handler http.Handler, f filter) (host string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f == nil {
			handler.ServeHTTP(w, r)
			return
		}
		f(w, r, handler)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// serveGit serves a repository with git's own HTTP backend, and returns HOST/PATH.
func serveGit(t *testing.T, repository string, f filter) string {
	t.Helper()
	binary, err := exec.LookPath("git")
	require.NoError(t, err)
	backend := &cgi.Handler{Path: binary, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(repository), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test",
	}}
	return serve(t, backend, f) + "/" + filepath.Base(repository)
}

func serveRegistry(t *testing.T, f filter) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
	return serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))), f)
}

func isPush(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/git-receive-pack") }
