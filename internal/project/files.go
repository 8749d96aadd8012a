package project

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice"
)

// builtinPrefix goes before the name of a file that is embedded in the binary.
const builtinPrefix = "builtin:"

// Find returns the nearest folder, from start upward, that holds a cue.mod.
func Find(start string) (string, error) {
	start, err := filepath.Abs(start)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(start); err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, "cue.mod")); err == nil && info.IsDir() {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("no project here: neither %s nor a folder above it has a cue.mod; `sluice init` makes one", start)
		}
	}
}

// FS returns the project's files. No path or link leads out of them.
func (p *Project) FS() fs.FS { return confinedFS(p.Root) }

// ReadFile returns the text of a file as a position names it.
func (p *Project) ReadFile(name string) ([]byte, error) {
	if name, ok := strings.CutPrefix(name, builtinPrefix); ok {
		return fs.ReadFile(sluice.Builtin(), name)
	}
	if isLocation(name) && p.Remote() != nil {
		return p.Remote().ReadFile(name)
	}
	return fs.ReadFile(p.FS(), name)
}

// confinedFS is an [os.Root] that holds no handle, so a Project needs no Close.
type confinedFS string

func (dir confinedFS) Open(name string) (fs.File, error) { return inRoot(dir, name, fs.FS.Open) }

// Stat spares [fs.Stat] from opening the file, which would block on a named pipe.
func (dir confinedFS) Stat(name string) (fs.FileInfo, error) { return inRoot(dir, name, fs.Stat) }

// Lstat and ReadLink implement [fs.ReadLinkFS], so that a source can tell where a link leads.
func (dir confinedFS) Lstat(name string) (fs.FileInfo, error) { return inRoot(dir, name, fs.Lstat) }
func (dir confinedFS) ReadLink(name string) (string, error)   { return inRoot(dir, name, fs.ReadLink) }

func inRoot[T any](dir confinedFS, name string, use func(fs.FS, string) (T, error)) (none T, _ error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return none, err
	}
	defer root.Close()
	return use(root.FS(), name)
}

// onDisk returns the package's folder, or "" for one that is embedded.
func (pkg *cuePackage) onDisk() string {
	if pkg.root == "" {
		return ""
	}
	return filepath.Join(pkg.root, filepath.FromSlash(pkg.dir))
}

// Catalog returns the names of the built-in bundles, sorted.
func Catalog() []string { return bundleNames(sluice.Builtin()) }

// bundleNames lists the folders of bundles/ that hold CUE files.
func bundleNames(fsys fs.FS) []string {
	files, _ := fs.Glob(fsys, "bundles/*/*.cue") // the pattern is well formed
	for i, file := range files {
		files[i] = path.Base(path.Dir(file))
	}
	return slices.Compact(files)
}
