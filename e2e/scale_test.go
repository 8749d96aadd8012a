//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/e2e/testbed"
)

func fleetNames(size int) []string {
	names := []string{"prod"}
	for i := 1; i < size; i++ {
		names = append(names, fmt.Sprintf("site-%03d", i))
	}
	return names
}

// runAtOnce starts commands together, and all must succeed.
func runAtOnce(t *testing.T, commands []testbed.Command) {
	t.Helper()
	var running sync.WaitGroup
	for _, command := range commands {
		running.Go(func() {
			result := command.Try(t)
			assert.Zero(t, result.Code, result.Stderr)
		})
	}
	running.Wait()
}

// assertWhollyPublished holds that one whole run would find nothing to do.
func assertWhollyPublished(t *testing.T, command testbed.Command, environments int) {
	t.Helper()
	assert.Len(t, regexp.MustCompile(`(?m)^unchanged `).FindAllString(command.Run(t).Stdout, -1), environments)
}

func TestAFleetOnOneBranchIsOneFetchAndOnePush(t *testing.T) {
	t.Parallel()
	repository := newGitRepository(t)
	var mutex sync.Mutex
	var requests []string
	url := repository.serve(t, func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		mutex.Lock()
		requests = append(requests, gitStep(r))
		mutex.Unlock()
		backend.ServeHTTP(w, r)
	})
	requestsOf := func(value string, args ...string) []string {
		sluice(t, gitProject(t, url, value, fleetNames(100)...), args...).Run(t)
		mutex.Lock()
		defer mutex.Unlock()
		made := requests
		requests = nil
		return made
	}

	assert.Equal(t, []string{gitListForFetch, gitListForPush, gitPush}, requestsOf("first", "publish"))
	assert.Equal(t, []string{gitListForFetch, gitFetch, gitListForPush, gitPush}, requestsOf("second", "publish"))
	for _, args := range [][]string{{"publish"}, {"diff", "--against", "published"}, {"check", "--against", "published"}} {
		assert.Equal(t, []string{gitListForFetch, gitFetch}, requestsOf("second", args...), args)
	}
	repository.assertHolds(t, "second", 2)
}

func TestTwentyShardsPublishToOneBranchAtOnce(t *testing.T) {
	t.Parallel()
	const shards, environments = 20, 200
	repository := newGitRepository(t)
	url := repository.serve(t, gitPassAll)
	sluice(t, gitProject(t, url, "old", fleetNames(environments)...), "publish").Run(t)

	project := gitProject(t, url, "new", fleetNames(environments)...)
	var commands []testbed.Command
	for i := range shards {
		commands = append(commands, sluice(t, project, "publish", "--shard", fmt.Sprintf("%d/%d", i+1, shards)))
	}
	runAtOnce(t, commands)
	assertWhollyPublished(t, sluice(t, project, "publish"), environments)
	repository.assertHolds(t, "new", 1+shards)
}

func TestTheIndexedJobInTheDocs(t *testing.T) {
	t.Parallel()
	page := gitFileText(t, filepath.Join(testbed.Repository(t), "docs", "scale.md"))
	block := regexp.MustCompile("(?s)```yaml\n(apiVersion: batch/v1\n.*?)```").FindStringSubmatch(page)
	require.NotNil(t, block)
	manifests := testbed.ReadObjects(t, block[1])
	require.Len(t, manifests, 1)

	t.Run("is accepted", func(t *testing.T) {
		t.Parallel()
		dir := testbed.Files{
			"job.yaml":   block[1],
			"facts.yaml": "{podSecurity: restricted, existing: {Secret: {default/sluice-git: {keys: [token]}}}}",
		}.Write(t)
		checked := sluice(t, dir, "check", "-f", "job.yaml", "--platform", "kubernetes", "--kubernetes", "1.34", "--facts", "facts.yaml", "-o", "json").Run(t)
		assert.Contains(t, checked.Stdout, `"findings": []`)

		cluster := testbed.StartCluster(t)
		cluster.Kubectl("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted").Run(t)
		cluster.Install(t, manifests)
	})
	t.Run("publishes the fleet", func(t *testing.T) {
		t.Parallel()
		for _, job := range manifests {
			runIndexedJob(t, job)
		}
	})
}

// runIndexedJob stands in for the kubelet. Both repositories ask for the token.
func runIndexedJob(t *testing.T, job testbed.Object) {
	t.Helper()
	const environments = 40
	needsToken := func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if _, password, _ := r.BasicAuth(); password != gitSecret {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}
	source, hydrated := newGitRepository(t), newGitRepository(t)
	project := gitProject(t, hydrated.serve(t, needsToken), "indexed", fleetNames(environments)...)
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "-m", "Start"}, {"push", string(source), "HEAD:refs/heads/main"}} {
		testbed.Command{Dir: project, Args: append([]string{"git"}, args...)}.Run(t)
	}
	commit := source.git(t, "rev-parse", "main")
	standIns := map[string]string{"REPOSITORY": source.serve(t, needsToken), "COMMIT": commit, "SLUICE_GIT_TOKEN": gitSecret}

	container := testbed.Object(job.Get("spec", "template", "spec", "containers", 0).(map[string]any))
	var shards int
	_, err := fmt.Sscan(fmt.Sprint(job.Get("spec", "completions")), &shards)
	require.NoError(t, err)
	pods := make([]testbed.Command, shards)
	for index := range pods {
		pod := &pods[index]
		pod.Dir = t.TempDir()
		for _, arg := range container.Get("command").([]any) {
			pod.Args = append(pod.Args, arg.(string))
		}
		pod.Env = []string{
			fmt.Sprint("JOB_COMPLETION_INDEX=", index),
			fmt.Sprintf("PATH=%s%c%s", filepath.Dir(binary(t)), filepath.ListSeparator, filepath.Dir(testbed.Tool(t, "git"))),
		}
		for i := range container.Get("env").([]any) {
			name, value := container.Str("env", i, "name"), container.Str("env", i, "value")
			if standIn, found := standIns[name]; found {
				value = standIn
			} else if value == container.Str("workingDir") {
				value = pod.Dir
			}
			pod.Env = append(pod.Env, name+"="+value)
		}
	}
	runAtOnce(t, pods)

	whole := sluice(t, project, "publish")
	whole.Env = []string{"SLUICE_GIT_TOKEN=" + gitSecret}
	assertWhollyPublished(t, whole, environments)
	hydrated.assertHolds(t, "indexed", shards)
	assert.Equal(t, shards, strings.Count(hydrated.git(t, "log", "--format=%(trailers:key=Source-Revision)", "main"), commit))
}

func TestTheBenchmarkRuns(t *testing.T) {
	t.Parallel()
	bench, scratch := filepath.Join(t.TempDir(), "bench"), t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", bench, "sluice.dev/sluice/e2e/bench").CombinedOutput()
	require.NoError(t, err, "%s", output)
	upstream := testbed.Files{
		"example/kustomization.yaml": "resources: [../base]",
		"base/kustomization.yaml":    "{namespace: default, configMapGenerator: [{name: settings, literals: [a=b]}]}",
	}.Write(t)

	table := testbed.Command{Env: []string{"TMPDIR=" + scratch}, Args: []string{
		bench, "-sluice", binary(t), "-environments", "10", "-objects", "20", "-sample", "1", "-chart-environments", "2",
		"-kustomization", filepath.Join(upstream, "example"),
	}}.Run(t).Stdout
	assert.Regexp(t, `(?m)^The upstream tree, empty cache .*×`, table)
	assert.Regexp(t, `(?m)^10 environments of 150 objects, empty cache .*×`, table)
	assert.Regexp(t, `(?m)^2 environments of 4 charts, empty cache .*×.*\n  diff after one edit .*×`, table)
	assert.Regexp(t, `(?m)^  diff after one edit .*×.*\n  publish after one edit, a branch each .*×`, table)
	assert.Regexp(t, `(?m)^Publishing to one branch, empty cache .* met$`, table)
	left, err := filepath.Glob(filepath.Join(scratch, "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}
