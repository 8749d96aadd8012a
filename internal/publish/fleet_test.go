package publish_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

// large has many files that differ, from empty to past the sizes at which a pack's headers grow.
func large(environment string, count int) *tree.Tree {
	files := make([]tree.File, count)
	for i := range files {
		files[i] = tree.File{Path: fmt.Sprintf("app/%d.yaml", i), Data: bytes.Repeat([]byte{'#'}, i)}
	}
	return tree.New(environment, []string{"app"}, files)
}

func TestALargeCommitIsOnePackThatGitAccepts(t *testing.T) {
	repository, content := bare(t), large("prod", 2100)
	target := "git+" + repository + "#main:prod"
	var puller publish.Puller
	other := "git+" + repository + "#other"
	mustPublish(t, sample("other", "a", "app"), other)
	_, err := puller.Pull(t.Context(), at(t, other))
	require.NoError(t, err)

	mustPublish(t, content, target)
	written, err := filepath.Glob(filepath.Join(repository, "objects", "pack", "*"))
	require.NoError(t, err)
	require.Len(t, written, 2)
	git(t, repository, "verify-pack", written[0])
	git(t, repository, "fsck", "--strict")

	got, err := puller.Pull(t.Context(), at(t, target))
	require.NoError(t, err, "a reader that is already open finds the new pack")
	assert.Equal(t, content, got)
	assert.Equal(t, publish.Unchanged, mustPublish(t, content, target).Status)
}

type countingWriter struct {
	http.ResponseWriter
	count *bytes.Buffer
}

func (w countingWriter) Write(p []byte) (int, error) {
	return io.MultiWriter(w.ResponseWriter, w.count).Write(p)
}

func TestALostRaceFetchesOnlyWhatIsNew(t *testing.T) {
	repository := bare(t)
	commitFiles(t, repository, map[string]string{"README.md": "history that a shallow fetch leaves out"})
	mustPublish(t, large("neighbour", 500), "git+"+repository+"#main:neighbour")
	var mutex sync.Mutex
	var fetched []int
	address := serveGit(t, repository, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		mutex.Lock()
		defer mutex.Unlock()
		if isPush(r) && len(fetched) < 3 {
			commitFiles(t, repository, map[string]string{"README.md": fmt.Sprint(len(fetched))})
		}
		var sent bytes.Buffer
		next.ServeHTTP(countingWriter{w, &sent}, r)
		if strings.HasSuffix(r.URL.Path, "/git-upload-pack") {
			fetched = append(fetched, sent.Len())
		}
	})
	content := sample("prod", "a", "app")
	mustPublish(t, content, "git+http://"+address+"#main:prod")

	mutex.Lock()
	defer mutex.Unlock()
	require.Len(t, fetched, 3)
	assert.Less(t, max(fetched[1], fetched[2]), fetched[0]/5)
	git(t, repository, "fsck", "--strict")
	requireHolds(t, "git+"+repository+"#main:prod", content)
	assert.Equal(t, "2", git(t, repository, "show", "main:README.md"))
}

func TestManyTagsOfOneLayoutKeepARivalsTag(t *testing.T) {
	layout := "oci-layout://" + t.TempDir() + ":"
	mustPublish(t, sample("e0", "old", "app"), layout+"e0")
	var releases []publish.Release
	for i := range 5 {
		name := fmt.Sprint("e", i)
		releases = append(releases, release(t, sample(name, "new", "app"), layout+name))
	}
	rival := sample("rival", "a", "app")
	releases[0].Gate = func(publish.Location, *tree.Tree) bool {
		_, err := try(t, release(t, rival, layout+"rival"))
		return assert.NoError(t, err)
	}
	_, err := try(t, releases...)
	require.NoError(t, err)
	requireHolds(t, layout+"rival", rival)
	for _, r := range releases {
		requireHolds(t, layout+r.Tree.Environment, r.Tree.Load())
	}
}
