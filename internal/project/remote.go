package project

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/mod/modfile"

	"sluice.dev/sluice"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/images"
)

// A Remote supplies content from outside the project, exactly as sluice.lock pins it.
// It is safe for concurrent use. Its errors are findings, which have no place unless the lock is at fault.
type Remote interface {
	// Tree returns the files at git+URL#REF[:PATH] or oci://HOST/REPO[:TAG|@DIGEST][#PATH].
	Tree(location string) (Tree, error)
	// File returns the content of an HTTP URL. What accept refuses is not pinned.
	File(url string, accept func([]byte) error) ([]byte, error)
	// Chart returns a chart's archive. Without a repo, name is an oci:// reference or the archive's URL.
	Chart(repo, name, version string) ([]byte, error)
	// PinsImages reports whether images are pinned, and ImageDigest returns the pin of one.
	PinsImages() (bool, error)
	ImageDigest(image string) (string, error)
	// ImageMetadata returns what the lock knows of images, or nil if they are not inspected.
	ImageMetadata() (images.Catalog, error)
	// ReadFile returns a file of a tree that was asked for, as a position names it.
	ReadFile(name string) ([]byte, error)
}

// ErrUnpinned is in a [Remote]'s error if the lock does not have what was asked for.
var ErrUnpinned = errors.New("not pinned")

// A Tree is a repository at one commit, or an artifact.
type Tree struct {
	FS fs.FS
	// Dir is the folder, in FS, that the location names.
	Dir string
	// Prefix goes before the names of FS's files in positions.
	Prefix string
	// Remote supplies what the tree's own files name.
	Remote Remote
}

// UseRemote gives the project its remote content. Call it before asking for an environment.
func (p *Project) UseRemote(remote Remote) {
	p.module.remote = remote
	p.catalog.remote = remote
}

// Remote returns what [Project.UseRemote] was given, or nil.
func (p *Project) Remote() Remote { return p.module.remote }

// plainModule is the module file of a remote bundle that brings none.
const plainModule = "module: \"sluice.invalid/bundle\"\nlanguage: version: \"v0.16.0\"\n"

// mountPoint is where CUE believes a remote tree to be. Nothing is there on disk.
const mountPoint = "/.sluice-remote-bundle"

// isLocation reports whether a bundle's or a file's name is in a remote tree.
func isLocation(name string) bool {
	return strings.HasPrefix(name, "git+") || strings.HasPrefix(name, "oci://")
}

// remoteBundle returns the module and the folder of the bundle at a location.
func (p *Project) remoteBundle(location string) (*module, string, error) {
	if p.Remote() == nil {
		return nil, "", findings.Configf(doc.Pos{}, "The bundle is remote, and nothing here fetches it.").WithFix("copy it into bundles/")
	}
	tree, err := p.Remote().Tree(location)
	if err != nil {
		return nil, "", err
	}
	entries, _ := fs.ReadDir(tree.FS, tree.Dir) // Tree has seen that it is a folder.
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() && path.Ext(e.Name()) == ".cue" }) {
		return nil, "", findings.Configf(doc.Pos{}, "There is no CUE file in %s.", tree.Prefix+tree.Dir).
			WithFix("end the location with the bundle's folder: :PATH for git, #PATH for OCI")
	}
	m := &module{fs: tree.FS, prefix: tree.Prefix, remote: tree.Remote, context: cuecontext.New(), dog: p.module.dog}
	return m, tree.Dir, m.surround(tree.Dir)
}

// surround finds the module that a folder is in, or makes one of the folder, and gives it the shared packages.
func (m *module) surround(dir string) error {
	text := []byte(plainModule)
	m.top = dir
	for above := dir; ; above = path.Dir(above) {
		if stated, err := fs.ReadFile(m.fs, path.Join(above, moduleFile)); err == nil {
			m.top = above
			text = stated
			break
		}
		if above == "." {
			break
		}
	}
	name := path.Join(m.top, moduleFile)
	file, err := modfile.ParseNonStrict(text, "/"+name)
	if err != nil {
		return m.explain(err, scope{pos: doc.Pos{File: m.prefix + name}})
	}
	m.mount, err = filepath.Abs(mountPoint)
	if err != nil {
		return err
	}
	m.hasDeps = len(file.Deps) > 0
	m.overlay = map[string]load.Source{m.mounted(name): load.FromBytes(text)}
	vendor := path.Join(m.top, vendorDir)
	if err := m.show(m.fs, m.top, ".", vendor); err != nil || file.ModuleRootPath() == modulePath {
		return err
	}
	return m.show(sluice.Builtin(), "cue", vendor, "")
}

// show lets CUE see the files below dir, but for one folder, as if they were in the tree's folder at.
// They go in an overlay, as CUE finds neither cue.mod/pkg nor other modules when it loads from an [fs.FS].
func (m *module) show(files fs.FS, dir, at, except string) error {
	return fs.WalkDir(files, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name == except:
			return fs.SkipDir
		}
		if text, err := fs.ReadFile(files, name); err == nil { // A folder, or a link that leads to no file, shows nothing.
			m.overlay[m.mounted(path.Join(at, name))] = load.FromBytes(text)
		}
		return nil
	})
}

func (m *module) mounted(name string) string { return filepath.Join(m.mount, filepath.FromSlash(name)) }

// blame places the findings in err that have no place.
func blame(err error, pos doc.Pos) error {
	found, ok := findings.From(err)
	if !ok {
		return err
	}
	return found.OrAt(pos)
}
