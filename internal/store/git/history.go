package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/tree"
)

// depthFactor is how many times deeper each fetch of history goes than the last.
const depthFactor = 8

// ErrNoCommit says that a commit is not in the branch's history.
var ErrNoCommit = errors.New("the branch has no commit")

// A history is as much of a branch's past as has been needed.
type history struct {
	// mutex is held for a whole search, as a pack cannot be read from two places at once.
	mutex sync.Mutex
	// fetched is nil while the snapshot's own objects have been enough.
	fetched *Snapshot
	depth   int
	// exhausted says that the last fetch brought all that the server has.
	exhausted bool
	// steps holds the newest commits along the first parents, which each environment of a shared branch looks through.
	steps     []*step
	revisions revisionLog
}

// keptSteps bounds the steps that stay in memory.
const keptSteps = 512

// A step is one commit of a branch, with what its message says.
type step struct {
	commit       *object.Commit
	content      *Snapshot
	environments []string
	revision     string
}

// packed is a connection whose objects stay in the pack that they came in. Expanded, a few megabytes of deltas can be gigabytes.
type packed struct {
	connection
	store storer.EncodedObjectStorer
}

func (p packed) objects() storer.EncodedObjectStorer { return p.store }

// past returns the snapshot that has the most history.
func (s *Snapshot) past() *Snapshot { return cmp.Or(s.history.fetched, s) }

// deepen fetches more history. It starts afresh, as some servers cannot add to a shallow clone.
func (s *Snapshot) deepen(ctx context.Context) error {
	if _, isRemote := s.connection.(*remote); !isRemote || s.history.exhausted {
		return errors.New("the repository lacks a part of the branch's history")
	}
	r := &remote{server: s.server, branch: s.server.reference(), depth: depthFactor * max(1, s.history.depth)}
	var store *filesystem.Storage
	var tip plumbing.Hash
	err := r.retry(ctx, func(ctx context.Context, session transport.UploadPackSession) error {
		store = filesystem.NewStorage(memfs.New(), cache.NewObjectLRU(cachedBytes))
		advertised, err := session.AdvertisedReferencesContext(ctx)
		if err != nil {
			return err
		}
		tip = advertised.References[r.branch.String()]
		if tip.IsZero() {
			return final{errors.New("the branch has been deleted")}
		}
		return r.receiveInto(ctx, store, session, advertised, []plumbing.Hash{tip}, true)
	})
	if err != nil {
		return s.server.shown(err)
	}
	s.history.fetched = &Snapshot{connection: packed{s.connection, store}, server: s.server}
	s.history.depth = r.depth
	commits, _, err := reachable(store, tip)
	s.history.exhausted = len(commits) < r.depth
	return err
}

// reachable lists the commits that a store has of head's history, and reports whether that is all of it.
func reachable(store storer.EncodedObjectStorer, head plumbing.Hash) (commits []plumbing.Hash, whole bool, err error) {
	whole = true
	seen := map[plumbing.Hash]bool{head: true}
	for queue := []plumbing.Hash{head}; len(queue) > 0; queue = queue[1:] {
		commit, err := object.GetCommit(store, queue[0])
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			whole = false
			continue
		}
		if err != nil {
			return nil, false, err
		}
		commits = append(commits, commit.Hash)
		for _, parent := range commit.ParentHashes {
			if !seen[parent] {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return commits, whole, nil
}

// commitsWith returns the commits whose ids start with prefix. It fetches no more history once it has found one.
func (s *Snapshot) commitsWith(ctx context.Context, prefix string) ([]plumbing.Hash, error) {
	for {
		commits, whole, err := reachable(s.past().objects(), s.head())
		commits = slices.DeleteFunc(commits, func(id plumbing.Hash) bool { return !strings.HasPrefix(id.String(), prefix) })
		if err == nil && (whole || len(commits) > 0) {
			return commits, nil
		}
		if err == nil {
			err = s.deepen(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the branch's history: %w", err)
		}
	}
}

// FilesAt is [Snapshot.Files] at the commit of the branch's history whose id starts with prefix.
func (s *Snapshot) FilesAt(ctx context.Context, prefix, dir string) ([]tree.File, error) {
	if s.head().IsZero() {
		return s.Files(dir)
	}
	s.history.mutex.Lock()
	defer s.history.mutex.Unlock()
	matches, err := s.commitsWith(ctx, prefix)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0:
		return nil, fmt.Errorf("%w %s", ErrNoCommit, prefix)
	case len(matches) > 1:
		return nil, fmt.Errorf("%d commits of the branch start with %s: write the whole id", len(matches), prefix)
	}
	commit, err := object.GetCommit(s.past().objects(), matches[0])
	if err != nil {
		return nil, err
	}
	return s.at(commit).Files(dir)
}

func (s *Snapshot) at(commit *object.Commit) *Snapshot {
	return &Snapshot{connection: s.past().connection, server: s.server, root: commit.TreeHash}
}

// A Landing is the commit that brought a tree to a branch. For a tree that was merged, it is the merge.
type Landing struct {
	Commit string
	Time   time.Time
	// Digest is the tree's, and Revision is its source's, if the commit says.
	Digest, Revision string

	commit *object.Commit
}

// LastLanding finds the newest tree in a folder that wanted accepts, along the first parents of at most limit commits.
// It returns [guard.ErrNotFound] if there is none.
func (s *Snapshot) LastLanding(ctx context.Context, dir string, limit int, wanted func(tree.Marker) bool) (Landing, error) {
	s.history.mutex.Lock()
	defer s.history.mutex.Unlock()
	var found Landing
	next := s.head()
	for depth := 0; !next.IsZero(); depth++ {
		if depth == limit {
			return Landing{}, guard.ErrNotFound
		}
		step, err := s.step(ctx, depth, next)
		if err != nil {
			return Landing{}, fmt.Errorf("reading the branch's history: %w", err)
		}
		commit := step.commit
		marker := step.content.markerIn(dir)
		if found.commit != nil && marker.Digest != found.Digest {
			break
		}
		if found.commit != nil || marker.Digest != "" && wanted(marker) {
			found = Landing{Commit: next.String(), Time: commit.Committer.When.UTC(), Digest: marker.Digest, commit: commit}
			// Sluice's own commit says what it changed, which spares a fetch of its parent.
			if _, isNamed := slices.BinarySearch(step.environments, marker.Environment); isNamed {
				found.Revision = step.revision
				break
			}
		}
		next = plumbing.ZeroHash
		if len(commit.ParentHashes) > 0 {
			next = commit.ParentHashes[0]
		}
	}
	if found.commit == nil {
		return Landing{}, guard.ErrNotFound
	}
	return found, nil
}

// step returns the commit with an id, which is depth first parents below the head.
func (s *Snapshot) step(ctx context.Context, depth int, id plumbing.Hash) (*step, error) {
	if depth < len(s.history.steps) {
		return s.history.steps[depth], nil
	}
	commit, err := s.commit(ctx, id)
	if err != nil {
		return nil, err
	}
	read := &step{commit: commit, content: s.at(commit)}
	read.environments, read.revision = parseMessage(commit.Message)
	slices.Sort(read.environments)
	if depth < keptSteps {
		s.history.steps = append(s.history.steps, read)
	}
	return read, nil
}

func (s *Snapshot) commit(ctx context.Context, id plumbing.Hash) (*object.Commit, error) {
	for {
		commit, err := object.GetCommit(s.past().objects(), id)
		if !errors.Is(err, plumbing.ErrObjectNotFound) {
			return commit, err
		}
		if err := s.deepen(ctx); err != nil {
			return nil, err
		}
	}
}

// IsSignedBy reports whether a key signed the commit.
func (l Landing) IsSignedBy(signer *Signer) bool { return signer.signed(l.commit) }
