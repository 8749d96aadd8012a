package tree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// While a run writes to a folder, that folder also holds these.
const (
	lockName = ".sluice-lock"
	workName = ".sluice-work"
	// spareName holds each tree that is not in place: the new one before the swap, and the old one after it.
	spareName = workName + "/spare"
	// asideName holds an old tree for a moment, on systems that cannot exchange two folders.
	asideName = workName + "/aside"
)

// IsWorkspace reports whether a name is one that a folder of trees holds only while a run writes to it.
func IsWorkspace(name string) bool { return name == lockName || name == workName }

// IsWritten reports whether an entry in a folder of trees is Sluice's own: a tree, or part of a run's workspace.
func IsWritten(entry string) bool {
	_, err := os.Lstat(filepath.Join(entry, MarkerName))
	return err == nil || IsWorkspace(filepath.Base(entry))
}

// The umask narrows these.
const (
	folderMode = 0o777
	fileMode   = 0o666
)

// A workspace is one process's hold on a folder of trees.
type workspace struct {
	dir    string
	unlock func()
	// made lists the folders that were made for it, innermost first.
	made []string
}

// acquire waits for any other run in dir to end, and tidies up after one that was killed.
func acquire(ctx context.Context, dir string) (*workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &workspace{dir: dir}
	for missing := dir; !exists(missing) && missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		w.made = append(w.made, missing)
	}
	// Another run that made dir removes it when it fails, perhaps while this one waits.
	const attempts = 100
	for range attempts {
		err = os.MkdirAll(dir, folderMode)
		if err == nil {
			w.unlock, err = lock(ctx, filepath.Join(dir, lockName))
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err == nil {
		err = w.tidy()
		if err == nil {
			return w, nil
		}
		w.unlock()
	}
	w.removeMade()
	return nil, fmt.Errorf("cannot write to %s: %w", dir, err)
}

var errLocked = errors.New("another run holds the lock")

// lock polls, since a wait in the kernel could not be given up.
func lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		if unlock, err := tryLock(name); !errors.Is(err, errLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (w *workspace) release() error {
	err := w.tidy()
	w.unlock()
	w.removeMade()
	return err
}

func (w *workspace) removeMade() {
	for _, dir := range w.made {
		_ = os.Remove(dir) // This fails, as it should, for a folder that now holds something.
	}
}

func (w *workspace) live(name string) string  { return filepath.Join(w.dir, name) }
func (w *workspace) spare(name string) string { return filepath.Join(w.dir, spareName, name) }

// swap trades a live folder for its spare, either of which may be missing. A second swap undoes the first.
func (w *workspace) swap(name string) error {
	live, spare := w.live(name), w.spare(name)
	switch {
	case !exists(live):
		return os.Rename(spare, live)
	case !exists(spare):
		return move(live, spare)
	case exchange(live, spare) == nil:
		return nil
	}
	return w.swapInSteps(name)
}

func (w *workspace) swapInSteps(name string) error {
	live, spare, aside := w.live(name), w.spare(name), filepath.Join(w.dir, asideName, name)
	if err := move(live, aside); err != nil {
		return err
	}
	if err := os.Rename(spare, live); err != nil {
		return errors.Join(err, os.Rename(aside, live))
	}
	return os.Rename(aside, spare)
}

// swapAll swaps every folder, or none.
func (w *workspace) swapAll(names []string) error {
	for i, name := range names {
		if err := w.swap(name); err != nil {
			for _, done := range names[:i] {
				err = errors.Join(err, w.swap(done))
			}
			return fmt.Errorf("cannot replace %s: %w", w.live(name), err)
		}
	}
	return nil
}

// tidy removes the work folder, wherever its run stopped. First it puts back a tree that was set aside
// and not replaced, and returns git's files from the old trees to the live ones.
func (w *workspace) tidy() error {
	if !exists(w.live(workName)) {
		return nil
	}
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	isFolder := func(name string) bool {
		info, err := root.Lstat(name)
		return err == nil && info.IsDir()
	}
	for _, holder := range []string{asideName, spareName} {
		if !isFolder(workName) || !isFolder(holder) {
			continue
		}
		entries, err := fs.ReadDir(root.FS(), holder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			from := path.Join(holder, entry.Name())
			if holder == asideName && !exists(w.live(entry.Name())) {
				err = root.Rename(from, entry.Name())
			} else if entry.IsDir() {
				err = rescueGits(root, from, entry.Name())
			}
			if err != nil {
				return err
			}
		}
	}
	return root.RemoveAll(workName)
}

// rescueGits moves git's files from anywhere below one folder to the same place below another.
func rescueGits(root *os.Root, from, to string) error {
	entries, err := fs.ReadDir(root.FS(), from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		source, target := path.Join(from, entry.Name()), path.Join(to, entry.Name())
		if belongsToGit(entry.Name()) {
			if _, err := root.Lstat(target); err == nil {
				return fmt.Errorf("%s belongs at %s, which is taken: delete one of them", source, target)
			}
			err = root.MkdirAll(to, folderMode)
			if err == nil {
				err = root.Rename(source, target)
			}
		} else if entry.IsDir() {
			err = rescueGits(root, source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), folderMode); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}
