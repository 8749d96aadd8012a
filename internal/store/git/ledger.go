package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/ledger"
	"sluice.dev/sluice/internal/tree"
)

const (
	ledgerFile    = "ledger.json"
	ledgerMessage = "Update Sluice's ledger\n"
)

// ledgerRef is no branch, so no agent follows it, no clone has it and no CI job starts when it moves.
func ledgerRef(branch string) plumbing.ReferenceName {
	return plumbing.ReferenceName("refs/sluice/" + branch)
}

// ledgerFolder holds a target's ledger, and a folder for the tree of each candidate. No path in a branch has an @.
func ledgerFolder(dir string) string { return cmp.Or(url.PathEscape(dir), "@root") }

func candidateFolder(digest string) string { return strings.TrimPrefix(digest, "sha256:") }

// Ledgers are those of the targets in one branch. They share a commit that has no parent, so what they drop can be collected.
// Calls may overlap.
type Ledgers struct {
	branch *Snapshot
	mutex  sync.Mutex
	// head is nil until it is needed, and after a write.
	head *Snapshot
	// written says that the run's list of refs is out of date.
	written bool
}

// Ledgers returns the ledgers beside the branch. Reading them costs no request if there are none.
func (s *Snapshot) Ledgers() *Ledgers {
	s.ledgersOnce.Do(func() { s.ledgers = &Ledgers{branch: s} })
	return s.ledgers
}

func (l *Ledgers) fetch(ctx context.Context) (head *Snapshot, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.head != nil {
		return l.head, nil
	}
	// The ledgers must be no older than the branch.
	dial := fetchRemote
	if r, isRemote := l.branch.connection.(*remote); isRemote && r.advertisement != nil && !l.written {
		dial = fetchAdvertised
	}
	l.head, err = open(ctx, l.branch.server.beside(l.ref()), dial)
	return l.head, err
}

func (l *Ledgers) ref() plumbing.ReferenceName { return ledgerRef(l.branch.server.at.Branch()) }

// Read returns the ledger of the target in a folder of the branch.
func (l *Ledgers) Read(ctx context.Context, dir string) (*ledger.Ledger, error) {
	if !l.branch.hasLedgers() {
		return &ledger.Ledger{}, nil
	}
	head, err := l.fetch(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", l.ref(), err)
	}
	stored, _, err := head.readLedger(dir)
	return stored, err
}

func (s *Snapshot) readLedger(dir string) (*ledger.Ledger, []object.TreeEntry, error) {
	entries, err := s.folder(ledgerFolder(dir))
	i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == ledgerFile })
	if err != nil || i < 0 {
		return &ledger.Ledger{}, nil, err
	}
	text, err := s.read(entries[i].Hash, &guard.Budget{})
	if err != nil {
		return nil, nil, err
	}
	stored, err := ledger.Parse(text)
	if err != nil {
		return nil, nil, guard.Refuse("the ledger in %s cannot be read, as %w", s.server.reference(), err)
	}
	return stored, entries, nil
}

// CandidateFiles returns the files of a candidate's tree. It does not verify them.
func (l *Ledgers) CandidateFiles(ctx context.Context, dir, digest string) ([]tree.File, error) {
	head, err := l.fetch(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", l.ref(), err)
	}
	return head.Files(ledgerFolder(dir) + "/" + candidateFolder(digest))
}

// A LedgerEdit changes the ledger of the target in a folder of the branch.
type LedgerEdit struct {
	Path string
	// Apply is called again if another writer gets there first.
	Apply func(*ledger.Ledger)
	// Candidate is set if Apply adds one.
	Candidate *Candidate
}

// A Candidate is a tree to keep in a ledger.
type Candidate struct {
	Digest string
	// Recalled, if set, is the [tree.Tree.Sum]. Load is then called only if the ledger is not known to have the tree.
	Recalled string
	Load     func() (*tree.Tree, error)
}

// missingFrom returns the tree to store among the entries of a ledger's folder, or nil.
func (c *Candidate) missingFrom(ledgers *Snapshot, entries []object.TreeEntry) (*tree.Tree, error) {
	if c == nil || c.Recalled != "" && ledgers.hasCandidate(entries, c.Digest, c.Recalled) {
		return nil, nil
	}
	return c.Load()
}

// Update makes the edits in one step, and writes nothing if they change nothing.
func (l *Ledgers) Update(ctx context.Context, edits []LedgerEdit, author Identity, options Options) error {
	if len(edits) == 0 {
		return nil
	}
	head, err := l.fetch(ctx)
	if err == nil {
		_, err = advance(ctx, head, func(base *Snapshot) (*draft, plumbing.Hash, error) {
			d, err := ledgerDraft(base, edits)
			if err != nil || d.root == base.root {
				return d, base.head(), err
			}
			commit, err := d.commitOn(plumbing.ZeroHash, ledgerMessage, author, options.Signer)
			return d, commit, err
		})
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.head = nil
	l.written = true
	if err != nil {
		return fmt.Errorf("writing the ledger to %s: %w", l.ref(), err)
	}
	return nil
}

func ledgerDraft(base *Snapshot, edits []LedgerEdit) (*draft, error) {
	d := &draft{base: base, root: base.root}
	folders := map[string]plumbing.Hash{}
	for _, edit := range edits {
		stored, entries, err := base.readLedger(edit.Path)
		if err != nil {
			return nil, err
		}
		before := stored.Text()
		edit.Apply(stored)
		text := stored.Text()
		candidate, err := edit.Candidate.missingFrom(base, entries)
		if err != nil {
			return nil, err
		}
		if bytes.Equal(text, before) && candidate == nil {
			continue
		}
		entries, err = d.withCandidate(entries, candidate)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool {
			return !slices.ContainsFunc(stored.Candidates, func(c ledger.Candidate) bool { return candidateFolder(c.Digest) == e.Name })
		})
		folders[ledgerFolder(edit.Path)], err = d.addFolder([]tree.File{{Path: ledgerFile, Data: text}}, entries)
		if err != nil {
			return nil, err
		}
	}
	var err error
	if len(folders) > 0 {
		d.root, err = d.graft(base.root, folders)
	}
	return d, err
}

// withCandidate stores a tree even if the entries have one of its name, which somebody may have edited.
func (d *draft) withCandidate(entries []object.TreeEntry, candidate *tree.Tree) ([]object.TreeEntry, error) {
	if candidate == nil {
		return entries, nil
	}
	name := candidateFolder(candidate.Digest)
	hash, err := d.addFolder(candidate.Files, nil)
	if err != nil {
		return nil, err
	}
	d.base.learn(hash, candidate)
	entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool { return e.Name == name })
	return append(entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash}), nil
}

func (r *remote) hasLedgers() bool { return r.listsLedgers }

func (l *local) hasLedgers() bool {
	if l.absent {
		return false
	}
	_, err := l.store.refs.find(ledgerRef(l.live))
	return !errors.Is(err, plumbing.ErrReferenceNotFound)
}
