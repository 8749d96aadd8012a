package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/tree"
)

// A tree is stored, and digested, as a header and then "KIND SIZE PATH\x00CONTENT" for each file in order of path.
// Unlike tar and gzip, that depends on nothing but the files. Locks hold these digests, so the form never changes.
const archiveHeader = "sluice tree 1\n"

// maxLinks is how many links one path may go through, as on Linux.
const maxLinks = 40

var errDamaged = errors.New("its pin is not that of a tree")

// A member is a file, or a link whose data is its target.
type member struct {
	data []byte
	link bool
}

func pack(members map[string]member) ([]byte, error) {
	packed := []byte(archiveHeader)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !fs.ValidPath(strings.ToValidUTF8(name, "?")) || name == "." || strings.Contains(name, "\x00") {
			return nil, fmt.Errorf("%q is not a safe path inside a tree", name)
		}
		kind := "file"
		if members[name].link {
			kind = "link"
		}
		packed = append(fmt.Appendf(packed, "%s %d %s\x00", kind, len(members[name].data), name), members[name].data...)
	}
	return packed, nil
}

func unpack(packed []byte) (fs.FS, error) {
	rest, ok := bytes.CutPrefix(packed, []byte(archiveHeader))
	if !ok {
		return nil, errDamaged
	}
	files := fstest.MapFS{}
	for len(rest) > 0 {
		heading, body, _ := bytes.Cut(rest, []byte{0})
		kind, after, _ := strings.Cut(string(heading), " ")
		digits, name, _ := strings.Cut(after, " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size < 0 || size > len(body) {
			return nil, errDamaged
		}
		rest = body[size:]
		if !fs.ValidPath(name) {
			continue // It is not UTF-8, so nothing can name it.
		}
		files[name] = &fstest.MapFile{Data: body[:size:size], Mode: 0o444}
		if kind == "link" {
			files[name].Mode |= fs.ModeSymlink
		}
		// MapFS would search all files for a folder that is only implied.
		for dir := path.Dir(name); dir != "." && files[dir] == nil; dir = path.Dir(dir) {
			files[dir] = &fstest.MapFile{Mode: fs.ModeDir | 0o555}
		}
	}
	return &treeFS{files}, nil
}

// A treeFS follows links itself, as MapFS would follow a circle of them for ever.
type treeFS struct{ files fstest.MapFS }

func (t *treeFS) Open(name string) (fs.File, error) { return resolved(t, name, true, t.files.Open) }

func (t *treeFS) Lstat(name string) (fs.FileInfo, error) {
	return resolved(t, name, false, t.files.Lstat)
}

func (t *treeFS) ReadLink(name string) (string, error) {
	return resolved(t, name, false, t.files.ReadLink)
}

// resolved calls use with a name that goes through no link, and does not end in one if followLast is set.
func resolved[T any](t *treeFS, name string, followLast bool, use func(string) (T, error)) (none T, err error) {
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	done := "."
	left := strings.Split(name, "/")
	for links := 0; len(left) > 0; {
		next := path.Join(done, left[0])
		left = left[1:]
		file := t.files[next]
		if file == nil || file.Mode&fs.ModeSymlink == 0 || len(left) == 0 && !followLast {
			done = next
			continue
		}
		target := path.Join(done, string(file.Data))
		links++
		if links > maxLinks || path.IsAbs(string(file.Data)) || !fs.ValidPath(target) {
			return none, &fs.PathError{Op: "open", Path: name, Err: errors.New("its links leave the source, or lead in a circle")}
		}
		done = "."
		left = append(strings.Split(target, "/"), left...)
	}
	return use(done)
}

func packSource(files []git.SourceFile) ([]byte, error) {
	members := map[string]member{}
	for _, file := range files {
		members[file.Path] = member{file.Data, file.Link}
	}
	return pack(members)
}

func packArtifact(files []tree.File) ([]byte, error) {
	members := map[string]member{}
	for _, file := range files {
		members[file.Path] = member{data: file.Data}
	}
	return pack(members)
}

// FilesOf returns the files of a commit as a file system, in which no link leads outside.
func FilesOf(files []git.SourceFile) (fs.FS, error) {
	packed, err := packSource(files)
	if err != nil {
		return nil, err
	}
	return unpack(packed)
}
