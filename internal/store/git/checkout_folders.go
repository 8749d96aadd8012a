package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/tree"
)

// The modes of a tree object's entries.
const (
	folderMode    = "40000"
	submoduleMode = "160000"
)

// Folders reads the folders in one folder of a checkout's commit. Calls may overlap, and it starts a git process only for each that does.
type Folders struct {
	dir string
	ids map[string]string

	mu     sync.Mutex
	idle   []*objectReader
	closed bool
}

// OpenFolders lists the folders in parent, which is relative to dir. The caller closes the result.
func OpenFolders(ctx context.Context, dir, commit, parent string) (*Folders, error) {
	listing, err := Run(ctx, dir, "", "ls-tree", "-d", "-z", commit, "--", parent+"/")
	if err != nil {
		return nil, err
	}
	f := &Folders{dir: dir, ids: map[string]string{}}
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		header, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(header); len(fields) == 3 && fields[1] == "tree" {
			f.ids[path.Base(name)] = fields[2]
		}
	}
	return f, nil
}

// Names returns the folders' names, sorted.
func (f *Folders) Names() []string { return slices.Sorted(maps.Keys(f.ids)) }

// ID returns the id of a folder's tree object, or "" if there is no such folder.
func (f *Folders) ID(name string) string { return f.ids[name] }

// Files returns the files below a folder, with paths that are relative to it. A link's content is its target.
func (f *Folders) Files(ctx context.Context, name string) ([]tree.File, error) {
	if f.ids[name] == "" {
		return nil, nil
	}
	reader, err := f.take(ctx)
	if err != nil {
		return nil, err
	}
	files, err := reader.filesOf(f.ids[name])
	if err != nil {
		return nil, fmt.Errorf("git cannot read the folder %s: %w", name, reader.stop(err))
	}
	f.release(reader)
	return files, nil
}

// Close ends the git processes.
func (f *Folders) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	for _, reader := range f.idle {
		_ = reader.stop(nil) // All that it was asked for has been read.
	}
	f.idle = nil
}

func (f *Folders) take(ctx context.Context) (*objectReader, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last := len(f.idle) - 1
	if last < 0 {
		return startObjectReader(ctx, f.dir)
	}
	reader := f.idle[last]
	f.idle = f.idle[:last]
	return reader, nil
}

func (f *Folders) release(reader *objectReader) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		_ = reader.stop(nil) // All that it was asked for has been read.
	} else {
		f.idle = append(f.idle, reader)
	}
}

// An objectReader is a running `git cat-file --batch`.
type objectReader struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	output   io.ReadCloser
	answers  *bufio.Reader
	stderr   strings.Builder
}

// startObjectReader starts a process that outlives ctx, since later calls use it too.
func startObjectReader(ctx context.Context, dir string) (_ *objectReader, err error) {
	r := &objectReader{cmd: exec.CommandContext(context.WithoutCancel(ctx), "git", "cat-file", "--batch=%(objectsize)")}
	r.cmd.Dir = dir
	r.cmd.Stderr = &r.stderr
	r.requests, err = r.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	r.output, err = r.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.answers = bufio.NewReaderSize(r.output, 1<<16)
	return r, r.cmd.Start()
}

// stop ends the process. It returns what git complained of, or else cause.
func (r *objectReader) stop(cause error) error {
	// With both pipes closed git ends by itself, and its exit status says nothing new.
	_ = r.requests.Close()
	_ = r.output.Close()
	_ = r.cmd.Wait()
	if complaint := strings.TrimSpace(r.stderr.String()); complaint != "" {
		return errors.New(complaint)
	}
	return cause
}

// A namedObject is an entry of a tree object, with its path from the top.
type namedObject struct{ path, id string }

// filesOf reads a tree object a level at a time, so that it waits for git only once for each.
func (r *objectReader) filesOf(id string) ([]tree.File, error) {
	var blobs []namedObject
	for level := []namedObject{{"", id}}; len(level) > 0; {
		folders, err := r.read(level)
		if err != nil {
			return nil, err
		}
		level = nil
		for _, folder := range folders {
			for rest := folder.Data; len(rest) > 0; {
				header, after, _ := bytes.Cut(rest, []byte{0})
				if len(after) < len(id)/2 {
					return nil, errors.New("a tree object is cut short")
				}
				mode, name, _ := strings.Cut(string(header), " ")
				entry := namedObject{folder.Path + name, hex.EncodeToString(after[:len(id)/2])}
				rest = after[len(id)/2:]
				switch strings.TrimLeft(mode, "0") {
				case folderMode:
					level = append(level, namedObject{entry.path + "/", entry.id})
				case submoduleMode:
				default:
					blobs = append(blobs, entry)
				}
			}
		}
	}
	return r.read(blobs)
}

// read returns the content of each object.
func (r *objectReader) read(wanted []namedObject) ([]tree.File, error) {
	var request []byte
	for _, object := range wanted {
		request = append(append(request, object.id...), '\n')
	}
	// Git answers while it is still being asked, and a failure to ask shows as a missing answer.
	go func() { _, _ = r.requests.Write(request) }()
	files := make([]tree.File, len(wanted))
	for i, object := range wanted {
		data, err := readBatchAnswer(r.answers)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.Clean(object.path), err)
		}
		files[i] = tree.File{Path: object.path, Data: data}
	}
	return files, nil
}
