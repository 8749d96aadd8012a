package gate

import (
	"context"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/tree"
)

// A Run is what the gate needs to know of a publish beside its tree.
type Run struct {
	// Options holds the keys and the source revision, which Checkout can compare with others.
	Options  publish.Options
	Checkout *git.Checkout
	// AgentReads is the target that the environment's agent follows. It is zero if there is none.
	AgentReads publish.Location
	// Restore says that the tree is an earlier one, and RestoreKey that it may bring back the key that it had.
	Restore, RestoreKey bool
	// AnyRevision says that the user has named the source revision, however old it is.
	AnyRevision bool
}

// Vet judges how a tree comes to a target: from which source revision, and under which key. It fits [publish.Release.Vet].
func (g *Gate) Vet(ctx context.Context, run Run, held publish.Held) bool {
	v := verdict{found: slices.Concat(g.checkRevision(ctx, run, held), g.checkSigningKey(run, held), g.checkRestoredKey(run, held))}
	if former := held.Former; former != nil {
		v.notes = []Note{renameNote(former, held.FormerAt, held.Target, g.next.Load())}
	} else if g.delivery.RenamedFrom != "" && held.Tree == nil && !held.Candidate {
		v.found = append(v.found, findings.Configf(g.pos, "`delivery.renamedFrom` names %s, but no tree of it was found at or beside %s, so the gate had nothing to compare with.",
			g.delivery.RenamedFrom, held.Target).WithFix("correct the name; if the target changed too, rename first and move it in a later release").AsWarning())
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.vetted[held.Target.String()] = v
	return v.found.Err() == nil
}

// renameNote tells how to move a cluster to its environment's new name, which the sync objects are named after.
func renameNote(former *tree.Tree, from, to publish.Location, next *tree.Tree) Note {
	note := Note{Kind: Renamed, Environment: next.Environment, Bundle: tree.SyncFolder, Objects: []string{}}
	note.Message = fmt.Sprintf("The environment %s is now %s.", former.Environment, next.Environment)
	if !from.Same(to) {
		note.Message += fmt.Sprintf(" Its old tree stays at %s: delete it once no cluster follows it.", from)
	}
	kept := next.SyncObjects()
	var ids []objects.ID
	for _, o := range former.SyncObjects() {
		if !slices.ContainsFunc(kept, func(other *objects.Object) bool { return other.ID() == o.ID() }) {
			ids = append(ids, o.ID())
		}
	}
	if len(ids) > 0 {
		note.Message += " Delete the old sync objects, which keeps what they applied, and then connect the cluster again:"
		note.Objects = names(ids)
		note.Commands = deleteCommands(ids)
	}
	return note
}
