package publish

import (
	"context"
	"errors"
	"slices"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/store/oci"
	"sluice.dev/sluice/internal/tree"
)

type tagDestination struct {
	*delivery
	options oci.Options
	pending *oci.Pending
}

func (t *tagDestination) recognize(ctx context.Context) {
	if !t.isRecalled() {
		return
	}
	t.pending, t.err = oci.Recognize(ctx, t.to, t.tree.Marker, t.recalled, t.options)
	if t.pending == nil {
		return
	}
	t.err = t.readLedger(ctx)
	t.recognized = t.err == nil && t.ledgerAgrees()
}

// ledgerAgrees reports whether the recalled digest may be recorded. The marker is in the layer, which is not read,
// so the ledger must have the digest from a run that had the files.
func (t *tagDestination) ledgerAgrees() bool {
	// To offer an older tree again on the cache's word would have a promotion undo the later ones.
	if t.step.Candidate {
		return t.ledger.LastOffered() == t.tree.Digest
	}
	return !t.needsLedger() || t.ledger.Knows(t.tree.Digest)
}

func (t *tagDestination) inspect(ctx context.Context) {
	if t.isRecalled() {
		return
	}
	t.hold = nil
	t.options.RenamedFrom = t.renamedFrom
	t.pending, t.err = oci.Prepare(ctx, t.to, t.tree, t.options)
	if t.err == nil {
		t.err = t.readLedger(ctx)
	}
	if t.err == nil {
		t.err = t.reuseCandidate(ctx)
	}
}

func (t *tagDestination) readLedger(ctx context.Context) error {
	stored, err := t.pending.Tag().Ledger(ctx)
	if err != nil {
		return err
	}
	t.storedRevision = t.pending.Revision()
	seen := ledger.Sighting{Digest: t.tree.Digest, Time: t.puller.begin()}
	if !t.isRecalled() {
		seen.Digest = digestOf(t.pending.Files())
	}
	t.see(stored, seen)
	return nil
}

// digestOf returns the digest in the marker among some files, or "".
func digestOf(files []tree.File) string {
	i := slices.IndexFunc(files, func(f tree.File) bool { return f.Path == tree.MarkerName })
	if i < 0 {
		return ""
	}
	marker, _ := tree.ParseMarker(files[i].Data) // What cannot be read is refused elsewhere.
	return marker.Digest
}

// reuseCandidate makes a promotion move the tag to the very artifact that was signed when it was published.
func (t *tagDestination) reuseCandidate(ctx context.Context) error {
	for _, candidate := range slices.Backward(t.ledger.Candidates) {
		if candidate.Digest != t.tree.Digest {
			continue
		}
		if err := t.pending.Reuse(ctx, candidate.Artifact); err != nil {
			return err
		}
		break
	}
	if t.step.Via != ledger.Promote || t.options.SignWith == nil {
		return nil
	}
	if err := t.pending.VerifyReused(ctx); err != nil {
		return guard.Refuse("the key in --key does not verify the candidate (%w), so Sluice will not sign it: publish that revision with the same key, or promote without --key", err)
	}
	return nil
}

func (t *tagDestination) admit(ctx context.Context) {
	switch {
	case t.err != nil:
	case t.isRecalled():
		t.err = t.admitFiles(ctx, nil)
	default:
		t.err = t.admitFiles(ctx, t.pending.Files())
	}
}

func (t *tagDestination) admitFiles(ctx context.Context, files []tree.File) error {
	return t.delivery.admit(ctx, contents{files: files, revision: func() (string, error) { return t.pending.Revision(), nil }})
}

// admitAgain is for a tag that a rival has moved, which may have been a rollback.
func (t *tagDestination) admitAgain(ctx context.Context, files []tree.File) error {
	if err := t.readLedger(ctx); err != nil {
		return err
	}
	if err := t.admitFiles(ctx, files); err != nil || t.moves() {
		return err
	}
	return errLeftAlone
}

func (t *tagDestination) write(ctx context.Context) {
	if t.err != nil {
		return
	}
	from := oci.Provenance{URL: t.source.URL, Revision: t.source.Revision}
	switch {
	case t.step.Candidate:
		t.err = t.offer(ctx, from)
	case t.step.Via == ledger.Rollback:
		t.err = t.pending.Tag().UpdateLedger(ctx, t.holdEdit(), oci.Offered{})
	}
	if t.err != nil || !t.moves() {
		return
	}
	// From here on, the order of source revisions no longer tells which tree came before which.
	t.returns = t.pending.Returns(from.Revision)
	t.pending.Admit = func(files []tree.File) error { return t.admitAgain(ctx, files) }
	t.artifact, t.err = t.pending.Publish(ctx, from)
	t.changed = t.artifact.Changed
	if errors.Is(t.err, errLeftAlone) {
		t.err = nil
		return
	}
	if edit := t.arrivalEdit(); t.err == nil && edit != nil {
		t.recorded(t.pending.Tag().UpdateLedger(ctx, edit, oci.Offered{}))
	}
}

func (t *tagDestination) offer(ctx context.Context, from oci.Provenance) error {
	offered, err := t.pending.Offer(ctx, from)
	if err != nil {
		return err
	}
	t.artifact = oci.Outcome{Digest: offered.Digest}
	edit := t.offerEdit(ledger.Candidate{Artifact: offered.Digest, Signed: t.options.SignWith != nil})
	return t.pending.Tag().UpdateLedger(ctx, edit, offered)
}

type layoutDestination struct {
	tags  []*tagDestination
	batch *oci.Batch
}

func (l *layoutDestination) recognize(ctx context.Context) {
	for _, tag := range l.tags {
		tag.recognize(ctx)
	}
}

func (l *layoutDestination) inspect(ctx context.Context) {
	for _, tag := range l.tags {
		tag.inspect(ctx)
	}
}

func (l *layoutDestination) admit(ctx context.Context) {
	for _, tag := range l.tags {
		tag.admit(ctx)
	}
}

func (l *layoutDestination) write(ctx context.Context) {
	for _, tag := range l.tags {
		tag.write(ctx)
	}
	if err := l.batch.Close(); err != nil {
		for _, tag := range l.tags {
			if tag.err == nil {
				tag.err = err
				tag.artifact = oci.Outcome{}
			}
		}
	}
}
