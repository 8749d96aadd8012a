package git

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

const (
	// Every lost race is another publisher's win, so this many publishers can start at once and all finish.
	maxAttempts = 40
	// A push that fails while the branch stands still met a passing fault or a rejection.
	maxStalls = 3

	firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
)

// Provenance is what a commit says about its origin. URL and Revision are single lines.
type Provenance struct {
	URL, Revision string
	// Author is the user in the source checkout's git config.
	Author Identity
}

// An Outcome is the state of the branch after a publish.
type Outcome struct {
	Commit string
	// Changed has one element for each update.
	Changed []bool
}

// Publish applies the updates, whose paths must not be nested, in one commit on top of base.
// If the branch has moved, it starts again from the new head, checks included. It never forces a push.
func Publish(ctx context.Context, base *Snapshot, updates []Update, from Provenance) (Outcome, error) {
	stalls := 0
	for attempt := 1; ; attempt++ {
		d, err := newDraft(base, updates)
		if err != nil {
			return Outcome{}, err
		}
		if d.root == base.root {
			return d.outcome(base.head()), nil
		}
		commit, err := d.commit(from)
		if err != nil {
			return Outcome{}, err
		}
		pushErr := base.push(ctx, d.objects, commit)
		if pushErr == nil {
			return d.outcome(commit), nil
		}
		denied := errors.Is(pushErr, transport.ErrAuthenticationRequired) || errors.Is(pushErr, transport.ErrAuthorizationFailed)
		pushErr = base.location.Login().Hide(pushErr)
		if denied {
			return Outcome{}, fmt.Errorf("the push was refused, and the branch is as it was: %w", pushErr)
		}

		// Servers word a lost race in many ways, so the branch itself says what happened.
		pause(ctx, attempt)
		now, err := Fetch(ctx, base.location)
		if err != nil {
			return Outcome{}, fmt.Errorf("the push failed, and the branch could not be read to see whether it arrived: %w", pushErr)
		}
		switch now.head() {
		case commit:
			return d.outcome(commit), nil
		case base.head():
			stalls++
		}
		if stalls == maxStalls {
			return Outcome{}, fmt.Errorf("the push failed, and the branch is as it was: %w", pushErr)
		}
		if attempt == maxAttempts {
			return Outcome{}, fmt.Errorf("others moved the branch during each of %d attempts; publish again: %w", maxAttempts, pushErr)
		}
		base = now
	}
}

func (d *draft) commit(from Provenance) (plumbing.Hash, error) {
	author, committer := signatures(from.Author, time.Now())
	commit := &object.Commit{Author: author, Committer: committer, TreeHash: d.root, Message: message(d.changes, from)}
	if parent := d.base.head(); !parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	return d.add(commit)
}

func (d *draft) outcome(commit plumbing.Hash) Outcome {
	outcome := Outcome{Commit: commit.String()}
	for _, c := range d.changes {
		outcome.Changed = append(outcome.Changed, !c.empty())
	}
	return outcome
}

// pause waits for a random time that grows with the attempt, which spreads racing publishers out.
func pause(ctx context.Context, attempt int) {
	limit := min(firstPause<<min(attempt, 10), longestPause)
	select {
	case <-ctx.Done():
	case <-time.After(limit/4 + rand.N(limit*3/4)):
	}
}
