package publish_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

func everyKind(t *testing.T, test func(t *testing.T, target string)) {
	t.Helper()
	t.Run("git folder", func(t *testing.T) { test(t, "git+"+bare(t)+"#hydrated/one") })
	t.Run("git over HTTP", func(t *testing.T) { test(t, "git+http://"+serveGit(t, bare(t), nil)+"#main:a/b") })
	t.Run("registry", func(t *testing.T) { test(t, "oci://"+serveRegistry(t, nil)+"/fleet/one") })
	t.Run("layout", func(t *testing.T) { test(t, "oci-layout://"+filepath.Join(t.TempDir(), "oci")+":one") })
}

func TestOnlyChangesArePublished(t *testing.T) {
	everyKind(t, func(t *testing.T, target string) {
		_, err := publish.Pull(t.Context(), at(t, target), publish.Options{})
		require.ErrorAs(t, err, new(*publish.NotFoundError))

		first := mustPublish(t, sample("one", "a", "web", "web-db"), target)
		assert.Equal(t, publish.Published, first.Status)
		requireHolds(t, target, sample("one", "a", "web", "web-db"))

		again, err := publish.Run(t.Context(), []publish.Release{release(t, sample("one", "a", "web", "web-db"), target)},
			publish.Options{Source: publish.Source{Revision: "another"}})
		require.NoError(t, err)
		first.Status, first.Previous = publish.Unchanged, sample("one", "a", "web", "web-db").Digest
		assert.Equal(t, []publish.Result{first}, again)

		for _, next := range []*tree.Tree{sample("one", "b", "web"), sample("one", "a", "web", "web-db")} {
			assert.Equal(t, publish.Published, mustPublish(t, next, target).Status)
			requireHolds(t, target, next)
		}
	})
}

func TestAnotherEnvironmentsTargetStopsTheWholeRun(t *testing.T) {
	everyKind(t, func(t *testing.T, target string) {
		mustPublish(t, sample("one", "a", "web"), target)
		free := filepath.Join(t.TempDir(), "oci")
		results, err := try(t, release(t, sample("two", "a", "web"), "oci-layout://"+free+":two", target))
		require.ErrorAs(t, err, new(*publish.RefusedError))
		require.ErrorContains(t, err, `holds the environment "one"`)
		assert.Empty(t, results)
		assert.NoDirExists(t, free)
		requireHolds(t, target, sample("one", "a", "web"))
	})
}

func TestNestedTargetsNameBothEnvironments(t *testing.T) {
	repository := bare(t)
	_, err := try(t, release(t, sample("one", "a"), "git+"+repository+"#main:a"), release(t, sample("two", "a"), "git+"+repository+"#main:a/b"))
	var overlap *publish.OverlapError
	require.ErrorAs(t, err, &overlap)
	assert.Equal(t, []string{"one", "two"}, []string{overlap.First.Environment, overlap.Second.Environment})
	assert.Empty(t, git(t, repository, "branch"))
}

func TestUnsafeTreesAreNotPublished(t *testing.T) {
	for _, name := range []string{"../up", "web/.git/config", "web/a\nb", "kustomization.yaml/a", "unlisted/a"} {
		repository := bare(t)
		content := tree.New("one", []string{"web"}, []tree.File{{Path: name}, {Path: "kustomization.yaml"}})
		_, err := try(t, release(t, content, "git+"+repository+"#main"))
		require.Error(t, err, name)
		assert.Empty(t, git(t, repository, "branch"))
	}
}

func TestAFailedTargetDoesNotStopTheOthers(t *testing.T) {
	host := serveRegistry(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) })
	results, err := try(t, release(t, sample("one", "a", "web"), "oci://"+host+"/one", "git+"+t.TempDir()+"#main", "git+"+bare(t)+"#main"))
	require.ErrorContains(t, err, "git init --bare")
	require.Len(t, results, 3)
	assert.Equal(t, []publish.Status{publish.Failed, publish.Failed, publish.Published}, []publish.Status{results[0].Status, results[1].Status, results[2].Status})
	assert.Contains(t, results[0].Error, "docker login")
}

func TestLocalTargetsAreCreatedWithoutTheGitBinary(t *testing.T) {
	dir := t.TempDir()
	targets, err := publish.LocalTargets(dir, "one")
	require.NoError(t, err)
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	_, err = try(t, publish.Release{Tree: sample("one", "a", "web").Lazy(), Targets: targets})
	require.NoError(t, err)
	for _, target := range targets {
		requireHolds(t, target.String(), sample("one", "a", "web"))
	}
	t.Setenv("PATH", path)
	git(t, dir, "clone", "-q", "-b", "hydrated/one", "dist/hydrated.git", "clone")
	assert.FileExists(t, filepath.Join(dir, "clone", "web", "object.yaml"))
}

// publishAs is the body of a rival process: its arguments are a project and further targets.
func publishAs(environment string, args []string) int {
	targets, err := publish.LocalTargets(args[0], environment)
	for _, text := range args[1:] {
		target, _ := publish.ParseLocation(text)
		targets = append(targets, target)
	}
	if err == nil {
		_, err = publish.Run(context.Background(), []publish.Release{{Tree: sample(environment, "a", "web").Lazy(), Targets: targets}}, publish.Options{})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func TestRacingProcessesLoseNothing(t *testing.T) {
	const rivals = 10
	project, repository := t.TempDir(), bare(t)
	// Half write the repository's files, and half push to it through the real git.
	urls := []string{repository, "http://" + serveGit(t, repository, nil)}
	self, err := os.Executable()
	require.NoError(t, err)
	var running errgroup.Group
	for i := range rivals {
		running.Go(func() error {
			command := exec.CommandContext(t.Context(), self, project, fmt.Sprintf("git+%s#main:clusters/e%d", urls[i%2], i))
			command.Env = append(os.Environ(), fmt.Sprintf("PUBLISH_AS=e%d", i))
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		})
	}
	require.NoError(t, running.Wait())

	for i := range rivals {
		name := fmt.Sprintf("e%d", i)
		targets, err := publish.LocalTargets(project, name)
		require.NoError(t, err)
		for _, target := range append(targets, at(t, "git+"+repository+"#main:clusters/"+name)) {
			requireHolds(t, target.String(), sample(name, "a", "web"))
		}
	}
	assert.Equal(t, strconv.Itoa(rivals), git(t, repository, "rev-list", "--count", "main"))
	git(t, repository, "fsck", "--strict")
	git(t, filepath.Join(project, "dist", "hydrated.git"), "fsck", "--strict")
}
