//go:build unix

package tree

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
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
	s := stamper{since: since, sum: sha256.New()}
	if !s.folder(unix.AT_FDCWD, dir) {
		return ""
	}
	return hex.EncodeToString(s.sum.Sum(nil)[:16])
}

type stamper struct {
	since  time.Time
	sum    hash.Hash
	buffer [4096]byte
}

func (s *stamper) folder(parent int, name string) (atRest bool) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	names := make([]string, 0, 32)
	for {
		n, err := unix.ReadDirent(fd, s.buffer[:])
		if err != nil {
			return false
		}
		if n == 0 {
			break
		}
		_, _, names = unix.ParseDirent(s.buffer[:n], -1, names)
	}
	for _, name := range names {
		if !isIgnored(name) && !s.entry(fd, name) {
			return false
		}
	}
	s.sum.Write(append(s.buffer[:0], '/'))
	return true
}

func (s *stamper) entry(parent int, name string) (atRest bool) {
	var stat unix.Stat_t
	if unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	line := append(append(s.buffer[:0], name...), 0)
	for _, number := range [...]uint64{stat.Ino, uint64(stat.Size), uint64(stat.Mtim.Nano()), uint64(stat.Ctim.Nano())} {
		line = binary.LittleEndian.AppendUint64(line, number)
	}
	s.sum.Write(line)
	step := clockStep
	if stat.Ctim.Nsec == 0 {
		step = coarseClockStep
	}
	if !time.Unix(stat.Ctim.Unix()).Add(step).Before(s.since) {
		return false
	}
	return stat.Mode&unix.S_IFMT != unix.S_IFDIR || s.folder(parent, name)
}
