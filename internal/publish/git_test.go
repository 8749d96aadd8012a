package publish_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
)

func TestOtherPeoplesFilesAreKeptAndNotPulled(t *testing.T) {
	repository := bare(t)
	commitFiles(t, repository, map[string]string{"README.md": "hi", ".github/ci.yaml": "on: push", "web.txt": ""})
	git(t, repository, "gc", "-q")
	target := "git+" + repository + "#main"
	mustPublish(t, sample("one", "a", "web", "db"), target)
	mustPublish(t, sample("one", "b", "web"), target)
	requireHolds(t, target, sample("one", "b", "web"))
	assert.Equal(t, []string{".github/ci.yaml", ".sluice", "README.md", "kustomization.yaml", "web.txt", "web/kustomization.yaml", "web/object.yaml"},
		strings.Fields(git(t, repository, "ls-tree", "-r", "--name-only", "main")))
	git(t, repository, "fsck", "--strict")
}

func TestWhatSluiceDidNotWriteIsNotReplaced(t *testing.T) {
	const other = `{"format": 1, "environment": "two"}`
	for name, test := range map[string]struct{ file, content, want string }{
		"a kustomization":          {"a/b/kustomization.yaml", "", "did not write"},
		"a folder with our name":   {"a/b/web/notes", "", "did not write"},
		"a folder we would prune":  {"a/b/_sync/notes", "", "did not write"},
		"a file on the way":        {"a", "", "not a folder"},
		"a tree above":             {".sluice", other, "inside the tree"},
		"a tree below":             {"a/b/c/d/.sluice", other, "surround"},
		"a tree of a newer format": {"a/b/.sluice", `{"format": 99}`, "upgrade Sluice"},
		"a damaged marker":         {"a/b/.sluice", "<<<<", "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			repository := bare(t)
			commitFiles(t, repository, map[string]string{test.file: test.content})
			_, err := try(t, release(t, sample("one", "a", "web"), "git+"+repository+"#main:a/b"))
			require.ErrorAs(t, err, new(*publish.RefusedError))
			require.ErrorContains(t, err, test.want)
			assert.Equal(t, "1", git(t, repository, "rev-list", "--count", "main"))
		})
	}
}

func TestAHandEditFailsPullAndIsRepairedByPublish(t *testing.T) {
	repository := bare(t)
	target := "git+" + repository + "#main"
	mustPublish(t, sample("one", "a", "web"), target)
	commitFiles(t, repository, map[string]string{"web/object.yaml": "edited"})
	_, err := publish.Pull(t.Context(), at(t, target), publish.Options{})
	require.ErrorContains(t, err, "changed after the render")
	assert.Equal(t, publish.Published, mustPublish(t, sample("one", "a", "web"), target).Status)
	requireHolds(t, target, sample("one", "a", "web"))
}

func TestOneBranchTakesOneFetchOneCommitAndOnePush(t *testing.T) {
	repository := bare(t)
	var posts atomic.Int32
	branch := "git+http://" + serveGit(t, repository, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		next.ServeHTTP(w, r)
	}) + "#main:clusters/"
	_, err := try(t, release(t, sample("one", "a", "web", "db"), branch+"one"), release(t, sample("same", "a", "web"), branch+"same"))
	require.NoError(t, err)

	posts.Store(0)
	t.Setenv("GIT_AUTHOR_NAME", "CI <bot>\n")
	results, err := publish.Run(t.Context(), []publish.Release{
		release(t, sample("one", "b", "web"), branch+"one"),
		release(t, sample("same", "a", "web"), branch+"same"),
		release(t, sample("two", "a", "web"), branch+"two"),
	}, publish.Options{Source: publish.Source{URL: "https://me:s3cret@example.com/source.git", Revision: "main@sha1:abc"}})
	require.NoError(t, err)
	assert.EqualValues(t, 2, posts.Load())
	assert.Equal(t, publish.Unchanged, results[1].Status)
	assert.Equal(t, git(t, repository, "rev-parse", "main"), results[2].Commit)
	assert.Equal(t, `CI bot <sluice@localhost>
Publish one, two (1 added, 1 changed, 1 removed)

one (1 changed, 1 removed)
  removed db/object.yaml
  changed web/object.yaml

two (1 added)
  added   web/object.yaml

Source-Repository: https://example.com/source.git
Source-Revision: main@sha1:abc`, git(t, repository, "log", "-1", "--format=%an <%ae>%n%B", "main"))
	git(t, repository, "fsck", "--strict")
}

func TestUserTextAddsNoTrailer(t *testing.T) {
	for revision, want := range map[string]string{"": "", "abc\nAcked-by: x": "Source-Revision: abc Acked-by: x"} {
		repository := bare(t)
		_, err := publish.Run(t.Context(), []publish.Release{release(t, sample("Acked-by: x\n\nAcked-by: y", "a", "web"), "git+"+repository+"#main")},
			publish.Options{Source: publish.Source{Revision: revision}})
		require.NoError(t, err)
		assert.Equal(t, want, git(t, repository, "log", "-1", "--format=%(trailers)", "main"))
	}
}

func TestCredentialsInTheURLAreSentAndNeverShown(t *testing.T) {
	address := serveGit(t, bare(t), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, password, _ := r.BasicAuth(); password != "s3cret/1" {
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	mustPublish(t, sample("one", "a", "web"), "git+http://me:s3cret%2F1@"+address+"#main")
	results, err := try(t, release(t, sample("one", "b", "web"), "git+http://me:s3cret-2@"+address+"#main"))
	require.ErrorContains(t, err, "authentication required")
	assert.NotContains(t, err.Error()+results[0].Error, "s3cret")
}

func TestAPushWhoseReplyIsLostCountsOnce(t *testing.T) {
	repository := bare(t)
	address := serveGit(t, repository, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isPush(r) {
			w.WriteHeader(http.StatusBadGateway)
			w = httptest.NewRecorder()
		}
		next.ServeHTTP(w, r)
	})
	assert.Equal(t, publish.Published, mustPublish(t, sample("one", "a", "web"), "git+http://"+address+"#main").Status)
	assert.Equal(t, "1", git(t, repository, "rev-list", "--count", "main"))
}

func TestARetryChecksTheBranchAgain(t *testing.T) {
	repository := bare(t)
	rival := release(t, sample("two", "a", "web"), "git+"+repository+"#main")
	address := serveGit(t, repository, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isPush(r) {
			_, err := try(t, rival)
			assert.NoError(t, err)
		}
		next.ServeHTTP(w, r)
	})
	_, err := try(t, release(t, sample("one", "a", "web"), "git+http://"+address+"#main"))
	require.ErrorContains(t, err, `holds the environment "two"`)
	requireHolds(t, "git+"+repository+"#main", rival.Tree.Load())
}

func TestALocalRepositoryKeepsGitsRules(t *testing.T) {
	for name, test := range map[string]struct{ file, content, want string }{
		"a hook that rejects":  {"hooks/pre-receive", "#!/bin/sh\nexit 1\n", "hook declined"},
		"a lock on the branch": {"refs/heads/main.lock", "", "delete that file"},
	} {
		t.Run(name, func(t *testing.T) {
			repository := bare(t)
			file := filepath.Join(repository, test.file)
			require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o750))
			require.NoError(t, os.WriteFile(file, []byte(test.content), 0o700))
			_, err := try(t, release(t, sample("one", "a", "web"), "git+"+repository+"#main"))
			require.ErrorContains(t, err, test.want)
			require.ErrorContains(t, err, "the branch is as it was")
			assert.Empty(t, git(t, repository, "branch"))
			assert.FileExists(t, file)
		})
	}
}

func TestACheckoutTakesAnyBranchButItsOwn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a checkout")
	git(t, filepath.Dir(dir), "init", "-q", "-b", "main", dir)
	git(t, dir, "commit", "-q", "--allow-empty", "-m", "Start")
	for _, content := range []string{"a", "b", "c"} {
		mustPublish(t, sample("one", content, "web"), "git+"+dir+"#hydrated/one")
	}
	assert.Equal(t, "c", git(t, dir, "show", "hydrated/one:web/object.yaml"))
	_, err := try(t, release(t, sample("one", "a", "web"), "git+"+dir+"#main"))
	require.ErrorContains(t, err, "checked out")
}

func TestDescribeSource(t *testing.T) {
	dir := t.TempDir()
	assert.Zero(t, publish.DescribeSource(dir))

	git(t, dir, "init", "-q", "-b", "main")
	git(t, dir, "config", "user.name", "Checkout User")
	git(t, dir, "remote", "add", "origin", "https://s3cret@example.com/source.git")
	git(t, dir, "commit", "-q", "--allow-empty", "-m", "Start")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "project"), 0o750))
	source := publish.DescribeSource(filepath.Join(dir, "project"))
	assert.Equal(t, "https://example.com/source.git", source.URL)
	assert.Equal(t, "main@sha1:"+git(t, dir, "rev-parse", "HEAD"), source.Revision)

	repository := bare(t)
	_, err := publish.Run(t.Context(), []publish.Release{release(t, sample("one", "a"), "git+"+repository+"#main")}, publish.Options{Source: source})
	require.NoError(t, err)
	assert.Equal(t, "Checkout User", git(t, repository, "log", "--format=%an", "main"))

	unreadable := t.TempDir()
	git(t, unreadable, "init", "-q", "--object-format=sha256")
	assert.Zero(t, publish.DescribeSource(unreadable))
}
