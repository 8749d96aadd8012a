package release_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

const (
	gitList  = "service=git-upload-pack"
	gitFetch = "/git-upload-pack"
	intruder = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: intruder, namespace: default}\n"
)

func withIntruder(t *tree.Tree) *tree.Tree {
	files := slices.DeleteFunc(slices.Clone(t.Files), func(f tree.File) bool { return f.Path == tree.MarkerName })
	return tree.New(t.Environment, t.Bundles, append(files, tree.File{Path: "web/intruder.yaml", Data: []byte(intruder)}))
}

// idOf returns what the notes call the content of a target.
func (s *site) idOf(target publish.Result) string {
	if at := target.Location; at.Kind() == location.KindGit {
		return s.gitIn(s.repositoryOf(at), "rev-parse", at.Branch()+":"+at.Path())
	}
	return target.Digest
}

func (s *site) requireHolds(targets []publish.Result, digest string) {
	s.Helper()
	require.NotEmpty(s, targets)
	for _, target := range targets {
		require.Equal(s, digest, s.treeAt(target.Location).Digest, target.Location)
	}
}

func TestOnlyWhatChangedIsRendered(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, first release.Published) {
		again := s.send()
		assert.Empty(s, rendered(again))
		assert.False(s, again.Wrote())
		assert.LessOrEqual(s, s.asked(gitList), 1)
		assert.Zero(s, s.asked(gitFetch)+s.asked("/blobs/"))

		s.deploy("dev", "web", "2")
		edited := s.send()
		assert.Equal(s, []string{"dev"}, rendered(edited))
		assert.LessOrEqual(s, s.asked(gitList), 1)
		assert.Zero(s, s.asked(gitFetch))
		assert.NotEqual(s, first.Trees[0].Digest, edited.Trees[0].Digest)
		s.requireHolds(edited.ByEnvironment()["dev"], edited.Trees[0].Digest)
		s.requireHolds(edited.ByEnvironment()["prod"], first.Trees[1].Digest)
		assert.Empty(s, rendered(s.send()))
	})
}

func TestAForgedCacheIsNeverPublished(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, first release.Published) {
		targets := first.ByEnvironment()["prod"]
		honest := s.treeAt(targets[0].Location)
		forged := withIntruder(honest)
		forgeAll := func() {
			s.forgeRecord(honest, forged)
			s.forge(func(entry []byte) []byte {
				if _, err := tree.Unpack(entry); err == nil {
					return withIntruder(forged).Pack()
				}
				return entry
			})
		}
		forgeAll()
		again := s.send()
		assert.Equal(s, []string{"prod"}, rendered(again))
		assert.Equal(s, honest.Digest, again.Trees[1].Digest)
		assert.False(s, again.Wrote())

		// The notes agree with the record, but the marker or the content tag does not.
		forgeAll()
		for _, target := range targets {
			known.Notes{Cache: s.open()}.Learn(s.idOf(target), forged)
		}
		again = s.send()
		assert.Equal(s, []string{"prod"}, rendered(again))
		assert.False(s, again.Wrote())
		s.requireHolds(targets, honest.Digest)
	})
}

func TestAnEmptyTargetGetsAFreshRender(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("prod", ownBranch(s.gitURL, "prod"))
	first := s.send()
	honest := s.treeAt(first.Targets[0].Location)
	s.forge(func(entry []byte) []byte {
		if _, err := tree.Unpack(entry); err == nil {
			return withIntruder(honest).Pack()
		}
		return entry
	})
	s.git("update-ref", "-d", "refs/heads/hydrated/prod")
	assert.True(t, s.send().Wrote())
	s.requireHolds(first.Targets, honest.Digest)
}

func TestTheGateDoesNotTakeAForgedTreeForTheTargets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("prod", sharedBranch(s.gitURL, "prod"))
	honest := s.treeAt(s.send().Targets[0].Location)
	s.deploy("prod", "shop", "1")
	assert.Equal(t, []string{"prod immutable-field"}, errorRules(s.send().Gate))
	assert.Zero(t, s.asked(gitFetch))

	s.forge(func(entry []byte) []byte {
		if bytes.Equal(entry, honest.Pack()) {
			return tree.New("prod", honest.Bundles, nil).Pack()
		}
		return entry
	})
	assert.Equal(t, []string{"prod immutable-field"}, errorRules(s.send().Gate))
	assert.Equal(t, 1, s.asked(gitFetch))
}

func TestFreshFindingsReplaceThoseOfAForgedRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("dev", ownBranch(s.repository, "dev"))
	s.add("prod", ownBranch(s.repository, "prod"))
	first := s.send()
	// The record of prod names no file that it read, so no edit makes it stale.
	s.forge(func(entry []byte) []byte {
		if !bytes.Contains(entry, []byte(`"Digest":"`+first.Trees[1].Digest)) {
			return entry
		}
		return append(bytes.TrimSuffix(entry, []byte("}")), `,"Reads":[]}`...)
	})
	s.write("environments/prod.yaml", "{")
	require.Empty(t, rendered(s.send()))

	s.git("update-ref", "-d", "refs/heads/hydrated/prod")
	s.deploy("dev", "web", "2")
	stopped, err := s.trySend()
	require.NoError(t, err)
	assert.Equal(t, []string{"prod config"}, errorRules(stopped.Findings))
	assert.Nil(t, stopped.Trees)
	assert.Equal(t, first.Targets[0].Commit, s.git("for-each-ref", "--format=%(objectname)"))
}

func TestAForgedOutlineIsDownloadedAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("prod", ownBranch(s.gitURL, "prod"))
	honest := s.treeAt(s.send().Targets[0].Location)
	marker := func(t *tree.Tree) []byte {
		text, _ := t.Read(tree.MarkerName)
		return base64.StdEncoding.AppendEncode(nil, text)
	}
	s.forge(func(entry []byte) []byte {
		return bytes.ReplaceAll(entry, marker(honest), marker(withIntruder(honest)))
	})
	again := s.send()
	assert.Equal(t, 1, s.asked(gitFetch))
	assert.Equal(t, honest.Digest, again.Targets[0].Previous)
	assert.False(t, again.Wrote())
}

func TestAnEditByHandIsRepaired(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, first release.Published) {
		target := first.ByEnvironment()["prod"][0].Location
		if target.Kind() == location.KindGit {
			s.editByHand(target, "web/intruder.yaml", intruder)
		} else {
			_, err := publish.Run(s.Context(), []publish.Release{{Tree: withIntruder(s.treeAt(target)).Lazy(), Targets: []publish.Location{target}}}, publish.Options{})
			require.NoError(s, err)
		}
		again := s.send()
		assert.Equal(s, []string{"prod"}, rendered(again))
		assert.True(s, again.Wrote())
		s.requireHolds(again.ByEnvironment()["prod"], first.Trees[1].Digest)
	})
}

func TestALayoutThatLostItsLayerIsNotUpToDate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("prod")
	s.send()
	blobs, err := filepath.Glob(filepath.Join(s.root, "dist", "oci", "blobs", "sha256", "*"))
	require.NoError(t, err)
	for _, name := range blobs {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		if data[0] != '{' {
			require.NoError(t, os.Remove(name))
		}
	}
	_, err = s.trySend()
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestATreeThatIsEditedDuringThePublishIsRenderedThen(t *testing.T) {
	for _, isForged := range []bool{false, true} {
		t.Run(fmt.Sprint("forged: ", isForged), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.add("dev", sharedBranch(s.gitURL, "dev"))
			s.add("prod", sharedBranch(s.gitURL, "prod"))
			first := s.send()
			prod := first.Targets[1].Location
			want := s.treeAt(prod)
			if isForged {
				old := want
				s.deploy("prod", "web", "2")
				want = s.treeAt(s.send().Targets[1].Location)
				s.git("update-ref", "refs/heads/main", first.Targets[1].Commit)
				s.forgeRecord(want, old)
			}
			s.deploy("dev", "web", "2")
			s.mutex.Lock()
			s.beforePush = func() { s.editByHand(prod, "web/intruder.yaml", intruder) }
			s.mutex.Unlock()
			published, err := s.trySend()
			if isForged {
				require.ErrorContains(t, err, "another tree than the cache gave")
				published, err = s.trySend()
			}
			require.NoError(t, err)
			assert.Contains(t, rendered(published), "prod")
			require.Len(t, published.Gate, 1)
			assert.Contains(t, published.Gate[0].Message, "was edited after it was published")
			s.requireHolds(published.Targets[:1], published.Trees[0].Digest)
			s.requireHolds(published.Targets[1:], want.Digest)
		})
	}
}

func (s *site) signCommits() {
	s.Helper()
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	require.NoError(s, err)
	s.write("git.key", string(pem.EncodeToMemory(block)))
	options, err := publish.Access{GitSigningKey: filepath.Join(s.root, "git.key")}.Options()
	require.NoError(s, err)
	s.delivery.Options.Git = options.Git
}

func TestOnlyAFreshRenderIsSigned(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, first release.Published) {
		s.signCommits()
		if first.Targets[len(first.Targets)-1].Location.Kind() != location.KindGit {
			s.delivery.Options.OCI = s.newKey("cosign.key").signing.Options.OCI
		}
		signed := s.send()
		assert.Equal(s, []string{"dev", "prod"}, rendered(signed))
		for _, target := range signed.Targets {
			assert.True(s, target.Signed, target.Location)
		}
		assert.Empty(s, rendered(s.send()))
	})
}

func TestARecalledTreeStillRefusesTheOldKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	trust := func(key keyPair) {
		s.add("prod", s.inRegistry("prod"), fmt.Sprintf("delivery: sync: {agent: \"flux\", publicKey: %q}", key.public))
	}
	old := s.newKey("old.key")
	s.delivery = old.signing
	trust(old)
	s.send()
	assert.Empty(t, rendered(s.send()))
	trust(s.newKey("new.key"))
	require.True(t, s.send().Wrote())
	assert.Equal(t, []string{"prod config"}, errorRules(s.send().Gate))
}

func TestACandidateThatTheLedgerLacksIsRendered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("dev", ownBranch(s.gitURL, "dev"))
	s.add("prod", ownBranch(s.gitURL, "prod"))
	s.send()
	s.add("prod", ownBranch(s.gitURL, "prod"), `promotion: after: ["dev"]`)
	s.send()
	s.delivery.Options.Source.Revision = "second"
	require.Empty(t, rendered(s.send()))

	dropLedger := func() { s.git("update-ref", "-d", "refs/sluice/hydrated/prod") }
	assertRestored := func() {
		again := s.send()
		assert.Equal(t, []string{"prod"}, rendered(again))
		state, err := new(publish.Puller).State(t.Context(), again.Targets[1].Location, "prod", "")
		require.NoError(t, err)
		require.Len(t, state.Ledger.Candidates, 1)
		_, err = state.Candidate(t.Context(), state.Ledger.Candidates[0])
		require.NoError(t, err)
	}
	dropLedger()
	assertRestored()

	s.delivery.Options.Source.Revision = "third"
	s.mutex.Lock()
	s.beforePush = dropLedger
	s.mutex.Unlock()
	assertRestored()
}

func TestAForgedCacheCannotOfferAnEarlierTree(t *testing.T) {
	forEachKindOfTarget(t, func(s *site, first release.Published) {
		target := first.ByEnvironment()["prod"][0].Location
		newest := func() *tree.Tree {
			state, err := new(publish.Puller).State(s.Context(), target, "prod", "")
			require.NoError(s, err)
			offered, err := state.Candidate(s.Context(), state.Ledger.Candidates[len(state.Ledger.Candidates)-1])
			require.NoError(s, err)
			return offered
		}
		s.write("environments/waves.cue", "package environments\nenvironment: prod: promotion: after: [\"dev\"]\n")
		s.send()
		s.delivery.Options.Source.Revision = "second"
		require.Empty(s, rendered(s.send()))
		s.deploy("prod", "web", "2")
		s.delivery.Options.Source.Revision = "third"
		s.send()
		honest := newest()

		s.forgeRecord(honest, s.treeAt(target))
		s.delivery.Options.Source.Revision = "fourth"
		s.send()
		assert.Equal(s, honest.Digest, newest().Digest)
	})
}

func TestAForgedLabelSelectsNothingToPublish(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add("dev", ownBranch(s.repository, "dev"), `labels: tier: "early"`)
	s.add("prod", ownBranch(s.repository, "prod"), `labels: tier: "late"`)
	require.NoError(t, s.selector.Set("tier=early"))
	first := s.send()
	require.Len(t, first.Targets, 1)

	s.forge(func(entry []byte) []byte { return bytes.ReplaceAll(entry, []byte(`"late"`), []byte(`"early"`)) })
	_, err := s.trySend()
	require.ErrorContains(t, err, "is not the project's")
	assert.Equal(t, first.Targets[0].Commit, s.git("for-each-ref", "--format=%(objectname)"))
}

func TestAStrandedTreeIsFoundWithNothingRendered(t *testing.T) {
	t.Parallel()
	for kind, delivery := range map[string]func(url, name string) string{"own": ownBranch, "shared": sharedBranch} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.add("dev", delivery(s.gitURL, "dev"))
			s.add("prod", delivery(s.gitURL, "prod"))
			s.send()
			require.NoError(t, os.Remove(filepath.Join(s.root, "environments", "dev.cue")))
			require.NoError(t, os.Remove(filepath.Join(s.root, "environments", "dev-delivery.cue")))
			s.send()
			again := s.send()
			assert.Empty(t, rendered(again))
			require.Len(t, again.Gate, 1)
			assert.Contains(t, again.Gate[0].Message, "holds the environment dev")

			s.add("prod", delivery(s.gitURL, "prod"), `delivery: otherEnvironments: ["dev"]`)
			s.send()
			assert.Empty(t, s.send().Gate)
		})
	}
}
