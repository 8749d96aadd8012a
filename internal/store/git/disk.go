package git

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"sluice.dev/sluice/internal/atomicfile"
)

const (
	// packFrom is the fewest objects that go in a pack. Every reader opens every pack, so one environment's stay loose.
	packFrom = 2000
	// cachedBytes need only hold the bases of deltas, as an object is seldom read twice.
	cachedBytes = 8 * cache.MiByte
)

// A disk holds the objects of a local repository. The branches of a run share one, since opening it loads the index of every pack.
// Of go-git's methods, only the two that it replaces are safe for concurrent use.
type disk struct {
	*filesystem.Storage
	dir   string
	mutex sync.Mutex
	refs  *refFiles
	stock stock
	// needsGit is asked only once the repository exists.
	needsGit func() (bool, error)
}

func newStorage(dir string) *filesystem.Storage {
	return filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRU(cachedBytes))
}

func (r *Reader) disk(dir string) *disk {
	return r.disks.Get(dir, func() *disk {
		return &disk{Storage: newStorage(dir), dir: dir, refs: &refFiles{dir: dir}, needsGit: sync.OnceValues(func() (bool, error) { return needsGit(dir) })}
	})
}

// EncodedObject looks for new packs before it gives up, as another process may have written one.
func (d *disk) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	object, err := d.Storage.EncodedObject(kind, hash)
	if err != nil {
		d.Reindex()
		object, err = d.Storage.EncodedObject(kind, hash)
	}
	if err != nil {
		return nil, err
	}
	return lockedObject{object, &d.mutex}, nil
}

// A lockedObject is read from its pack only when it is opened, through the index that all share.
type lockedObject struct {
	plumbing.EncodedObject
	mutex *sync.Mutex
}

func (o lockedObject) Reader() (io.ReadCloser, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.EncodedObject.Reader()
}

func (d *disk) HasEncodedObject(hash plumbing.Hash) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.Storage.HasEncodedObject(hash)
}

// add stores objects. Every file appears by rename, so other processes never see half of one.
func (d *disk) add(ctx context.Context, objects []rawObject) error {
	objects = missingFrom(d, d.unstocked(objects))
	if len(objects) >= packFrom {
		if _, err := d.addPack(objects); err != nil {
			return err
		}
		return ctx.Err()
	}
	writer := newStorage(d.dir) // One of its own needs no mutex.
	for _, object := range objects {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := writer.SetEncodedObject(memoryObject(object.kind, object.data)); err != nil {
			return err
		}
	}
	return nil
}

// addPack returns the name of the pack's file.
func (d *disk) addPack(objects []rawObject) (string, error) {
	dir := filepath.Join(d.dir, "objects", "pack")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	var pack, encodedIndex bytes.Buffer
	var listing idxfile.Writer
	checksum, err := writePack(&pack, objects, &listing)
	err = errors.Join(err, listing.OnFooter(checksum))
	if err != nil {
		return "", err
	}
	index, err := listing.Index()
	if err != nil {
		return "", err
	}
	if _, err := idxfile.NewEncoder(&encodedIndex).Encode(index); err != nil {
		return "", err
	}
	// `git gc` removes what a killed process leaves under this prefix.
	options := atomicfile.Options{Mode: 0o444, TempPrefix: filepath.Join(dir, "tmp_pack_")}
	staged := options.TempPrefix + rand.Text()
	defer os.Remove(staged)
	if err := atomicfile.Write(staged, pack.Bytes(), options); err != nil {
		return "", err
	}
	// go-git fails on a pack without an index, so the index goes first. `git gc` removes an index without a pack,
	// so the pack is on disk already, and follows at once.
	name := filepath.Join(dir, "pack-"+checksum.String())
	if err := atomicfile.Write(name+".idx", encodedIndex.Bytes(), options); err != nil {
		return "", err
	}
	if err := os.Rename(staged, name+".pack"); err != nil {
		return "", err
	}
	d.reindex()
	return name + ".pack", nil
}

func (d *disk) reindex() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.Reindex()
}
