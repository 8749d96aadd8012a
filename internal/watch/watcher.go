package watch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// An edit is over once there has been no event for quietAfterSave.
	quietAfterSave = 40 * time.Millisecond
	// Events for more than filesOfASave come from a program such as git, which may pause for longer.
	filesOfASave   = 4
	quietAfterMany = 250 * time.Millisecond
	// longestBurst keeps a file that is written without end from hiding every other edit.
	longestBurst = 3 * time.Second
	// pollInterval is for a system that gives no events.
	pollInterval = 500 * time.Millisecond
)

// Options say what a [Watcher] watches.
type Options struct {
	// Roots is asked again after each edit, which may have changed the answer.
	Roots func() []Root
	// Outputs are the files that the command's own output goes to. They are not watched, under any name.
	Outputs []fs.FileInfo
	// PipedSince, if set, is when a pipeline began that takes the command's output. A file that has been made or emptied
	// since then and is still empty is an output too: tee, or a redirection further on, is about to fill it.
	PipedSince time.Time
	// Polling is told why, if the system gives no events and the Watcher compares the files at intervals instead.
	Polling func(cause error)
}

// A Watcher tells which files have changed. Events only say when to look: a comparison of snapshots says what changed.
// So a temporary file that has come and gone is no change, and lost events lose nothing.
type Watcher struct {
	options Options
	// notifier is nil while polling.
	notifier notifier
	// piped holds the outputs that [Options.PipedSince] found.
	piped map[string]fs.FileInfo
	// reported is what the caller knows of, and latest is what the notifier watches.
	reported, latest *snapshot
	// unsettled says that latest has a folder which was not watched when it was read, and so may have changed unnoticed.
	unsettled bool
}

// A notifier is the system's source of events.
type notifier interface {
	Add(folder string) error
	Remove(folder string) error
	WatchList() []string
	Close() error
	channels() (<-chan fsnotify.Event, <-chan error)
}

type systemNotifier struct{ *fsnotify.Watcher }

func (n systemNotifier) channels() (<-chan fsnotify.Event, <-chan error) { return n.Events, n.Errors }

// New starts to watch. The caller closes the Watcher.
func New(options Options) *Watcher {
	system, err := fsnotify.NewWatcher()
	if err != nil {
		options.Polling(explain(err, 0))
		return newWatcher(options, nil)
	}
	return newWatcher(options, systemNotifier{system})
}

func newWatcher(options Options, events notifier) *Watcher {
	w := &Watcher{options: options, notifier: events, latest: &snapshot{}, piped: map[string]fs.FileInfo{}}
	w.look()
	for path, info := range w.latest.files {
		if !options.PipedSince.IsZero() && info.Size() == 0 && !info.ModTime().Before(options.PipedSince) {
			w.piped[path] = info
			delete(w.latest.files, path)
		}
	}
	w.reported = w.latest
	return w
}

// Close ends the watch.
func (w *Watcher) Close() {
	if w.notifier != nil {
		_ = w.notifier.Close() // There is nothing left to lose.
		w.notifier = nil
	}
}

// Next waits for the end of an edit, and returns the files that it made, changed or removed. Its only error is the end of ctx.
func (w *Watcher) Next(ctx context.Context) ([]string, error) {
	for {
		written, err := w.awaitEdit(ctx)
		if err != nil {
			return nil, err
		}
		changed := w.latest.changedSince(w.reported, written)
		w.reported = w.latest
		if len(changed) > 0 {
			return changed, nil
		}
	}
}

// awaitEdit takes a snapshot once events have come and stopped. It returns the paths that they say were written.
func (w *Watcher) awaitEdit(ctx context.Context) (map[string]bool, error) {
	if w.notifier == nil {
		return nil, w.poll(ctx)
	}
	events, failures := w.notifier.channels()
	var quiet, overdue <-chan time.Time
	if w.unsettled {
		quiet = time.After(quietAfterSave)
	}
	written := map[string]bool{}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case event := <-events:
			if !w.latest.concerns(event.Name) || w.isOutputAt(event.Name) {
				continue
			}
			written[event.Name] = written[event.Name] || event.Has(fsnotify.Write|fsnotify.Create)
		case <-failures:
			// Events were lost, which the next snapshot makes up for.
		case <-quiet:
			w.look()
			if !w.unsettled {
				return written, nil
			}
		case <-overdue:
			w.look()
			return written, nil
		}
		quiet = time.After(quietAfterSave)
		if len(written) > filesOfASave {
			quiet = time.After(quietAfterMany)
		}
		if overdue == nil {
			overdue = time.After(longestBurst)
		}
	}
}

func (w *Watcher) poll(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		w.look()
		return nil
	}
}

// look takes a snapshot, and has the notifier watch its folders.
func (w *Watcher) look() {
	earlier := w.latest
	w.unsettled = false
	w.latest = takeSnapshot(w.options.Roots())
	for path, info := range w.latest.files {
		if w.isOutput(path, info) {
			delete(w.latest.files, path)
		}
	}
	if w.notifier == nil {
		return
	}
	// A folder that was moved is still watched under its old name, which has to go first.
	// One that was deleted and made anew may have the same inode, but is not on the list.
	watched := map[string]bool{}
	for _, folder := range w.notifier.WatchList() {
		if os.SameFile(earlier.folders[folder], w.latest.folders[folder]) {
			watched[folder] = true
		} else {
			_ = w.notifier.Remove(folder) // It fails only if the watch has gone already.
		}
	}
	for folder := range w.latest.folders {
		if watched[folder] {
			continue
		}
		err := w.notifier.Add(folder)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
			// It has gone since the snapshot, or no round can read it either.
		case err != nil:
			w.Close()
			w.options.Polling(explain(err, len(w.latest.folders)))
			return
		}
	}
	// A folder that is mounted at two paths has one watch, so adding the second is no news.
	w.unsettled = len(w.notifier.WatchList()) > len(watched)
}

func (w *Watcher) isOutput(path string, info fs.FileInfo) bool {
	return os.SameFile(w.piped[path], info) || slices.ContainsFunc(w.options.Outputs, func(output fs.FileInfo) bool { return os.SameFile(output, info) })
}

func (w *Watcher) isOutputAt(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && w.isOutput(path, info)
}

// explain names the limit behind an error, which the system words as a full disk or as open files.
func explain(err error, folders int) error {
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("the system has no room to watch %d folders: raise the sysctl fs.inotify.max_user_watches", folders)
	case errors.Is(err, syscall.EMFILE):
		return errors.New("the system allows no more watchers or open files: raise `ulimit -n` or, on Linux, the sysctl fs.inotify.max_user_instances")
	default:
		return fmt.Errorf("the system does not report changes: %w", err)
	}
}
