package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Every lost race is another publisher's win, so this many publishers can start at once and all finish.
const maxAttempts = 40

// Options say how commits are made. Credentials come from the environment, so that every command that reads a branch has them.
type Options struct {
	// Signer is nil for unsigned commits.
	Signer *Signer
}

// Provenance is what a commit says about its origin. URL and Revision are single lines.
type Provenance struct {
	URL, Revision string
	// Dirty says that the project had changes that Revision does not hold.
	Dirty bool
	// Author is the user in the source checkout's git config.
	Author Identity
	// Promoted says that the trees were candidates.
	Promoted bool
	// Rollback is set if the commit puts an earlier tree back.
	Rollback Rollback
}

// A Rollback names two trees by their digests, and by their source revisions where those are known.
type Rollback struct{ From, FromRevision, To, ToRevision string }

// An Outcome is the state of the branch after a publish.
type Outcome struct {
	Commit string
	// Changed has one element for each update.
	Changed []bool
	// Resigned says that the commit changes no file, and only gives the branch a head that the key has signed.
	Resigned bool
}

// Publish applies the updates, whose paths must not be nested, in one commit on top of base.
// With a signer, it commits even if no file changes, unless that key has signed the head: Flux verifies only the head.
// If the branch has moved, it starts again from the new head, checks included. It never forces a push.
func Publish(ctx context.Context, base *Snapshot, updates []Update, from Provenance, options Options) (Outcome, error) {
	return advance(ctx, base, func(base *Snapshot) (*draft, plumbing.Hash, error) {
		d, err := newDraft(base, updates)
		if err != nil || d.root == base.root && !base.lacksSignatureOf(options.Signer) {
			return d, base.head(), err
		}
		commit, err := d.commit(from, options.Signer)
		if err == nil {
			base.keepOutline(commit, d.objects) // If the push fails, the next run finds another head and downloads it.
		}
		return d, commit, err
	})
}

// advance pushes the commit that next drafts for a head, and asks again if the head has moved. The head itself means no change.
func advance(ctx context.Context, base *Snapshot, next func(base *Snapshot) (*draft, plumbing.Hash, error)) (Outcome, error) {
	faults := 0
	// unanswered is the last draft that may have arrived although its push failed.
	var unanswered *draft
	for attempt := 1; ; attempt++ {
		d, commit, err := next(base)
		if err != nil {
			return Outcome{}, err
		}
		if commit == base.head() {
			return cmp.Or(unanswered, d).outcome(base.head()), nil
		}
		failure := base.push(ctx, d.objects, commit)
		if failure == nil {
			return d.outcome(commit), nil
		}
		shown := base.server.shown(failure)
		rejected, isRejected := errors.AsType[*rejection](failure)
		_, isFinal := errors.AsType[final](failure)
		if isFinal && ctx.Err() == nil || isRejected && strings.Contains(rejected.status, "hook declined") {
			return Outcome{}, fmt.Errorf("the push failed, and the branch is as it was: %w", shown)
		}
		pause := racePause(attempt)
		if !isRejected && !errors.Is(failure, errMoved) && !errors.Is(failure, errLockHeld) {
			unanswered = d
			pause = faultPause(faults+1, failure)
		}
		sleep(ctx, pause)

		// Servers word a lost race in many ways, and an answer can be lost, so the branch itself says what happened.
		now, err := fetch(ctx, base.server)
		if err != nil && unanswered == nil {
			return Outcome{}, fmt.Errorf("the push failed and changed nothing (%w), and then: %w", shown, err)
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("the push failed, and the branch could not be read to see whether it holds the old tree or the new; publish again: %w", shown)
		}
		switch now.head() {
		case commit:
			return d.outcome(commit), nil
		case base.head():
			faults++
		default:
			faults = 0
		}
		switch {
		case faults > 0 && errors.Is(failure, errTimeout):
			return Outcome{}, fmt.Errorf("the branch is as it was, but the server may yet take the push; publish again: %w", shown)
		case faults > 0 && !passing(failure) || faults == maxFaults:
			return Outcome{}, fmt.Errorf("the push failed, and the branch is as it was: %w", shown)
		case attempt == maxAttempts:
			return Outcome{}, fmt.Errorf("others moved the branch during each of %d attempts; publish again: %w", maxAttempts, shown)
		}
		base = now
	}
}

func (d *draft) commit(from Provenance, sign *Signer) (plumbing.Hash, error) {
	if d.root == d.base.root {
		return d.commitOn(d.base.head(), resignMessage, from.Author, sign)
	}
	return d.commitOn(d.base.head(), message(d.changes, from), from.Author, sign)
}

func (d *draft) commitOn(parent plumbing.Hash, message string, user Identity, sign *Signer) (plumbing.Hash, error) {
	author, committer := signatures(user, time.Now())
	commit := &object.Commit{Author: author, Committer: committer, TreeHash: d.root, Message: message}
	if !parent.IsZero() {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	if sign != nil {
		if err := sign.apply(commit); err != nil {
			return plumbing.ZeroHash, fmt.Errorf("signing the commit: %w", err)
		}
	}
	return d.add(commit)
}

func (d *draft) outcome(commit plumbing.Hash) Outcome {
	outcome := Outcome{Commit: commit.String(), Resigned: d.root == d.base.root && commit != d.base.head()}
	for _, c := range d.changes {
		outcome.Changed = append(outcome.Changed, !c.empty())
	}
	return outcome
}
