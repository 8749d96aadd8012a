package git

import (
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"sluice.dev/sluice/internal/tree"
)

// A draft is the content of the next commit, held in memory.
type draft struct {
	base    *Snapshot
	root    plumbing.Hash
	objects []rawObject
	// changes has one element for each update.
	changes []change
}

// A change lists the files that an update adds, changes and removes.
type change struct {
	environment             string
	added, changed, removed []string
}

func (c change) empty() bool { return len(c.added)+len(c.changed)+len(c.removed) == 0 }

func newDraft(base *Snapshot, updates []Update) (*draft, error) {
	d := &draft{base: base}
	folders := map[string]plumbing.Hash{}
	for _, update := range updates {
		change, folder, err := d.apply(update)
		if err != nil && !errors.Is(err, ErrSkip) {
			return nil, err
		}
		d.changes = append(d.changes, change)
		if !change.empty() {
			folders[update.Path] = folder
		}
	}
	var err error
	d.root = base.root
	if len(folders) > 0 {
		d.root, err = d.graft(base.root, folders)
	}
	return d, err
}

// apply stores the folder that an update makes, unless it changes nothing.
func (d *draft) apply(update Update) (c change, folder plumbing.Hash, err error) {
	if update.Load != nil {
		update.Tree, err = update.Load(d.base)
	}
	var replaced, kept []object.TreeEntry
	if err == nil && update.Tree != nil {
		replaced, kept, err = d.base.divide(update)
	}
	if err == nil && update.Gate != nil {
		err = update.Gate(d.base)
	}
	if err != nil || update.Tree == nil {
		return c, folder, err
	}
	c, err = d.base.compare(replaced, update.Tree)
	if err != nil {
		return c, folder, err
	}
	if c.empty() {
		d.base.learnFolder(update.Path, update.Tree)
		return c, folder, nil
	}
	folder, err = d.addFolder(update.Tree.Files, kept)
	if err == nil {
		d.base.learn(folder, update.Tree)
	}
	return c, folder, err
}

func (s *Snapshot) compare(old []object.TreeEntry, next *tree.Tree) (change, error) {
	before := map[string]object.TreeEntry{}
	err := s.walk("", old, func(name string, entry object.TreeEntry) error {
		if entry.Mode != filemode.Dir {
			before[name] = entry
		}
		return nil
	})
	c := change{environment: next.Environment}
	for _, file := range next.Files {
		entry, found := before[file.Path]
		delete(before, file.Path)
		if !found {
			c.added = append(c.added, file.Path)
		} else if entry.Mode != filemode.Regular || entry.Hash != plumbing.ComputeHash(plumbing.BlobObject, file.Data) {
			c.changed = append(c.changed, file.Path)
		}
	}
	c.removed = slices.Sorted(maps.Keys(before))
	return c, err
}

// addFolder stores files, whose paths are relative to the folder, beside the entries that it keeps.
func (d *draft) addFolder(files []tree.File, entries []object.TreeEntry) (plumbing.Hash, error) {
	subfolders := map[string][]tree.File{}
	for _, file := range files {
		if name, rest, nested := strings.Cut(file.Path, "/"); nested {
			subfolders[name] = append(subfolders[name], tree.File{Path: rest, Data: file.Data})
			continue
		}
		entries = append(entries, object.TreeEntry{Name: file.Path, Mode: filemode.Regular, Hash: d.addRaw(plumbing.BlobObject, file.Data)})
	}
	for _, name := range slices.Sorted(maps.Keys(subfolders)) {
		hash, err := d.addFolder(subfolders[name], nil)
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	return d.addTree(entries)
}

// graft returns the base's folder with the given folders, whose paths are relative to it, put in place.
func (d *draft) graft(folder plumbing.Hash, folders map[string]plumbing.Hash) (plumbing.Hash, error) {
	if whole, found := folders[""]; found {
		return whole, nil
	}
	entries, err := d.base.entries(folder)
	if err != nil {
		return plumbing.ZeroHash, err
	}
	below := map[string]map[string]plumbing.Hash{}
	for path, hash := range folders {
		name, rest, _ := strings.Cut(path, "/")
		if below[name] == nil {
			below[name] = map[string]plumbing.Hash{}
		}
		below[name][rest] = hash
	}
	old := map[string]plumbing.Hash{}
	for _, entry := range entries {
		old[entry.Name] = entry.Hash
	}
	entries = slices.DeleteFunc(entries, func(e object.TreeEntry) bool { return below[e.Name] != nil })
	for _, name := range slices.Sorted(maps.Keys(below)) {
		hash, err := d.graft(old[name], below[name])
		if err != nil {
			return plumbing.ZeroHash, err
		}
		entries = append(entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	return d.addTree(entries)
}

func (d *draft) addTree(entries []object.TreeEntry) (plumbing.Hash, error) {
	sort.Sort(object.TreeEntrySorter(entries))
	return d.add(&object.Tree{Entries: entries})
}

// add stores an object. Objects are added after those that they name, and are written in that order.
func (d *draft) add(value object.Object) (plumbing.Hash, error) {
	encoded := &plumbing.MemoryObject{}
	if err := value.Encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	data, err := contentOf(encoded)
	return d.addRaw(encoded.Type(), data), err
}

func (d *draft) addRaw(kind plumbing.ObjectType, data []byte) plumbing.Hash {
	hash := plumbing.ComputeHash(kind, data)
	d.objects = append(d.objects, rawObject{kind, hash, data})
	return hash
}
