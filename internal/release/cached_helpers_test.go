package release_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/fleet"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/tree"
)

// A site is a shop with a cache, a git repository that is also served over HTTP, and a registry.
type site struct {
	shop
	cacheDir, repository string
	gitURL, registry     string
	store                *cache.Store
	delivery             release.Delivery
	selector             fleet.Selector

	mutex    sync.Mutex
	requests []string
	// beforePush, if set, runs once, when the server is next asked to take a push.
	beforePush func()
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{shop: shop{t, t.TempDir()}, cacheDir: t.TempDir(), repository: t.TempDir()}
	s.store = cache.New(s.cacheDir, 1<<30)
	s.write("cue.mod/module.cue", "module: \"example.com/shop\"\nlanguage: version: \"v0.16.0\"\n")
	s.git("init", "-q", "--bare")
	binary, err := exec.LookPath("git")
	require.NoError(t, err)
	s.gitURL = "http://" + s.serve(&cgi.Handler{Path: binary, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(s.repository), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test",
	}}) + "/" + filepath.Base(s.repository)
	s.registry = s.serve(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	return s
}

func (s *site) serve(handler http.Handler) (host string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.RequestURI())
		if s.beforePush != nil && r.URL.RawQuery == "service=git-receive-pack" {
			s.beforePush()
			s.beforePush = nil
		}
		s.mutex.Unlock()
		handler.ServeHTTP(w, r)
	}))
	s.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// asked counts the requests of the last publish that contain a text.
func (s *site) asked(text string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool { return !strings.Contains(request, text) }))
}

// add states an environment, with any further fields.
func (s *site) add(name string, fields ...string) {
	s.Helper()
	s.addEnvironment(name)
	s.write("environments/"+name+"-delivery.cue", "package environments\nenvironment: "+name+": {\n"+strings.Join(fields, "\n")+"\n}\n")
}

func ownBranch(url, name string) string {
	return fmt.Sprintf("delivery: git: {url: %q, branch: %q}", url, "hydrated/"+name)
}

func sharedBranch(url, name string) string {
	return fmt.Sprintf("delivery: git: {url: %q, branch: \"main\", path: %q}", url, "clusters/"+name)
}

func (s *site) inRegistry(name string) string {
	return fmt.Sprintf("delivery: oci: repository: %q", s.registry+"/"+name)
}

// kindsOfTarget give an environment's delivery.
var kindsOfTarget = map[string]func(s *site, name string) string{
	"a local branch":         func(s *site, name string) string { return ownBranch(s.repository, name) },
	"a shared local branch":  func(s *site, name string) string { return sharedBranch(s.repository, name) },
	"a served branch":        func(s *site, name string) string { return ownBranch(s.gitURL, name) },
	"a shared served branch": func(s *site, name string) string { return sharedBranch(s.gitURL, name) },
	// Git itself is then the server, over the protocol of SSH.
	"a branch with a reflog": func(s *site, name string) string {
		s.git("config", "core.logAllRefUpdates", "true")
		return ownBranch(s.repository, name)
	},
	"a registry": (*site).inRegistry,
	"dist":       func(*site, string) string { return "" },
}

// forEachKindOfTarget runs a test on a site where dev and prod are published.
func forEachKindOfTarget(t *testing.T, test func(s *site, first release.Published)) {
	t.Helper()
	t.Parallel()
	for kind, delivery := range kindsOfTarget {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.add("dev", delivery(s, "dev"))
			s.add("prod", delivery(s, "prod"))
			test(s, s.send())
		})
	}
}

func (s *site) open() *fleet.Fleet {
	s.Helper()
	p, err := fleet.OpenProject(s.Context(), s.root)
	require.NoError(s, err)
	f, err := fleet.Open(s.Context(), p, fleet.Options{Cache: s.store, Selector: s.selector})
	require.NoError(s, err)
	return f
}

func (s *site) trySend() (release.Published, error) {
	s.Helper()
	s.mutex.Lock()
	s.requests = nil
	s.mutex.Unlock()
	return release.Publish(s.Context(), release.PublishRequest{Fleet: s.open(), Delivery: s.delivery})
}

func (s *site) send() release.Published {
	s.Helper()
	published, err := s.trySend()
	require.NoError(s, err)
	require.NoError(s, published.Findings.Err())
	return published
}

// rendered names the environments that the cache did not answer for.
func rendered(published release.Published) (names []string) {
	for _, summary := range published.Trees {
		if !summary.Cached {
			names = append(names, summary.Name)
		}
	}
	return names
}

func (s *site) treeAt(at publish.Location) *tree.Tree {
	s.Helper()
	pulled, err := publish.Pull(s.Context(), at, publish.Options{})
	require.NoError(s, err)
	return pulled
}

func (s *site) git(args ...string) string { return s.gitIn(s.repository, args...) }

func (s *site) gitIn(dir string, args ...string) string {
	s.Helper()
	command := exec.CommandContext(s.Context(), "git", slices.Concat([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := command.CombinedOutput()
	require.NoError(s, err, "git %v: %s", args, output)
	return strings.TrimSpace(string(output))
}

func (s *site) repositoryOf(at publish.Location) string {
	if at.IsLocal() {
		return at.Address()
	}
	return s.repository
}

// editByHand commits a file in a git target's folder.
func (s *site) editByHand(at publish.Location, name, content string) {
	s.Helper()
	clone := shop{s.T, s.TempDir()}
	s.gitIn(clone.root, "clone", "-q", "-b", at.Branch(), s.repositoryOf(at), ".")
	clone.write(path.Join(at.Path(), name), content)
	s.gitIn(clone.root, "add", ".")
	s.gitIn(clone.root, "commit", "-q", "--allow-empty", "-m", "Edit by hand")
	s.gitIn(clone.root, "push", "-q")
}

// forge rewrites every entry of the cache, with a valid checksum. It fails if that changes none.
func (s *site) forge(edit func(entry []byte) []byte) {
	s.Helper()
	files, err := os.ReadDir(s.cacheDir)
	require.NoError(s, err)
	changed := false
	for _, file := range files {
		key, err := hex.DecodeString(file.Name())
		require.NoError(s, err)
		entry, _ := s.store.Get(cache.Key(key))
		forged := edit(entry)
		changed = changed || !bytes.Equal(entry, forged)
		s.store.Put(cache.Key(key), forged)
	}
	require.True(s, changed)
}

// forgeRecord makes the cache say that what renders to one tree renders to another.
func (s *site) forgeRecord(from, to *tree.Tree) {
	s.Helper()
	record := func(t *tree.Tree) []byte { return fmt.Appendf(nil, `"Digest":%q,"Sum":%q`, t.Digest, t.Sum()) }
	s.forge(func(entry []byte) []byte { return bytes.ReplaceAll(entry, record(from), record(to)) })
}
