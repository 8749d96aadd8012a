package ledger

import (
	"cmp"
	"slices"
	"time"
)

// A Sighting is what a target was seen to hold.
type Sighting struct {
	// Digest is empty for a target that has no tree.
	Digest string
	// Time is from before the target was read, so that what arrives meanwhile is not taken for undone.
	Time time.Time
	// Merged is when the tree got there, if it was proposed.
	Merged time.Time
}

// Proposes reports whether a tree was proposed, and is not yet known to have arrived.
func (l *Ledger) Proposes(digest string) bool {
	return slices.ContainsFunc(l.Proposed, func(a Arrival) bool { return a.Digest == digest })
}

// Knows reports whether a tree has arrived or is a candidate.
func (l *Ledger) Knows(digest string) bool {
	_, hasArrived := l.Holding(digest)
	return hasArrived || slices.ContainsFunc(l.Candidates, func(c Candidate) bool { return c.Digest == digest })
}

// LastOffered returns the digest of the newest candidate, or "".
func (l *Ledger) LastOffered() string {
	if len(l.Candidates) == 0 {
		return ""
	}
	return l.Candidates[len(l.Candidates)-1].Digest
}

// Observe records what others have done to the target: merged a proposal, or reverted it to an earlier tree.
func (l *Ledger) Observe(seen Sighting) {
	proposed := l.Proposed
	for i, a := range proposed {
		if a.Digest == seen.Digest && !seen.Merged.IsZero() {
			a.Time = seen.Merged
			l.arrive(a)
			l.Proposed = proposed[i+1:]
		}
	}
	if _, known := l.Holding(seen.Digest); !known {
		return
	}
	for i := len(l.Arrivals) - 1; l.Arrivals[i].Digest != seen.Digest; i-- {
		if l.Arrivals[i].Time.Before(seen.Time) {
			l.Arrivals[i].RolledBack = true
		}
	}
}

// Arrive records that a release is at the target now, and that no proposal is open.
func (l *Ledger) Arrive(a Arrival) {
	if l.isOvertaken(a) {
		return
	}
	l.notePublished(a)
	l.Proposed = nil
	l.arrive(a)
}

// isOvertaken is for a publisher whose tree a rollback has replaced already.
func (l *Ledger) isOvertaken(a Arrival) bool { return l.Hold != nil && !a.Via.GoesBack() }

func (l *Ledger) arrive(a Arrival) {
	if a.Via == Rollback && l.Hold != nil && l.Hold.To.Digest == a.Digest {
		l.Hold.Done = true
	}
	if l.hasArrived(a) {
		return
	}
	if a.Via.GoesBack() && !l.EndsWith(a.Digest) {
		for i := range l.Arrivals {
			l.Arrivals[i].RolledBack = true
		}
	}
	l.RolledBackFrom = slices.DeleteFunc(l.RolledBackFrom, func(digest string) bool { return digest == a.Digest })
	l.Arrivals = append(l.Arrivals, a)
	l.trimArrivals()
	l.trimCandidates()
}

// hasArrived looks among the releases that share the tree which the target has now.
func (l *Ledger) hasArrived(a Arrival) bool {
	for _, earlier := range slices.Backward(l.Arrivals) {
		if earlier.Digest != a.Digest || earlier.RolledBack {
			return false
		}
		if earlier.ID == a.ID {
			return true
		}
	}
	return false
}

// Propose records a release that will have arrived once its tree is merged.
func (l *Ledger) Propose(a Arrival) {
	if l.isOvertaken(a) {
		return
	}
	l.notePublished(a)
	same := func(other Arrival) bool { return other.ID == a.ID && other.Digest == a.Digest && other.Via == a.Via }
	if i := slices.IndexFunc(l.Proposed, same); i >= 0 {
		a.Time = l.Proposed[i].Time
	}
	l.Proposed = last(append(slices.DeleteFunc(l.Proposed, same), a), keptProposals)
}

func (l *Ledger) notePublished(a Arrival) {
	if a.Via == Publish && a.Revision != "" {
		l.Newest = a.Revision
	}
}

// Offer adds a candidate. One of the same release keeps its place, so that running an old job again puts nothing ahead.
func (l *Ledger) Offer(c Candidate) {
	i := l.CandidateIndex(c.ID)
	if i < 0 {
		l.notePublished(Arrival{Release: c.Release, Via: Publish})
		l.Candidates = append(l.Candidates, c)
		l.trimCandidates()
		return
	}
	if earlier := l.Candidates[i]; earlier.Digest == c.Digest {
		c.Release = earlier.Release
		c.Signed = c.Signed || earlier.Signed && earlier.Artifact == c.Artifact
		c.Signature = cmp.Or(c.Signature, earlier.Signature)
	}
	l.Candidates[i] = c
}

// StartRollback holds the target, which has the tree with the digest from.
func (l *Ledger) StartRollback(from string, to Release) {
	if l.Hold == nil || l.Hold.To.Digest != to.Digest {
		l.Hold = &Hold{Since: to.Time, To: to}
	}
	if from != "" && from != to.Digest && !slices.Contains(l.RolledBackFrom, from) {
		l.RolledBackFrom = last(append(l.RolledBackFrom, from), keptRollbacks)
	}
}

// Find records a tree that reached the target without the ledger, so that a rollback can return to it.
func (l *Ledger) Find(r Release) {
	if _, known := l.Holding(r.Digest); !known {
		l.Newest = cmp.Or(l.Newest, r.Revision)
		l.arrive(Arrival{Release: r})
	}
}
