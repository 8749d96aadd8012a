// Package reads records what was asked of a file system, so that a later run can tell whether it would get the same answers.
// It compares content and never trusts a size or a time.
package reads

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxFile is the most that a Log holds in memory. A larger file goes to its reader unrecorded, to be refused there.
const maxFile = 256 << 20

// The questions that a file system answers.
const (
	askOpen  = "open"
	askStat  = "stat"
	askLstat = "lstat"
	askLink  = "link"
	askList  = "list"
)

// unknowable is an answer that no later run gets.
const unknowable = "?"

// A Log is a file system that remembers each question and its answer, "there is no such file" included.
// It is safe for concurrent use.
type Log struct {
	fsys fs.FS

	mu    sync.Mutex
	lines map[string]bool
	set   *Set
}

// NewLog returns an empty Log over fsys.
func NewLog(fsys fs.FS) *Log { return &Log{fsys: fsys, lines: map[string]bool{}} }

// Set returns what has been read so far.
func (l *Log) Set() *Set {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.set == nil {
		var text []byte
		for _, line := range slices.Sorted(maps.Keys(l.lines)) {
			text = append(text, line...)
		}
		l.set = &Set{Text: text, Digest: sumOf(text)}
	}
	return l.set
}

func (l *Log) note(question, name, answer string, err error) {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		answer = "absent"
	case err != nil:
		answer = "failed"
	}
	line := question + " " + answer + " " + strconv.Quote(name) + "\n"
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.lines[line] {
		l.lines[line] = true
		l.set = nil
	}
}

// Open reads a file or folder whole, so that the caller gets the very bytes that were recorded.
func (l *Log) Open(name string) (fs.File, error) {
	file, answer, err := l.load(name)
	l.note(askOpen, name, answer, err)
	if answer == unknowable {
		return l.fsys.Open(name)
	}
	return file, err
}

func (l *Log) load(name string) (_ fs.File, answer string, _ error) {
	info, err := fs.Stat(l.fsys, name) // Opening a pipe would wait for ever.
	switch {
	case err != nil:
		return nil, "", err
	case info.IsDir():
		entries, err := fs.ReadDir(l.fsys, name)
		sum := sha256.New()
		for _, entry := range entries {
			_, _ = fmt.Fprintf(sum, "%s %q\n", entry.Type(), entry.Name())
		}
		return &folder{opened{info}, entries}, fmt.Sprintf("folder:%x", sum.Sum(nil)), err
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return nil, unknowable, nil
	}
	data, err := fs.ReadFile(l.fsys, name)
	return &file{opened{info}, bytes.NewReader(data), data}, sumOf(data), err
}

// Stat records only the type of what it finds.
func (l *Log) Stat(name string) (fs.FileInfo, error) { return l.describe(askStat, fs.Stat, name) }

// Lstat records only the type of what it finds.
func (l *Log) Lstat(name string) (fs.FileInfo, error) { return l.describe(askLstat, fs.Lstat, name) }

func (l *Log) describe(question string, stat func(fs.FS, string) (fs.FileInfo, error), name string) (fs.FileInfo, error) {
	info, err := stat(l.fsys, name)
	var answer string
	if err == nil {
		answer = info.Mode().Type().String()
	}
	l.note(question, name, answer, err)
	return info, err
}

// ReadLink implements [fs.ReadLinkFS].
func (l *Log) ReadLink(name string) (string, error) {
	target, err := fs.ReadLink(l.fsys, name)
	l.note(askLink, name, sumOf([]byte(target)), err)
	return target, err
}

// List returns the paths of the entries in dir that have an extension. Unlike opening dir, it does not record the others.
func (l *Log) List(dir, extension string) []string {
	entries, _ := fs.ReadDir(l.fsys, dir) // No folder is as good as an empty one.
	var names []string
	for _, entry := range entries {
		if path.Ext(entry.Name()) == extension {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	l.note(askList, dir+"/"+extension, sumOf([]byte(strings.Join(names, "\x00"))), nil)
	return names
}

// Spoil records that something was read which cannot be asked again, so the set will never hold.
func (l *Log) Spoil() { l.note(askOpen, ".", unknowable, nil) }

func sumOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

type opened struct{ info fs.FileInfo }

func (o opened) Stat() (fs.FileInfo, error) { return o.info, nil }
func (opened) Close() error                 { return nil }

type file struct {
	opened
	*bytes.Reader
	data []byte
}

// Rest reads to the end without a copy. The bytes are the caller's own.
func (f *file) Rest() []byte {
	rest := f.data[len(f.data)-f.Len():]
	f.data = nil
	f.Reset(nil)
	return rest
}

type folder struct {
	opened
	left []fs.DirEntry
}

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: errors.New("is a directory")}
}

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case n > 0 && len(f.left) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.left):
		n = len(f.left)
	}
	entries := f.left[:n:n]
	f.left = f.left[n:]
	return entries, nil
}
