package git

import (
	"context"
	"os"
	"slices"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"sluice.dev/sluice/internal/tree"
)

// stockBytes is about how much of the trees is in memory at once, and goes in one pack.
const stockBytes = 8 << 20

// Coming is a tree that is about to be committed on a branch, or beside it.
type Coming struct {
	Base *Snapshot
	Tree tree.Lazy
	// Changes counts the files that differ.
	Changes int
}

// A stock is what [Stock] knows a repository to have: the objects, and the files of the packs that it wrote.
type stock struct {
	objects map[plumbing.Hash]bool
	packs   []string
}

// Stock stores many branches' files in a few packs of their local repository, where each commit would write a file for each.
// It moves no ref, and only saves time: a commit stores whatever is missing, and reports what went wrong. It must not overlap with a write.
func Stock(ctx context.Context, coming []Coming) {
	byDisk := map[*disk][]Coming{}
	for _, c := range coming {
		if l, isLocal := c.Base.connection.(*local); isLocal {
			byDisk[l.store] = append(byDisk[l.store], c)
		}
	}
	for d, all := range byDisk {
		changes := 0
		for _, c := range all {
			changes += c.Changes
		}
		// One commit makes its own pack.
		if changes < packFrom || !slices.ContainsFunc(all, func(c Coming) bool { return c.Base != all[0].Base }) {
			continue
		}
		if all[0].Base.connection.(*local).create() == nil {
			d.stock, _ = d.fill(ctx, all)
		}
	}
}

func (d *disk) fill(ctx context.Context, coming []Coming) (stock, error) {
	// This lists the loose objects once. One that appears later is only stored twice.
	listed := filesystem.NewStorageWithOptions(osfs.New(d.dir), cache.NewObjectLRU(cachedBytes), filesystem.Options{ExclusiveAccess: true})
	filled := stock{objects: map[plumbing.Hash]bool{}}
	var batch []rawObject
	size := 0
	for i, c := range coming {
		var folder draft
		if _, err := folder.addFolder(c.Tree.Load().Files, nil); err != nil {
			return stock{}, err
		}
		for _, object := range folder.objects {
			if !filled.objects[object.hash] && listed.HasEncodedObject(object.hash) != nil {
				object.data = slices.Clone(object.data) // A few new files must not keep their whole tree in memory.
				batch = append(batch, object)
				size += len(object.data)
			}
			filled.objects[object.hash] = true
		}
		if err := ctx.Err(); err != nil {
			return stock{}, err
		}
		if len(batch) == 0 || size < stockBytes && i < len(coming)-1 {
			continue
		}
		pack, err := d.addPack(batch)
		if err != nil {
			return stock{}, err
		}
		filled.packs = append(filled.packs, pack)
		batch = nil
		size = 0
	}
	return filled, nil
}

// unstocked returns the objects that are not known to be in the repository. Until a commit names them, `git repack` may drop those that were.
func (d *disk) unstocked(objects []rawObject) []rawObject {
	for _, pack := range d.stock.packs {
		if _, err := os.Stat(pack); err != nil {
			d.reindex()
			return objects
		}
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o rawObject) bool { return d.stock.objects[o.hash] })
}
