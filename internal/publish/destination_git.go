package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/tree"
)

// recentCommits bounds the search for the commit that brought a branch's current tree.
const recentCommits = 512

type branchDestination struct {
	deliveries []*delivery
	options    git.Options
	puller     *Puller
	late       *lateRenderer
	// base is the branch as inspect found it, unless unread says why not. Moved says that this run has committed to it since.
	base   *git.Snapshot
	unread error
	moved  bool
}

func (b *branchDestination) recognize(ctx context.Context) {
	if !slices.ContainsFunc(b.deliveries, (*delivery).isRecalled) {
		return
	}
	b.base, b.unread = b.puller.reader.Glance(ctx, b.deliveries[0].to)
	for _, d := range b.deliveries {
		d.err = b.unread
		d.recognized = b.unread == nil && d.isRecalled() && b.holds(ctx, d, b.base)
	}
}

// holds reports whether a recalled tree is at a head, and is beside it if it is a candidate. It must be signed already, if the run signs.
func (b *branchDestination) holds(ctx context.Context, d *delivery, head *git.Snapshot) bool {
	if d.recognizedAt == head {
		return true
	}
	signer := b.options.Signer
	if signer != nil && !d.proposes() && !head.IsSignedBy(signer) || !head.Holds(d.to.Path(), d.tree.Marker, d.recalled) {
		return false
	}
	if d.step.Candidate && !head.Ledgers().HoldsCandidate(ctx, d.to.Path(), d.tree.Marker, d.recalled) {
		return false
	}
	d.recognizedAt = head
	return true
}

// loadFor renders those of the recalled trees that a head does not hold.
func (b *branchDestination) loadFor(ctx context.Context, head *git.Snapshot, deliveries []*delivery) error {
	return b.late.load(ctx, slices.DeleteFunc(slices.Clone(deliveries), func(d *delivery) bool { return !d.isRecalled() || b.holds(ctx, d, head) })...)
}

// fetch reads as much of the branch as its trees need.
func (b *branchDestination) fetch(ctx context.Context) (err error) {
	if b.unread != nil {
		return b.unread
	}
	at := b.deliveries[0].to
	if b.base == nil {
		b.base, err = b.puller.reader.Glance(ctx, at)
	}
	lacksFiles := func(d *delivery) bool { return !d.isRecalled() && !b.base.Complete(d.to.Path()) }
	if err == nil && slices.ContainsFunc(b.deliveries, lacksFiles) {
		b.base, err = b.puller.reader.Fetch(ctx, at)
	}
	if err != nil || b.base.IsOutline() {
		return err
	}
	b.puller.remember(at, b.base)
	return b.loadFor(ctx, b.base, b.deliveries)
}

func (b *branchDestination) inspect(ctx context.Context) {
	b.unread = b.fetch(ctx)
	for _, d := range b.deliveries {
		d.err = b.unread
		d.head = b.base
		if d.err == nil && !d.isRecalled() {
			d.err = b.base.Check(git.Update{Path: d.to.Path(), Tree: d.tree.Load(), RenamedFrom: d.renamedFrom})
		}
		if d.err == nil {
			d.err = readLedger(ctx, d, b.base)
		}
		if d.err == nil {
			d.err = b.checkCandidate(d)
		}
	}
}

func readLedger(ctx context.Context, d *delivery, head *git.Snapshot) error {
	stored, err := head.Ledgers().Read(ctx, d.to.Path())
	if err != nil {
		return err
	}
	seen, err := sight(ctx, head, d.to.Path(), stored, d.puller.begin())
	d.see(stored, seen)
	return err
}

// sight says what a folder holds and, if that was proposed, when it was merged.
func sight(ctx context.Context, head *git.Snapshot, dir string, stored *ledger.Ledger, began time.Time) (ledger.Sighting, error) {
	seen := ledger.Sighting{Time: began}
	if !stored.IsStored() {
		return seen, nil
	}
	seen.Digest = head.DigestIn(dir)
	if !stored.Proposes(seen.Digest) {
		return seen, nil
	}
	seen.Merged = now()
	landing, err := head.LastLanding(ctx, dir, recentCommits, func(tree.Marker) bool { return true })
	if errors.Is(err, guard.ErrNotFound) {
		return seen, nil
	}
	// A fast-forward leaves no trace of its time, so it counts from when it is first seen.
	isFastForward := slices.ContainsFunc(stored.Proposed, func(a ledger.Arrival) bool { return a.Commit == landing.Commit })
	if err == nil && !isFastForward && landing.Time.Before(seen.Merged) {
		seen.Merged = landing.Time
	}
	return seen, err
}

// checkCandidate keeps the run from signing a candidate that somebody else may have written.
func (b *branchDestination) checkCandidate(d *delivery) error {
	if d.step.Via != ledger.Promote || b.options.Signer == nil {
		return nil
	}
	i := d.ledger.CandidateIndex(d.step.Release.ID)
	if i < 0 || !b.options.Signer.Made(d.step.Release.Claim(d.tree.Environment), d.ledger.Candidates[i].Signature) {
		return guard.Refuse("this run's key did not sign the candidate, so Sluice will not sign its commit: publish that revision with the same key")
	}
	return nil
}

func (b *branchDestination) admit(ctx context.Context) {
	for _, d := range b.deliveries {
		if d.err == nil {
			d.err = admitOnBranch(ctx, d, b.base)
		}
	}
}

func admitOnBranch(ctx context.Context, d *delivery, head *git.Snapshot) error {
	var files []tree.File
	var err error
	if !d.isRecalled() {
		files, err = head.FilesLike(d.to.Path(), d.tree.Load())
	}
	if err != nil && !errors.Is(err, guard.ErrNotFound) {
		return incomparable(err)
	}
	var budget guard.Budget
	return d.admit(ctx, contents{
		files:    files,
		beside:   func(name string) ([]tree.File, error) { return head.Beside(d.to.Path(), name, &budget) },
		revision: func() (string, error) { return head.SourceRevision(ctx, head.EnvironmentIn(d.to.Path())) },
	})
}

// stock stores the files of many branches at once, where that is cheaper than with each commit.
func stock(ctx context.Context, deliveries []*delivery) {
	var coming []git.Coming
	for _, d := range deliveries {
		if d.head != nil && d.err == nil && d.differing > 0 && (d.moves() || d.step.Candidate) {
			coming = append(coming, git.Coming{Base: d.head, Tree: d.tree, Changes: d.differing})
		}
	}
	git.Stock(ctx, coming)
}

func (b *branchDestination) write(ctx context.Context) {
	if b.unread != nil {
		return
	}
	defer b.learn()
	b.hold(ctx)
	// A commit names one source, and promoted trees may have several.
	var sources []git.Provenance
	bySource := map[git.Provenance][]*delivery{}
	for _, d := range b.deliveries {
		if from := d.provenance(); d.moves() && !d.proposes() {
			if bySource[from] == nil {
				sources = append(sources, from)
			}
			bySource[from] = append(bySource[from], d)
		}
	}
	for _, from := range sources {
		b.commit(ctx, bySource[from], from)
	}
	b.propose(ctx)
	b.record(ctx)
}

// learn notes for the next run what no commit has noted.
func (b *branchDestination) learn() {
	if !b.moved {
		b.base.KeepOutline()
	}
	for _, d := range b.deliveries {
		if d.err == nil && !d.isRecalled() && !d.moves() && d.differing == 0 {
			b.base.Learn(git.Update{Path: d.to.Path(), Tree: d.tree.Load()})
		}
	}
}

func (b *branchDestination) hold(ctx context.Context) {
	var holding []*delivery
	var edits []git.LedgerEdit
	for _, d := range b.deliveries {
		if d.err == nil && d.step.Via == ledger.Rollback {
			holding = append(holding, d)
			edits = append(edits, git.LedgerEdit{Path: d.to.Path(), Apply: d.holdEdit()})
		}
	}
	err := b.updateLedgers(ctx, edits)
	for _, d := range holding {
		d.err = err
	}
}

func (b *branchDestination) updateLedgers(ctx context.Context, edits []git.LedgerEdit) error {
	return b.base.Ledgers().Update(ctx, edits, b.deliveries[0].source.author, b.options)
}

// head returns the branch with this run's own commits.
func (b *branchDestination) head(ctx context.Context) (*git.Snapshot, error) {
	if b.moved {
		return b.base.Refresh(ctx)
	}
	return b.base, nil
}

// update reads the ledger again and asks the gate again about any other head than the one that was admitted.
// The deliveries of its commit are rendered together, if a head lacks a recalled tree.
func (b *branchDestination) update(ctx context.Context, d *delivery, together []*delivery) git.Update {
	load := func(head *git.Snapshot) (*tree.Tree, error) {
		if !d.isRecalled() {
			return d.tree.Load(), nil
		}
		if b.holds(ctx, d, head) {
			return nil, nil
		}
		if err := b.loadFor(ctx, head, together); err != nil {
			return nil, err
		}
		return d.tree.Load(), nil
	}
	return git.Update{Path: d.to.Path(), Tree: &tree.Tree{Marker: d.tree.Marker}, Load: load, RenamedFrom: d.renamedFrom, Gate: func(head *git.Snapshot) error {
		if head != b.base {
			_, d.err = load(head)
		}
		if head != b.base && d.err == nil {
			d.err = readLedger(ctx, d, head)
		}
		if head != b.base && d.err == nil {
			d.err = admitOnBranch(ctx, d, head)
		}
		if d.err == nil && !d.moves() {
			return git.ErrSkip
		}
		return d.err
	}}
}

func (b *branchDestination) commit(ctx context.Context, deliveries []*delivery, from git.Provenance) {
	// A rollback must not go ahead without its hold.
	if first := deliveries[0]; first.step.Via == ledger.Rollback && first.err != nil {
		return
	}
	updates := make([]git.Update, len(deliveries))
	for i, d := range deliveries {
		updates[i] = b.update(ctx, d, deliveries)
	}
	var outcome git.Outcome
	head, err := b.head(ctx)
	if err == nil {
		outcome, err = git.Publish(ctx, head, updates, from, b.options)
	}
	for i, d := range deliveries {
		switch {
		case err == nil:
			d.commit = outcome.Commit
			d.changed = outcome.Changed[i]
			d.artifact.Signed = outcome.Resigned
			b.moved = b.moved || d.changed || outcome.Resigned
		case !errors.Is(err, errGated):
			d.err = err
		case d.err == nil:
			d.err = errors.New("the branch moved, and the gate then refused another environment of the same commit")
		}
	}
}

func (b *branchDestination) propose(ctx context.Context) {
	proposing := slices.DeleteFunc(slices.Clone(b.deliveries), func(d *delivery) bool { return d.err != nil || !d.moves() || !d.proposes() })
	if len(proposing) == 0 {
		return
	}
	live, err := b.head(ctx)
	if err == nil {
		live, err = git.Start(ctx, live, proposing[0].source.author, b.options)
	}
	for _, d := range proposing {
		if err != nil {
			d.err = err
			continue
		}
		proposal, err := git.Propose(ctx, live, d.step.ProposeIn, b.update(ctx, d, []*delivery{d}), d.provenance(), b.options)
		d.commit = proposal.Commit
		d.changed = proposal.Pushed
		d.err = err
	}
}

// record writes all the ledgers of the branch in one step.
func (b *branchDestination) record(ctx context.Context) {
	var recording []*delivery
	var edits []git.LedgerEdit
	for _, d := range b.deliveries {
		if d.err != nil {
			continue
		}
		edit := git.LedgerEdit{Path: d.to.Path()}
		if d.step.Candidate {
			edit = b.candidateEdit(ctx, d)
			edit.Apply, d.err = b.offerEdit(d)
		} else if d.moves() {
			edit.Apply = d.arrivalEdit()
		}
		if edit.Apply != nil {
			recording = append(recording, d)
			edits = append(edits, edit)
		}
	}
	err := b.updateLedgers(ctx, edits)
	for _, d := range recording {
		d.recorded(err)
	}
}

// candidateEdit stores the tree. A recalled one is rendered if a rival has dropped it from the ledger meanwhile.
func (b *branchDestination) candidateEdit(ctx context.Context, d *delivery) git.LedgerEdit {
	load := func() (*tree.Tree, error) {
		if d.isRecalled() {
			if err := b.late.load(ctx, d); err != nil {
				return nil, err
			}
		}
		return d.tree.Load(), nil
	}
	return git.LedgerEdit{Path: d.to.Path(), Candidate: &git.Candidate{Digest: d.tree.Digest, Recalled: d.recalled, Load: load}}
}

func (b *branchDestination) offerEdit(d *delivery) (_ func(*ledger.Ledger), err error) {
	var candidate ledger.Candidate
	signer := b.options.Signer
	claim := d.step.Release.Claim(d.tree.Environment)
	// Signing again would give other bytes, and so a write for nothing.
	i := d.ledger.CandidateIndex(d.step.Release.ID)
	if signer != nil && (i < 0 || !signer.Made(claim, d.ledger.Candidates[i].Signature)) {
		candidate.Signature, err = signer.Sign(claim)
	}
	if err != nil {
		return nil, fmt.Errorf("signing the candidate: %w", err)
	}
	return d.offerEdit(candidate), nil
}
