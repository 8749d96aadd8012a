package publish

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/store/location"
)

// errLeftAlone stops a write to a target that a rollback holds, or that a later release has reached. It is no failure.
var errLeftAlone = errors.New("the target is left alone")

// A Step is the part that a tree plays in a rollout. The zero Step is a plain publish, which starts no ledger.
type Step struct {
	// Via defaults to [ledger.Publish].
	Via ledger.Via
	// Release is where a promoted or rolled back tree came from, and Replaces is what the target held when that tree was chosen.
	Release, Replaces ledger.Release
	// Named says that the user chose the release, however old it is.
	Named bool
	// Candidate keeps the tree beside its targets, and moves none of them.
	Candidate bool
	// Awaited says that later waves need to know when each release arrives.
	Awaited bool
	// ProposeIn names a branch that gets the tree in place of the target ProposeFor.
	ProposeIn  string
	ProposeFor Location
}

// releaseID is the source's commit, so that shards and jobs on other machines agree. Where no revision describes
// what was rendered, it covers the run's trees, so that only the trees of one such run make a release.
func releaseID(source Source, releases []Release) string {
	id := cmp.Or(git.CommitOf(source.Revision), source.Revision)
	if id != "" && !source.Dirty {
		return id
	}
	sum := sha256.New()
	for _, release := range releases {
		_, _ = fmt.Fprintln(sum, release.Tree.Environment, release.Tree.Digest) // A hash cannot fail.
	}
	return fmt.Sprintf("%s+%.8x", id, sum.Sum(nil))
}

// now is the time as a ledger keeps it.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// identify completes the step with the release that the tree belongs to.
func (d *delivery) identify(source Source, id string) {
	d.source = source
	switch d.step.Via {
	case ledger.Promote:
		d.source = Source{URL: d.step.Release.Source, Revision: d.step.Release.Revision, Dirty: d.step.Release.Dirty, author: source.author}.public()
	case ledger.Rollback:
		d.source = Source{author: source.author}
	case ledger.Restore:
		d.step.Release = ledger.Release{Source: source.URL, Revision: source.Revision}
	default:
		d.step.Via = ledger.Publish
		d.step.Release = ledger.Release{ID: id, Source: source.URL, Revision: source.Revision, Dirty: source.Dirty}
	}
	d.step.Release.Digest = d.tree.Digest
}

func (d *delivery) provenance() git.Provenance {
	from := git.Provenance{URL: d.source.URL, Revision: d.source.Revision, Dirty: d.source.Dirty, Author: d.source.author}
	from.Promoted = d.step.Via == ledger.Promote
	if d.step.Via == ledger.Rollback {
		from.Rollback = git.Rollback{From: d.step.Replaces.Digest, FromRevision: d.step.Replaces.Revision, To: d.tree.Digest, ToRevision: d.step.Release.Revision}
	}
	return from
}

// proposes reports whether the tree goes to another branch than the target's.
func (d *delivery) proposes() bool {
	return d.step.ProposeIn != "" && !d.step.Candidate && d.to.Same(d.step.ProposeFor)
}

// moves reports whether the tree is to reach the target, now or by a proposal.
func (d *delivery) moves() bool { return !d.step.Candidate && d.hold == nil && !d.isOvertaken() }

// isOvertaken reports whether a rival promotion has given the target a later candidate since this one was chosen.
func (d *delivery) isOvertaken() bool {
	if d.step.Via != ledger.Promote || d.step.Named || d.ledger == nil || d.previous == d.step.Replaces.Digest || d.previous == d.tree.Digest {
		return false
	}
	later := d.ledger.Candidates[d.ledger.CandidateIndex(d.step.Release.ID)+1:]
	return slices.ContainsFunc(later, func(c ledger.Candidate) bool { return c.Digest == d.previous })
}

// needsLedger reports whether the step is worth nothing without its record.
func (d *delivery) needsLedger() bool {
	return d.step.Candidate || d.step.Awaited || d.proposes() || d.step.Via == ledger.Promote || d.step.Via == ledger.Rollback
}

// see takes in the target's ledger. Going back is allowed under a hold.
func (d *delivery) see(stored *ledger.Ledger, seen ledger.Sighting) {
	d.ledger = stored
	d.seen = seen
	stored.Adopt(d.tree.Environment, d.renamedFrom)
	stored.Observe(seen)
	if !d.step.Via.GoesBack() {
		d.hold = cmp.Or(stored.HoldAt(seen.Digest), d.hold)
	}
}

// shareHolds holds all the targets of an environment if one is held, as after a rollback that was cut short.
func shareHolds(deliveries []*delivery) {
	holds := map[string]*ledger.Hold{}
	for _, d := range deliveries {
		holds[d.tree.Environment] = cmp.Or(holds[d.tree.Environment], d.hold)
	}
	for _, d := range deliveries {
		d.hold = holds[d.tree.Environment]
	}
}

// publishedRevision returns the source revision that this one must not be older than. The ledger knows it better than
// a commit or an artifact, which stays as it is for as long as the tree does.
func (d *delivery) publishedRevision(stored func() (string, error)) (string, error) {
	l := d.ledger
	if holding, _ := l.Holding(d.previous); d.step.Via == ledger.Promote && holding.Revision != "" {
		return holding.Revision, nil
	}
	isCurrent := len(l.Candidates)+len(l.Proposed) > 0 || l.EndsWith(d.previous)
	if d.step.Via == ledger.Publish && isCurrent && l.Newest != "" {
		return l.Newest, nil
	}
	if d.previous == "" {
		return "", nil
	}
	return stored()
}

// edit returns a change to the ledger, which first brings it up to date with what the target held.
func (d *delivery) edit(change func(*ledger.Ledger)) func(*ledger.Ledger) {
	return func(l *ledger.Ledger) {
		l.Adopt(d.tree.Environment, d.renamedFrom)
		l.Observe(d.seen)
		// A branch has a history of its own.
		if d.to.Kind() != location.KindGit && d.moves() && d.previous != "" && d.previous != d.tree.Digest {
			l.Find(ledger.Release{Revision: d.storedRevision, Digest: d.previous})
		}
		change(l)
	}
}

// holdEdit goes before a rollback's tree, so that no publish can slip in after it.
func (d *delivery) holdEdit() func(*ledger.Ledger) {
	to := d.step.Release
	to.Time = now()
	return d.edit(func(l *ledger.Ledger) { l.StartRollback(d.previous, to) })
}

// offerEdit adds the tree as a candidate.
func (d *delivery) offerEdit(candidate ledger.Candidate) func(*ledger.Ledger) {
	candidate.Release = d.step.Release
	candidate.Time = now()
	return d.edit(func(l *ledger.Ledger) { l.Offer(candidate) })
}

// arrivalEdit goes after the tree, so that the ledger never claims what did not happen. It is nil if nothing is to be recorded.
func (d *delivery) arrivalEdit() func(*ledger.Ledger) {
	isRestore := d.step.Via == ledger.Restore && d.previous != ""
	isWorthRecording := d.changed && (d.ledger.IsStored() || isRestore || d.returns)
	if !d.needsLedger() && !isWorthRecording {
		return nil
	}
	arrival := ledger.Arrival{Release: d.step.Release, Via: d.step.Via}
	if earlier, found := d.ledger.Holding(d.tree.Digest); found && isRestore && arrival.Revision == "" {
		arrival.Release = earlier.Release
	}
	arrival.Time = now()
	return d.edit(func(l *ledger.Ledger) {
		if arrival.Via == ledger.Rollback {
			l.StartRollback(d.previous, arrival.Release)
		}
		if d.proposes() && d.differing > 0 {
			arrival.Commit = d.commit
			l.Propose(arrival)
			return
		}
		l.Arrive(arrival)
	})
}

// recorded takes the outcome of the last write to the ledger.
func (d *delivery) recorded(err error) {
	switch {
	case err == nil:
	case d.step.Candidate:
		d.err = err
	case d.needsLedger():
		d.err = fmt.Errorf("the tree was sent, but not recorded; run this again: %w", err)
	default:
		d.warning = fmt.Sprintf("The tree was sent, but not recorded: %v.", err)
	}
}

// undoesRestore returns a warning if the tree replaces one that `publish --from` put there, and otherwise "".
func (d *delivery) undoesRestore() string {
	if d.ledger == nil || d.err != nil || !d.moves() || d.step.Via.GoesBack() || d.previous == d.tree.Digest {
		return ""
	}
	holding, _ := d.ledger.Holding(d.previous)
	if holding.Via != ledger.Restore {
		return ""
	}
	return fmt.Sprintf("This release undoes the `publish --from` of %s. To go back and stay there, use `sluice rollback`.", holding.Time.Format(time.RFC3339))
}

// HoldReason says why an environment is left alone, and how to end that.
func HoldReason(environment string, hold *ledger.Hold) string {
	since := hold.Since.Format(time.RFC3339)
	if !hold.Done {
		return fmt.Sprintf("the rollback at %s has not reached the target, or was overwritten: merge any proposal, or run `sluice rollback %s` again", since, environment)
	}
	return fmt.Sprintf("rolled back at %s; `sluice resume %s` lifts the hold", since, environment)
}
