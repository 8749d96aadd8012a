package release_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/rollout"
	"sluice.dev/sluice/internal/store/location"
)

// varying matches commit ids and times.
var varying = regexp.MustCompile(`"[0-9a-f]{40}"|\d{4}-\d\d-\d\dT[\d:.]+Z`)

// A world is a site with every kind of target, and the targets as the last publish gave them.
type world struct {
	*site
	targets []publish.Result
}

func newWorld(t *testing.T) *world {
	t.Helper()
	s := newSite(t)
	s.add("dev", ownBranch(s.gitURL, "dev"), s.inRegistry("dev"))
	s.add("prod", ownBranch(s.repository, "prod"), s.inRegistry("prod"), `promotion: after: ["dev"]`)
	s.add("east", sharedBranch(s.gitURL, "east"))
	s.add("west", sharedBranch(s.gitURL, "west"))
	s.add("reviewed", ownBranch(s.repository, "reviewed"), `delivery: git: propose: branch: "next/reviewed"`)
	s.add("laptop")
	return &world{site: s}
}

// change makes one random edit to the project or the targets. Some find nothing to do, which is the same in every world.
func (w *world) change(random *rand.Rand) {
	target := w.targets[random.IntN(len(w.targets))]
	at := target.Location
	isBranch := at.Kind() == location.KindGit && w.gitIn(w.repositoryOf(at), "branch", "--list", at.Branch()) != ""
	request := rollout.Request{Fleet: w.fleet(target.Environment)}
	switch kind := random.IntN(10); {
	case kind < 2:
		w.deploy(target.Environment, "web", fmt.Sprint(random.IntN(3)))
	case kind == 2 && isBranch:
		w.editByHand(at, "web/intruder.yaml", intruder)
	case kind == 3 && isBranch:
		w.editByHand(at, "README.md", fmt.Sprint(random.Int()))
	case kind == 4 && isBranch:
		w.gitIn(w.repositoryOf(at), "update-ref", "-d", "refs/sluice/"+at.Branch())
	case kind == 5:
		_, _ = rollout.Rollback(w.Context(), rollout.RollbackRequest{Request: request})
	case kind == 6:
		_, _ = rollout.Resume(w.Context(), rollout.Request{Fleet: w.fleet()})
	case kind == 7:
		w.git("update-ref", "refs/heads/hydrated/reviewed", "next/reviewed")
	default:
		_, _ = rollout.Promote(w.Context(), rollout.PromoteRequest{Request: rollout.Request{Fleet: w.fleet()}})
	}
}

// observe publishes, and describes the result and all that the targets then hold.
func (w *world) observe() (release.Published, string) {
	published, err := w.trySend()
	if published.Targets != nil {
		w.targets = published.Targets
	}
	seen := []any{published, fmt.Sprint(err)}
	var puller publish.Puller
	for _, target := range w.targets {
		state, err := puller.State(w.Context(), target.Location, target.Environment, "")
		require.NoError(w, err)
		seen = append(seen, state.Digest, state.Edited, state.Ledger)
	}
	seen = append(seen, w.git("for-each-ref", "--format=%(refname) %(tree) %(subject)", "refs/heads"))
	text, err := json.MarshalIndent(seen, "", " ")
	require.NoError(w, err)
	places := strings.NewReplacer(w.gitURL, "SERVER", w.registry, "REGISTRY", w.repository, "REPOSITORY", w.root, "ROOT")
	return published, varying.ReplaceAllString(places.Replace(string(text)), "_")
}

func TestCachedAndFreshPublishesAgree(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			cached := newWorld(t)
			fresh := newWorld(t)
			fresh.store = nil
			recalled := 0
			for step := range uint64(12) {
				var views []string
				for _, w := range []*world{fresh, cached} {
					random := rand.New(rand.NewPCG(seed, step))
					for range min(step, 3) {
						w.change(random)
					}
					w.delivery.Options.DryRun = step > 0 && random.IntN(6) == 0
					w.delivery.Options.Source.Revision = []string{"", fmt.Sprint("r", step)}[random.IntN(2)]
					published, view := w.observe()
					recalled += len(published.Trees) - len(rendered(published))
					views = append(views, view)
				}
				require.Equal(t, views[0], views[1], "step %d", step)
			}
			cached.git("fsck", "--strict")
			require.Greater(t, recalled, 12)
		})
	}
}
