//go:build unix

package tree

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"hash/adler32"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A file's times come from a clock that moves in steps, so two writes within one step look alike.
const (
	clockStep       = 20 * time.Millisecond
	coarseClockStep = 2 * time.Second
)

// Stamp returns a text that any change to the tree in dir will change, without reading the files. It rests on the time
// of each file's last status change, which no program can set back. It is empty unless every file has been at rest since before a given time.
func Stamp(dir string, since time.Time) string { return NewStamps().Of(dir, "", since) }

// Of is [Stamp], and is faster if the tree's stamp turns out to be the expected one.
func (s *Stamps) Of(dir, expected string, since time.Time) string {
	id, _, _ := strings.Cut(expected, "-")
	if known, found := s.layouts.Find(id); found {
		// A file that was added shows in the status of its folder.
		quick := stamper{layout: known}
		if quick.walk(unix.AT_FDCWD, dir, "") && quick.stamp(since) == expected {
			return expected
		}
	}
	full := stamper{layout: layout{}, lists: true}
	if !full.walk(unix.AT_FDCWD, dir, "") {
		return ""
	}
	s.layouts.Get(full.layoutID(), func() (layout, int) { return full.layout, full.entries })
	return full.stamp(since)
}

// A stamper sums up the status of a tree's files and folders, in any order.
type stamper struct {
	// layout is filled by a walk that lists the folders. Any other lists only the top one, and takes the rest from here.
	layout layout
	lists  bool

	sum     [sha256.Size]byte
	paths   uint32
	entries int
	// atRest is the time from which any change would show.
	atRest time.Time
	failed bool
}

func (s *stamper) layoutID() string { return strconv.FormatUint(uint64(s.paths), 36) }

func (s *stamper) stamp(since time.Time) string {
	if s.failed || !s.atRest.Before(since) {
		return ""
	}
	return s.layoutID() + "-" + hex.EncodeToString(s.sum[:16])
}

// walk adds all that is in a folder, whose entries' paths in the tree start with prefix.
func (s *stamper) walk(parent int, folder, prefix string) (ok bool) {
	fd, err := unix.Openat(parent, folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	names := s.layout[prefix]
	if s.lists || prefix == "" {
		names, err = namesIn(fd)
	}
	if s.lists {
		s.layout[prefix] = names
	}
	var stat unix.Stat_t
	for _, name := range names {
		s.add(prefix, name, &stat, unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW))
		if s.failed || stat.Mode&unix.S_IFMT == unix.S_IFDIR && !s.walk(fd, name, prefix+name+"/") {
			return false
		}
	}
	return err == nil
}

// namesIn lists a folder. Files are made in the order of their names, and the kernel finds them fastest in that order.
func namesIn(fd int) (names []string, _ error) {
	var buffer [4096]byte
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if err != nil || n == 0 {
			slices.Sort(names)
			return slices.DeleteFunc(names, isIgnored), err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

// addFolder adds the folder at a path of the tree in dir, but not what it holds.
func (s *stamper) addFolder(dir, path string) {
	var stat unix.Stat_t
	s.add("", path, &stat, unix.Lstat(dir+"/"+path, &stat))
}

// addOpen adds a file that is still open, which costs a fraction of finding it again.
func (s *stamper) addOpen(path string, fd int) {
	var stat unix.Stat_t
	s.add("", path, &stat, unix.Fstat(fd, &stat))
}

func (s *stamper) add(prefix, name string, stat *unix.Stat_t, err error) {
	s.failed = s.failed || err != nil
	line := append(append(make([]byte, 0, 256), prefix...), name...)
	s.paths += adler32.Checksum(line)
	s.entries++
	for _, number := range [...]uint64{stat.Ino, uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
		line = binary.LittleEndian.AppendUint64(line, number)
	}
	own := sha256.Sum256(line)
	subtle.XORBytes(s.sum[:], s.sum[:], own[:])
	step := clockStep
	if stat.Ctim.Nsec == 0 {
		step = coarseClockStep
	}
	if atRest := time.Unix(stat.Ctim.Unix()).Add(step); atRest.After(s.atRest) {
		s.atRest = atRest
	}
}
