//go:build unix

package tree

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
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
func Stamp(dir string, since time.Time) string {
	var s stamper
	if !s.walk(unix.AT_FDCWD, dir, "", make([]byte, 4096)) {
		return ""
	}
	return s.stamp(since)
}

// A stamper sums up the status of a tree's files and folders, in any order.
type stamper struct {
	sum [sha256.Size]byte
	// atRest is the time from which any change would show.
	atRest time.Time
	failed bool
}

func (s *stamper) stamp(since time.Time) string {
	if s.failed || !s.atRest.Before(since) {
		return ""
	}
	return hex.EncodeToString(s.sum[:16])
}

// walk adds all that is in a folder, whose entries' paths in the tree start with prefix.
func (s *stamper) walk(parent int, folder, prefix string, buffer []byte) (ok bool) {
	fd, err := unix.Openat(parent, folder, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	names := make([]string, 0, 32)
	for {
		n, err := unix.ReadDirent(fd, buffer)
		if err != nil {
			return false
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
	var stat unix.Stat_t
	for _, name := range names {
		if isIgnored(name) {
			continue
		}
		s.add(prefix, name, &stat, unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW))
		if s.failed || stat.Mode&unix.S_IFMT == unix.S_IFDIR && !s.walk(fd, name, prefix+name+"/", buffer) {
			return false
		}
	}
	return true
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
