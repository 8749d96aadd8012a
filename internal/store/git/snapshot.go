// Package git reads and writes trees in git branches, without a worktree.
package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/known"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/tree"
)

// maxDepth keeps a malformed branch from exhausting the stack.
const maxDepth = 256

// A connection is one look at a branch, and the means to move it from there.
type connection interface {
	// objects holds at least the head commit and its files.
	objects() storer.EncodedObjectStorer
	// head is zero if the branch does not exist.
	head() plumbing.Hash
	// push stores the objects and moves the branch to commit, only if it is still at head.
	push(ctx context.Context, objects []rawObject, commit plumbing.Hash) error
	// branches lists the repository's branches.
	branches(ctx context.Context) ([]string, error)
	// hasLedgers is false if the branch is known to have none.
	hasLedgers() bool
}

// A Snapshot is a branch as it was at one moment. Reads may overlap.
type Snapshot struct {
	connection
	server *server
	root   plumbing.Hash
	// parents holds the entries of each folder that was passed on the way to a tree, by hash: a fleet's trees share one long listing.
	parents memo.Values[plumbing.Hash, map[string]object.TreeEntry, error]
	history history
	// unsigned is kept by key, as the commit of a whole fleet has a long message.
	unsigned memo.Value[*Signer, bool]

	ledgersOnce sync.Once
	ledgers     *Ledgers
}

// A Reader fetches the branches of one run. It opens each local repository once, and lists each server's refs once,
// so it finds a server's branches as they were at the first fetch. Its zero value is ready, and calls may overlap.
type Reader struct {
	Notes known.Notes

	disks          memo.Value[string, *disk]
	advertisements memo.Values[location.RepositoryKey, *advertisement, error]
}

// Fetch reads the head of a location's branch. A branch that does not exist yet is an empty snapshot.
// It sends the publishing token, so it is only for a place that trees are published to.
func (r *Reader) Fetch(ctx context.Context, at location.Location) (*Snapshot, error) {
	return open(ctx, r.serverFor(at), fetchAdvertised)
}

func (r *Reader) serverFor(at location.Location) *server {
	return &server{at: at, reader: r, token: tokenFor(at)}
}

// Refresh reads the branch again. It must not overlap with other calls.
func (s *Snapshot) Refresh(ctx context.Context) (*Snapshot, error) { return fetch(ctx, s.server) }

// fetch reads a ref as it is at this moment.
func fetch(ctx context.Context, from *server) (*Snapshot, error) { return open(ctx, from, fetchRemote) }

// A dialer reaches a ref through git's protocols.
type dialer func(context.Context, *server) (connection, error)

func open(ctx context.Context, from *server, dial dialer) (*Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var conn connection
	var err error
	if from.at.IsLocal() {
		conn, err = openLocal(ctx, from, dial)
	} else {
		conn, err = dial(ctx, from)
	}
	if err != nil {
		return nil, from.shown(err)
	}
	return newSnapshot(conn, from)
}

func newSnapshot(conn connection, from *server) (*Snapshot, error) {
	s := &Snapshot{connection: conn, server: from}
	if !conn.head().IsZero() {
		commit, err := object.GetCommit(conn.objects(), conn.head())
		if err != nil {
			return nil, fmt.Errorf("reading commit %s: %w", conn.head(), err)
		}
		s.root = commit.TreeHash
	}
	return s, nil
}

// Files returns the files of the tree in a folder, and none of their neighbours. It does not verify them.
func (s *Snapshot) Files(dir string) ([]tree.File, error) { return s.FilesLike(dir, &tree.Tree{}) }

// FilesLike is [Snapshot.Files], but does not read a file that is the same in similar: it shares those bytes.
func (s *Snapshot) FilesLike(dir string, similar *tree.Tree) ([]tree.File, error) {
	entries, err := s.folder(dir)
	if err != nil {
		return nil, err
	}
	text, err := s.markerText(entries)
	if err != nil {
		return nil, err
	}
	marker, err := tree.ParseMarker(text)
	if err != nil {
		return nil, err
	}
	var files []tree.File
	var budget guard.Budget
	entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool { return !marker.Owns(e.Name) })
	err = s.walk("", entries, func(name string, entry object.TreeEntry) error {
		if !location.SafeName(entry.Name) {
			return fmt.Errorf("%q is not a safe name inside a tree", entry.Name)
		}
		switch entry.Mode {
		case filemode.Dir:
			return budget.Spend(0)
		case filemode.Regular, filemode.Executable, filemode.Deprecated:
			if data, found := similar.Read(name); found && plumbing.ComputeHash(plumbing.BlobObject, data) == entry.Hash {
				files = append(files, tree.File{Path: name, Data: data})
				return budget.Spend(int64(len(data)))
			}
			data, err := s.read(entry.Hash, &budget)
			files = append(files, tree.File{Path: name, Data: data})
			return err
		default:
			return fmt.Errorf("%q is a link or a submodule, and a tree holds only plain files", name)
		}
	})
	return files, err
}

// Beside returns the file at a path that is relative to dir, or the files below it, with paths that are relative to dir too.
// It returns none for a path that the branch does not have.
func (s *Snapshot) Beside(dir, name string, budget *guard.Budget) ([]tree.File, error) {
	parent, base := path.Split(path.Join(dir, name))
	entries, err := s.folder(strings.TrimSuffix(parent, "/"))
	if err != nil {
		return nil, err
	}
	var files []tree.File
	entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool { return e.Name != base })
	err = s.walk(path.Dir(name), entries, func(file string, entry object.TreeEntry) error {
		switch entry.Mode {
		case filemode.Dir:
			return budget.Spend(0)
		case filemode.Symlink, filemode.Submodule:
			return fmt.Errorf("a kustomization leads to %q, which is a link or a submodule", file)
		}
		data, err := s.read(entry.Hash, budget)
		files = append(files, tree.File{Path: file, Data: data})
		return err
	})
	return files, err
}

// entries lists a git tree. The zero hash is a folder that does not exist.
func (s *Snapshot) entries(hash plumbing.Hash) ([]object.TreeEntry, error) {
	if hash.IsZero() {
		return nil, nil
	}
	folder, err := object.GetTree(s.objects(), hash)
	if err != nil {
		return nil, fmt.Errorf("reading git tree %s: %w", hash, err)
	}
	return folder.Entries, nil
}

// folder lists a folder of the branch, and is empty if there is none.
func (s *Snapshot) folder(dir string) ([]object.TreeEntry, error) {
	hash := s.root
	for _, name := range segments(dir) {
		parent, err := s.parent(hash)
		if err != nil || parent[name].Mode != filemode.Dir {
			return nil, err
		}
		hash = parent[name].Hash
	}
	return s.entries(hash)
}

// parent is [Snapshot.entries] by name, and reads each folder once.
func (s *Snapshot) parent(hash plumbing.Hash) (map[string]object.TreeEntry, error) {
	return s.parents.Get(hash, func() (map[string]object.TreeEntry, error) {
		entries, err := s.entries(hash)
		byName := make(map[string]object.TreeEntry, len(entries))
		for _, entry := range slices.Backward(entries) {
			byName[entry.Name] = entry
		}
		return byName, err
	})
}

// walk visits the entries and all that is below them.
func (s *Snapshot) walk(dir string, entries []object.TreeEntry, visit func(name string, entry object.TreeEntry) error) error {
	if strings.Count(dir, "/") > maxDepth {
		return fmt.Errorf("%q is more than %d folders deep", dir, maxDepth)
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name)
		if err := visit(name, entry); err != nil {
			return err
		}
		if entry.Mode != filemode.Dir {
			continue
		}
		children, err := s.entries(entry.Hash)
		if err != nil {
			return err
		}
		if err := s.walk(name, children, visit); err != nil {
			return err
		}
	}
	return nil
}

// markerText returns [guard.ErrNotFound] for a folder that has no marker.
func (s *Snapshot) markerText(entries []object.TreeEntry) ([]byte, error) {
	i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == tree.MarkerName })
	if i < 0 || !entries[i].Mode.IsFile() {
		return nil, guard.ErrNotFound
	}
	return s.read(entries[i].Hash, &guard.Budget{})
}

func (s *Snapshot) read(hash plumbing.Hash, budget *guard.Budget) ([]byte, error) {
	blob, err := s.objects().EncodedObject(plumbing.BlobObject, hash)
	if err != nil {
		return nil, fmt.Errorf("reading git blob %s: %w", hash, err)
	}
	if err := budget.Spend(blob.Size()); err != nil {
		return nil, err
	}
	return contentOf(blob)
}

func segments(dir string) []string {
	if dir == "" {
		return nil
	}
	return strings.Split(dir, "/")
}
