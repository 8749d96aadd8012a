// Package cache keeps bytes between runs, in a folder that many processes may share.
//
// A cache only saves time. So nothing here fails: what cannot be written is not kept,
// and what cannot be read, or was damaged, is not found.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"sluice.dev/sluice/internal/atomicfile"
)

// Variable names the folder that holds all that Sluice keeps between runs.
const Variable = "SLUICE_CACHE_DIR"

// Dir returns the folder for one kind of thing, or "" if the user has no cache folder.
func Dir(kind string) string {
	if dir := os.Getenv(Variable); dir != "" {
		return filepath.Join(dir, kind)
	}
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "sluice", kind)
	}
	return ""
}

// touchAfter is how stale an entry's time of last use may get. Setting it on every read would cost more than the read.
const touchAfter = time.Hour

// A Key names an entry.
type Key [sha256.Size]byte

// KeyOf returns a key that differs if any part does.
func KeyOf(parts ...string) Key {
	var text []byte
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return sha256.Sum256(text)
}

// A Store is a folder of entries. It is safe for concurrent use.
type Store struct {
	dir   string
	limit int64
	grown atomic.Bool
}

// New returns the store in dir, which [Store.Trim] keeps within limit bytes. The folder is made by the first Put.
func New(dir string, limit int64) *Store { return &Store{dir: dir, limit: limit} }

func (s *Store) file(key Key) string { return filepath.Join(s.dir, hex.EncodeToString(key[:])) }

// seal covers the key too, so an entry under another's name is damaged.
func seal(key Key, data []byte) []byte {
	sum := sha256.New()
	sum.Write(key[:])
	sum.Write(data)
	return sum.Sum(nil)
}

// Get returns what was last put under key.
func (s *Store) Get(key Key) (data []byte, found bool) {
	name := s.file(key)
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // A pipe must not make it wait.
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.Size() < sha256.Size || info.Size() > s.limit {
		return nil, false
	}
	entry := make([]byte, info.Size())
	if _, err := io.ReadFull(file, entry); err != nil || !bytes.Equal(entry[:sha256.Size], seal(key, entry[sha256.Size:])) {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > touchAfter {
		_ = os.Chtimes(name, now, now)
	}
	return entry[sha256.Size:], true
}

// Put adds an entry, or replaces one in one step. A reader finds the old one, the new one or none.
func (s *Store) Put(key Key, data []byte) {
	if int64(sha256.Size+len(data)) > s.limit {
		return // It would push out every other entry, and then go itself.
	}
	name := s.file(key)
	entry := append(seal(key, data), data...)
	s.grown.Store(true)
	// The seal shows any damage, so there is no need to sync, nor to hide a new entry until it is whole. A failed write is only a later miss.
	if file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600); err == nil {
		_, _ = file.Write(entry)
		_ = file.Close()
		return
	}
	if os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	if info, err := os.Lstat(name); err == nil && info.IsDir() {
		_ = os.RemoveAll(name) // A file cannot be renamed over a folder.
	}
	options := atomicfile.Options{Mode: 0o600, TempPrefix: filepath.Join(s.dir, temporaryPrefix), NoSync: true}
	_ = atomicfile.Write(name, entry, options)
}

const (
	temporaryPrefix = "put-"
	// block is the least that a file takes on disk.
	block = 4096
)

// ours matches entries, and what a killed Put left. Nothing else is ever removed.
var ours = regexp.MustCompile(`^([0-9a-f]{64}|` + temporaryPrefix + `[0-9A-Z]+)$`)

// Trim removes the entries that have gone unused longest, until the rest fit the limit. Those named count as used just now.
// It does nothing unless something was put.
func (s *Store) Trim(needed ...Key) {
	if !s.grown.Swap(false) {
		return
	}
	now := time.Now()
	for _, key := range needed {
		_ = os.Chtimes(s.file(key), now, now)
	}
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && ours.MatchString(info.Name()) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += (file.Size() + block - 1) / block * block
		if total > s.limit {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}
