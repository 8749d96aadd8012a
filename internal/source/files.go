package source

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/yamlio"
)

var (
	errAbsolute    = errors.New("is an absolute path, which would differ from machine to machine")
	errOutside     = errors.New("is outside the project")
	errLinkOutside = errors.New("goes through a link that is absolute or leaves the project")
	errLinkLoop    = errors.New("goes through links that lead in a circle")
	errNotFile     = errors.New("is not a regular file")
)

// maxLinks is how many links one path may go through, as on Linux.
const maxLinks = 40

var absolute = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)

// join returns the name, in the project, of a path that was written in dir.
func join(dir, written string) (string, error) {
	if absolute.MatchString(written) {
		return "", errAbsolute
	}
	name := path.Join(".", dir, written)
	if name == ".." || strings.HasPrefix(name, "../") || graftOf(name) != graftOf(dir) {
		return "", errOutside
	}
	return name, nil
}

// files is the project as one source reads it. It is not safe for concurrent use.
type files struct {
	fsys   fs.FS
	prefix string
	known  map[string]entry
	// remote supplies the URLs in kustomizations, and grafts holds them during a build. Either may be nil.
	remote project.Remote
	grafts *grafts
	// standIns holds the content of the files that an agent writes before it builds.
	standIns map[string][]byte
}

// An entry is a file or a folder, under its name without links.
type entry struct {
	name string
	mode fs.FileMode
	// info is nil for the root.
	info fs.FileInfo
}

func newFiles(fsys fs.FS, prefix string) *files {
	return &files{fsys: fsys, prefix: prefix, known: onlyRoot()}
}

// onlyRoot is what is known of a file system before anything is looked up.
func onlyRoot() map[string]entry { return map[string]entry{".": {name: ".", mode: fs.ModeDir}} }

// find follows the links in a clean name, as long as they stay inside the project.
func (f *files) find(name string) (entry, error) { return f.follow(name, 0) }

func (f *files) follow(name string, links int) (entry, error) {
	if found, ok := f.known[name]; ok {
		return found, nil
	}
	parent, err := f.follow(path.Dir(name), links)
	if err != nil {
		return entry{}, err
	}
	found := entry{name: path.Join(parent.name, path.Base(name))}
	info, err := fs.Lstat(f.fsys, found.name)
	if err != nil {
		return entry{}, err
	}
	found.mode = info.Mode()
	found.info = info
	if found.mode&fs.ModeSymlink != 0 {
		if links == maxLinks {
			return entry{}, errLinkLoop
		}
		target, err := fs.ReadLink(f.fsys, found.name)
		if err != nil {
			return entry{}, err
		}
		target, err = join(parent.name, filepath.ToSlash(target))
		if err != nil {
			return entry{}, errLinkOutside
		}
		found, err = f.follow(target, links+1)
		if err != nil {
			return entry{}, err
		}
	}
	f.known[name] = found
	return found, nil
}

func (f *files) read(name string) ([]byte, error) {
	if text, written := f.standIns[name]; written {
		return text, nil
	}
	found, err := f.find(name)
	if err != nil {
		return nil, err
	}
	if !found.mode.IsRegular() {
		return nil, errNotFile // Reading a pipe would never end.
	}
	file, err := f.fsys.Open(found.name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return yamlio.ReadAll(f.shown(name), file)
}

// shown returns a file's name as positions give it.
func (f *files) shown(name string) string {
	if tree, inside, found := f.grafts.find(name); found {
		return tree.Prefix + inside
	}
	if assembled, ok := f.assembled(); ok {
		return assembled.Shown(name)
	}
	return f.prefix + name
}

func (f *files) assembled() (AssembledFS, bool) {
	fsys := f.fsys
	if f.grafts != nil {
		fsys = f.grafts.below
	}
	assembled, ok := fsys.(AssembledFS)
	return assembled, ok
}

// filesOfSource returns the files that a source reads, with the means to follow the URLs in them.
func filesOfSource(source project.Source) *files {
	files := newFiles(source.FS, source.Prefix)
	files.remote = source.Remote
	return files
}
