package git

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// revisionDepth bounds the history that is fetched to find an environment's last commit.
const revisionDepth = 512

// A revisionLog is how far a branch's commits have been read, newest first.
type revisionLog struct {
	next plumbing.Hash
	// stuck is why no more history can be had, so that a fleet does not ask again for each environment.
	stuck error
	// recorded holds the source revision in each environment's newest commit that states one.
	recorded map[string]string
}

// SourceRevision returns the source revision that was last recorded for the environment, or "".
// On a shared branch that may take more history than the snapshot has.
func (s *Snapshot) SourceRevision(ctx context.Context, environment string) (string, error) {
	s.history.mutex.Lock()
	defer s.history.mutex.Unlock()
	log := &s.history.revisions
	if log.recorded == nil {
		*log = revisionLog{next: s.head(), recorded: map[string]string{}}
	}
	for {
		if revision, found := log.recorded[environment]; found || log.next.IsZero() {
			return revision, nil
		}
		commit, err := object.GetCommit(s.past().objects(), log.next)
		switch {
		case err == nil:
			log.read(commit)
		case !errors.Is(err, plumbing.ErrObjectNotFound):
			return "", err
		case log.stuck != nil:
			return "", log.stuck
		case s.history.depth >= revisionDepth:
			log.stuck = fmt.Errorf("none of the branch's last %d commits published it", s.history.depth)
		default:
			log.stuck = s.deepen(ctx)
		}
	}
}

func (l *revisionLog) read(commit *object.Commit) {
	environments, revision := parseMessage(commit.Message)
	for _, name := range environments {
		// A rollback records no revision, and must not make an old one pass for new.
		if _, found := l.recorded[name]; !found && revision != "" {
			l.recorded[name] = revision
		}
	}
	l.next = plumbing.ZeroHash
	if len(commit.ParentHashes) > 0 {
		l.next = commit.ParentHashes[0]
	}
}
