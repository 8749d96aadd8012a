package git

import (
	"context"
	"errors"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// A branch's outline is its head commit, its folders down to those that hold a tree, and those trees' markers.
// That is enough to tell that there is nothing to publish, so it is kept between runs. It needs no trust:
// each object is found by its hash, starting from the commit that the server lists.

const (
	outlineKind = "branch outline"
	// maxOutline bounds the objects of an outline, as a branch may be mostly other people's.
	maxOutline = 50_000
)

var (
	errLargeOutline = errors.New("the branch has too many folders")
	errNoOutline    = errors.New("the branch's head has not been seen before")
)

// An outlineObject is a git object as the cache keeps it.
type outlineObject struct {
	Kind plumbing.ObjectType
	Data []byte
}

// Glance is [Reader.Fetch] that downloads nothing if an earlier run has seen the same head. See [Snapshot.IsOutline].
func (r *Reader) Glance(ctx context.Context, at location.Location) (*Snapshot, error) {
	return r.glance(ctx, at, fetchAdvertised)
}

// Peek is [Reader.Glance] that fails where that would download.
func (r *Reader) Peek(ctx context.Context, at location.Location) (*Snapshot, error) {
	return r.glance(ctx, at, func(context.Context, *server) (connection, error) { return nil, errNoOutline })
}

func (r *Reader) glance(ctx context.Context, at location.Location, download dialer) (*Snapshot, error) {
	return open(ctx, r.serverFor(at), func(ctx context.Context, s *server) (connection, error) {
		advertised, err := advertisedRemote(ctx, s)
		if err != nil {
			return nil, err
		}
		if advertised.recallOutline() {
			return advertised, nil
		}
		return download(ctx, s)
	})
}

// IsOutline reports whether the snapshot lacks files. Then a tree can be read or replaced only after [Snapshot.Complete].
func (s *Snapshot) IsOutline() bool {
	r, isRemote := s.connection.(*remote)
	return isRemote && r.isOutline
}

// recallOutline fills the store, and reports whether it has the whole outline of the head.
func (r *remote) recallOutline() bool {
	cache := r.server.reader.Notes.Cache
	var objects []outlineObject
	if cache == nil || !cache.Recall(&objects, outlineKind, r.server.at.Address(), r.branch.String()) {
		return false
	}
	recalled := make([]rawObject, len(objects))
	for i, o := range objects {
		recalled[i] = rawObject{o.Kind, plumbing.ComputeHash(o.Kind, o.Data), o.Data}
	}
	// A push leaves out what the store has, so it gets only what the head leads to.
	outline, err := outlineOf(withObjects(r.store, recalled), r.tip)
	r.isOutline = err == nil && r.add(outline) == nil
	return r.isOutline
}

func (r *remote) add(objects []rawObject) error {
	for _, o := range objects {
		if _, err := r.store.SetEncodedObject(memoryObject(o.kind, o.data)); err != nil {
			return err
		}
	}
	return nil
}

// Complete reports whether the snapshot has all of a folder. An outline takes the files from the cache,
// if they give the very git tree that the branch has. It must not overlap with other calls.
func (s *Snapshot) Complete(dir string) bool {
	r, isRemote := s.connection.(*remote)
	if !isRemote || !r.isOutline {
		return true
	}
	id, err := s.descend(dir)
	if err != nil {
		return false
	}
	entries, _ := s.entries(id)
	text, err := s.markerText(entries)
	if err != nil {
		return id.IsZero()
	}
	stored := s.server.reader.Notes.Tree(tree.MarkerSum(text))
	if stored == nil {
		return false
	}
	_, kept, err := s.divide(Update{Path: dir, Tree: stored})
	if err != nil {
		return false
	}
	var rebuilt draft
	folder, err := rebuilt.addFolder(stored.Files, kept)
	return err == nil && folder == id && r.add(rebuilt.objects) == nil
}

// KeepOutline spares the next run its download of this head.
func (s *Snapshot) KeepOutline() {
	if !s.IsOutline() {
		s.keepOutline(s.head(), nil)
	}
}

// keepOutline is for a commit that consists of the snapshot's objects and the added ones.
func (s *Snapshot) keepOutline(commit plumbing.Hash, added []rawObject) {
	cache := s.server.reader.Notes.Cache
	if _, isRemote := s.connection.(*remote); cache == nil || !isRemote {
		return
	}
	outline, err := outlineOf(withObjects(s.objects(), added), commit)
	if err != nil {
		return
	}
	objects := make([]outlineObject, len(outline))
	for i, o := range outline {
		objects[i] = outlineObject{o.kind, o.data}
	}
	cache.Keep(objects, outlineKind, s.server.at.Address(), s.server.reference().String())
}

// An overlay reads a store as if it had more objects.
type overlay struct {
	storer.EncodedObjectStorer
	added map[plumbing.Hash]rawObject
}

func withObjects(store storer.EncodedObjectStorer, added []rawObject) overlay {
	o := overlay{store, make(map[plumbing.Hash]rawObject, len(added))}
	for _, raw := range added {
		o.added[raw.hash] = raw
	}
	return o
}

func (o overlay) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	if added, found := o.added[hash]; found && added.kind == kind {
		return memoryObject(added.kind, added.data), nil
	}
	return o.EncodedObjectStorer.EncodedObject(kind, hash)
}

// outlineOf fails if the store lacks any part of the outline.
func outlineOf(store storer.EncodedObjectStorer, head plumbing.Hash) ([]rawObject, error) {
	commit, err := object.GetCommit(store, head)
	if err != nil {
		return nil, err
	}
	parts := []rawObject{{kind: plumbing.CommitObject, hash: head}, {kind: plumbing.TreeObject, hash: commit.TreeHash}}
	var budget guard.Budget
	for i := 0; i < len(parts); i++ {
		if len(parts) > maxOutline {
			return nil, errLargeOutline
		}
		encoded, err := store.EncodedObject(parts[i].kind, parts[i].hash)
		if err != nil {
			return nil, err
		}
		data, err := contentOf(encoded)
		if err := errors.Join(err, budget.Spend(encoded.Size())); err != nil {
			return nil, err
		}
		parts[i].data = data
		if parts[i].kind != plumbing.TreeObject {
			continue
		}
		folder, err := object.DecodeTree(store, encoded)
		if err != nil {
			return nil, err
		}
		parts = append(parts, outlineBelow(folder.Entries)...)
	}
	return parts, nil
}

// outlineBelow names a folder's marker, or else its subfolders.
func outlineBelow(entries []object.TreeEntry) (parts []rawObject) {
	if i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == tree.MarkerName && e.Mode.IsFile() }); i >= 0 {
		return []rawObject{{kind: plumbing.BlobObject, hash: entries[i].Hash}}
	}
	for _, entry := range entries {
		if entry.Mode == filemode.Dir {
			parts = append(parts, rawObject{kind: plumbing.TreeObject, hash: entry.Hash})
		}
	}
	return parts
}
