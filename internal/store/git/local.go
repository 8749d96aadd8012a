package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// A local reaches a branch of a bare repository through its files, and needs no git binary.
type local struct {
	dir    string
	store  *disk
	branch plumbing.ReferenceName
	// live is the location's own branch, even if the one that is read and written is a ref beside it.
	live   string
	tip    plumbing.Hash
	absent bool
}

// openLocal dials a repository that only git itself may touch.
func openLocal(ctx context.Context, s *server, dial dialer) (connection, error) {
	at := s.at
	dir := at.Address()
	l := &local{dir: dir, store: s.reader.disk(dir), branch: s.reference(), live: at.Branch()}
	switch {
	case exists(dir, "HEAD") && exists(dir, "objects"):
		onlyGit, err := l.store.needsGit()
		if err != nil {
			return nil, err
		}
		if onlyGit {
			return dial(ctx, s)
		}
	case exists(dir, ".git"):
		return dial(ctx, s)
	case at.CreatesRepository():
		l.absent = true
		return l, nil
	default:
		return nil, fmt.Errorf("%s is not a git repository: create it with `git init --bare`", dir)
	}
	var err error
	l.tip, err = l.readBranch()
	return l, err
}

// needsGit reports whether a repository has rules or formats that only git itself honours, such as a hook that rejects pushes.
func needsGit(dir string) (bool, error) {
	hooks, _ := os.ReadDir(filepath.Join(dir, "hooks"))
	config := readConfig(filepath.Join(dir, "config"))
	if config.Section("extensions").Option("objectFormat") == "sha256" {
		return false, errSHA256
	}
	core := config.Section("core")
	return slices.ContainsFunc(hooks, func(hook fs.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") }) ||
		core.Option("bare") != "true" || core.HasOption("hooksPath") || core.HasOption("sharedRepository") || core.HasOption("logAllRefUpdates") ||
		len(config.Section("extensions").Options) > 0 || exists(dir, "worktrees") || exists(dir, "objects/info/alternates"), nil
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

func (l *local) objects() storer.EncodedObjectStorer { return l.store }
func (l *local) head() plumbing.Hash                 { return l.tip }

func (l *local) push(ctx context.Context, objects []rawObject, commit plumbing.Hash) error {
	err := l.write(ctx, objects, commit)
	if err == nil || errors.Is(err, errMoved) || errors.Is(err, errLockHeld) {
		return err
	}
	return final{err}
}

func (l *local) write(ctx context.Context, objects []rawObject, commit plumbing.Hash) error {
	if err := l.create(); err != nil {
		return fmt.Errorf("creating the repository: %w", err)
	}
	if err := l.store.add(ctx, objects); err != nil {
		return err
	}
	return l.moveBranch(commit)
}

// create makes an absent repository elsewhere and renames it into place, so that of racing creators one wins whole.
func (l *local) create() error {
	if !l.absent || exists(l.dir, "HEAD") {
		return nil
	}
	parent := filepath.Dir(l.dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, ".sluice-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	fresh := filepath.Join(scratch, "repository")
	head := gogit.InitOptions{DefaultBranch: plumbing.NewBranchReferenceName(l.live)}
	if _, err := gogit.PlainInitWithOptions(fresh, &gogit.PlainInitOptions{Bare: true, InitOptions: head}); err != nil {
		return err
	}
	if info, err := os.Lstat(l.dir); err == nil && info.IsDir() {
		_ = os.Remove(l.dir) // Succeeds only if the folder is empty.
	}
	if err := os.Rename(fresh, l.dir); err != nil && !exists(l.dir, "HEAD") {
		return err
	}
	return nil
}

func (l *local) readBranch() (plumbing.Hash, error) {
	ref, err := l.store.refs.find(l.branch)
	switch {
	case errors.Is(err, plumbing.ErrReferenceNotFound):
		return plumbing.ZeroHash, nil
	case err != nil:
		return plumbing.ZeroHash, err
	case ref.Hash().IsZero():
		return plumbing.ZeroHash, fmt.Errorf("%s is symbolic or damaged", l.branch)
	}
	return ref.Hash(), nil
}

// moveBranch follows git's own protocol, so it is safe beside a real push: create BRANCH.lock, compare, rename it over the branch.
// go-git's CheckAndSetReference takes a lock that git ignores, and rewrites the file in place.
func (l *local) moveBranch(commit plumbing.Hash) error {
	if l.tip.IsZero() {
		if err := l.checkNameIsFree(); err != nil {
			return err
		}
	}
	file := filepath.Join(l.dir, filepath.FromSlash(l.branch.String()))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	lock := file + ".lock"
	done, err := l.lockBranch(lock, commit)
	if err != nil {
		return err
	}
	defer done()
	now, err := l.readBranch()
	if err == nil && now != l.tip {
		err = errMoved
	}
	if err == nil {
		if info, err := os.Lstat(file); err == nil && info.IsDir() {
			_ = os.Remove(file) // Left empty by deleted branches.
		}
		err = os.Rename(lock, file)
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock))
	}
	return nil
}

// checkNameIsFree holds git's rule that the branches "a" and "a/b" cannot both exist.
// It reads only packed branches, as the file system holds the rule for loose ones.
func (l *local) checkNameIsFree() error {
	packed, err := l.store.refs.packed()
	if err != nil {
		return err
	}
	if other := packed.clashing(l.branch.String()); other != "" {
		return fmt.Errorf("git cannot hold %s beside %s", l.branch, other)
	}
	return nil
}
