package git

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
)

// refFiles reads the refs of a local repository. go-git scans all of packed-refs for each one, even one that does not exist.
// Calls may overlap.
type refFiles struct {
	dir   string
	mutex sync.Mutex
	// parsed is from the file that stamp describes. Git replaces that file, and never edits it.
	parsed packedRefs
	stamp  fs.FileInfo
}

// packedRefs holds the id of each packed ref, and one ref's name for each folder that the names pass through.
type packedRefs struct{ ids, folders map[string]string }

// find returns [plumbing.ErrReferenceNotFound] if there is no such ref. The loose file comes first, as git deletes it after packing.
func (f *refFiles) find(name plumbing.ReferenceName) (*plumbing.Reference, error) {
	loose, err := os.ReadFile(filepath.Join(f.dir, filepath.FromSlash(name.String())))
	if err == nil && len(loose) > 0 {
		return plumbing.NewReferenceFromStrings(name.String(), strings.TrimSpace(string(loose))), nil
	}
	packed, err := f.packed()
	if err != nil {
		return nil, err
	}
	id, found := packed.ids[name.String()]
	if !found {
		return nil, plumbing.ErrReferenceNotFound
	}
	return plumbing.NewReferenceFromStrings(name.String(), id), nil
}

func (f *refFiles) packed() (packedRefs, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	name := filepath.Join(f.dir, "packed-refs")
	now, err := os.Stat(name)
	if err == nil && os.SameFile(now, f.stamp) && now.Size() == f.stamp.Size() && now.ModTime().Equal(f.stamp.ModTime()) {
		return f.parsed, nil
	}
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return packedRefs{}, nil
	}
	if err != nil {
		return packedRefs{}, err
	}
	parsed, err := parsePackedRefs(string(text))
	if err == nil {
		f.parsed = parsed
		f.stamp = now
	}
	return parsed, err
}

func parsePackedRefs(text string) (packedRefs, error) {
	packed := packedRefs{ids: map[string]string{}, folders: map[string]string{}}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if line == "" || line[0] == '#' || line[0] == '^' {
			continue
		}
		id, name, found := strings.Cut(line, " ")
		if !found {
			return packedRefs{}, errors.New("the repository's packed-refs is damaged")
		}
		packed.ids[name] = id
		for folder := path.Dir(name); strings.Contains(folder, "/") && packed.folders[folder] == ""; folder = path.Dir(folder) {
			packed.folders[folder] = name
		}
	}
	return packed, nil
}

// clashing returns a ref that is inside name or that name is inside, or "".
func (p packedRefs) clashing(name string) string {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if _, found := p.ids[folder]; found {
			return folder
		}
	}
	return p.folders[name]
}
