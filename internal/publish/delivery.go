package publish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/store/oci"
	"sluice.dev/sluice/internal/tree"
)

// errGated stops a write that a release's gate did not allow. The gate keeps the reasons.
var errGated = errors.New("the gate refused the change")

// A delivery is one tree on its way to one location.
type delivery struct {
	tree        tree.Lazy
	to          Location
	gate        func(Location, *tree.Tree) bool
	vet         func(context.Context, Held) bool
	renamedFrom string
	step        Step
	source      Source
	// recalled is [Release.Recalled], and recognized says that the target was found to hold that tree.
	recalled   string
	recognized bool
	// recognizedAt is the last head of the branch at which it was.
	recognizedAt *git.Snapshot
	// puller reads the trees beside the target, and head is the target's branch if it has one.
	puller *Puller
	head   *git.Snapshot

	// previous is the digest of the tree that was last seen there. Differing counts the files that the new one changes,
	// and files lists them in a dry run.
	previous  string
	differing int
	files     []FileChange

	// ledger and seen are what was last read at the target, and storedRevision is the one in its artifact.
	ledger         *ledger.Ledger
	seen           ledger.Sighting
	storedRevision string
	// hold is set if a rollback keeps the tree from the target.
	hold *ledger.Hold
	// returns says that a tag goes back to a tree that it has had.
	returns bool
	// base is the tree that a proposal would replace.
	base *tree.Tree

	changed  bool
	warning  string
	commit   string
	artifact oci.Outcome
	err      error
}

// A contents is what a target holds now.
type contents struct {
	// files are the tree's. They are none if the target is new, or holds the recalled tree.
	files []tree.File
	// beside reads other people's files in a branch. It is nil for an artifact, which has none.
	beside   func(name string) ([]tree.File, error)
	revision func() (string, error)
}

// admit asks the gate about what the target holds.
func (d *delivery) admit(ctx context.Context, now contents) (err error) {
	stored := &tree.Tree{}
	if d.isRecalled() {
		stored.Marker = d.tree.Marker
	} else if len(now.files) > 0 {
		stored, err = tree.Open(now.files)
		if err != nil {
			return &guard.Refusal{Reason: err}
		}
	}
	d.previous = stored.Digest
	var files []FileChange
	if !d.isRecalled() {
		files = changes(stored, d.tree.Load())
	}
	d.differing = len(files)
	if d.puller.Options.DryRun {
		d.files = files
	}
	held := Held{
		Target: d.to, Changes: d.differing > 0, Recorded: d.needsLedger(), Candidate: d.step.Candidate,
		Revision: func() (string, error) { return d.publishedRevision(now.revision) },
	}
	if d.isRecalled() || len(now.files) > 0 {
		held.Tree = stored
	}
	if d.proposes() {
		d.base = held.Tree
	}
	// A candidate meets the gate when it is promoted, against what the target holds then.
	if d.step.Candidate && d.vet != nil && !d.vet(ctx, held) {
		return errGated
	}
	if !d.moves() {
		return nil
	}
	held.Former, held.FormerAt, err = d.former(ctx, held.Tree)
	if err != nil {
		return err
	}
	allowed := d.vet == nil || d.vet(ctx, held)
	baseline := cmp.Or(held.Tree, held.Former)
	if d.gate != nil && baseline != nil && held.Changes {
		// Only an edit by hand leads out of the tree.
		if now.beside != nil && held.Tree != nil && baseline.Verify() != nil {
			baseline, err = baseline.WithListed(now.beside)
			if err != nil {
				return incomparable(err)
			}
		}
		allowed = d.gate(d.to, baseline) && allowed
	}
	if !allowed {
		return errGated
	}
	return nil
}

// former finds the tree of the environment's earlier name: at the target, or else where that name would have put it.
func (d *delivery) former(ctx context.Context, stored *tree.Tree) (*tree.Tree, Location, error) {
	if stored != nil && stored.Environment == d.renamedFrom {
		return stored, d.to, nil
	}
	pattern, named := d.to.Pattern(d.tree.Environment)
	if stored != nil || d.renamedFrom == "" || !named {
		return nil, Location{}, nil
	}
	at := pattern.For(d.renamedFrom)
	former, err := d.puller.stored(ctx, at, d.renamedFrom)
	if err != nil {
		return nil, at, fmt.Errorf("reading %s for delivery.renamedFrom: %w", at, err)
	}
	return former, at, nil
}

func incomparable(cause error) error {
	return guard.Refuse("the tree there cannot be compared with the new one (%w): undo that in the branch, or delete the tree", cause)
}

// changes compares bytes rather than digests, since an edit by hand leaves the marker as it was.
func changes(stored, next *tree.Tree) []FileChange {
	var all []FileChange
	for _, file := range next.Files {
		if data, found := stored.Read(file.Path); !found {
			all = append(all, FileChange{file.Path, tree.Added})
		} else if !bytes.Equal(data, file.Data) {
			all = append(all, FileChange{file.Path, tree.Changed})
		}
	}
	for _, file := range stored.Files {
		if _, found := next.Read(file.Path); !found {
			all = append(all, FileChange{file.Path, tree.Removed})
		}
	}
	return slices.Clip(all)
}

func (d *delivery) result(dryRun bool) Result {
	result := Result{Environment: d.tree.Environment, Location: d.to, Status: Unchanged, Commit: d.commit, Previous: d.previous}
	result.Digest = d.artifact.Digest
	result.ContentTag = d.artifact.ContentTag
	result.Signed = d.artifact.Signed
	switch {
	case errors.Is(d.err, errGated):
		result.Status = Refused
	case d.err != nil:
		result.Status = Failed
		result.Error = d.err.Error()
	case d.hold != nil:
		result.Status = OnHold
		result.Reason = HoldReason(d.tree.Environment, d.hold)
	case d.step.Candidate:
		result.Status = Candidate
	case d.isOvertaken():
		result.Reason = "a later release reached it first"
	case d.proposes() && !dryRun && d.differing > 0:
		result.Status = Proposed
	case d.changed:
		result.Status = Published
	case dryRun && d.previous == "":
		result.Status = New
	case dryRun && d.differing > 0:
		result.Status = Changed
	}
	if dryRun && d.err == nil && d.moves() {
		result.Files = d.files
	}
	if d.moves() && (d.step.Via == ledger.Promote || d.step.Via == ledger.Rollback) {
		result.Revision = d.step.Release.Revision
	}
	if d.proposes() && d.err == nil && d.moves() {
		result.Proposal = &Proposal{Repository: d.to.Address(), LiveBranch: d.to.Branch(), Branch: d.step.ProposeIn, Differs: d.differing > 0, Base: d.base}
	}
	warnings := []string{d.artifact.Warning, d.warning, d.undoesRestore()}
	result.Warning = strings.Join(slices.DeleteFunc(warnings, func(w string) bool { return w == "" }), " ")
	return result
}
