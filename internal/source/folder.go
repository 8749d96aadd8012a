package source

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"syscall"

	"sigs.k8s.io/kustomize/api/konfig"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/watchdog"
	"sluice.dev/sluice/internal/yamlio"
)

// A Folder is a folder of a tree, read as an agent reads it. No path and no link leads out of the tree.
// Its errors are findings, which have no place unless a file is at fault. It is not safe for concurrent use.
type Folder struct {
	tree  project.Tree
	files *files
}

// An AssembledFS holds files from several places, as an agent's artifact may.
type AssembledFS interface {
	fs.FS
	// Shown returns the name that a file or a folder has in positions.
	Shown(name string) string
}

// An OmittedError is how a file system says that it leaves out a file which the user can see.
type OmittedError struct {
	// Reason is a clause about the file, and Fix is a finding's.
	Reason, Fix string
}

func (e OmittedError) Error() string { return e.Reason }

// OpenFolder returns the folder at a path below tree.Dir.
func OpenFolder(tree project.Tree, written string) (Folder, error) {
	f := Folder{tree, newFiles(tree.FS, tree.Prefix)}
	f.files.remote = tree.Remote
	return f.Sub(written)
}

// Sub returns the folder at a path that is relative to f.
func (f Folder) Sub(written string) (Folder, error) {
	found, err := f.find(written)
	if err == nil && !found.mode.IsDir() {
		err = findings.Configf(doc.Pos{}, "%q is a file, and a folder is needed here.", written).WithFix("name the folder that holds it")
	}
	f.tree.Dir = found.name
	return f, err
}

func (f Folder) find(written string) (entry, error) {
	name, err := join(f.tree.Dir, written)
	if err != nil {
		return entry{}, aboutRepository(pathFinding(written, err))
	}
	found, err := f.files.find(name)
	if err != nil {
		return entry{}, aboutRepository(pathFinding(name, err))
	}
	return found, nil
}

// Tree returns f's tree, with f as its Dir.
func (f Folder) Tree() project.Tree { return f.tree }

// Shown returns the name that a path has in positions.
func (f Folder) Shown(written string) string { return f.files.shown(path.Join(f.tree.Dir, written)) }

// Stat returns the type of what a path leads to, and false if there is nothing.
func (f Folder) Stat(written string) (mode fs.FileMode, exists bool) {
	found, err := f.find(written)
	return found.mode, err == nil
}

// LeadsNowhere reports whether a path stays in the tree, and no file is there. A link may lead nowhere too.
func (f Folder) LeadsNowhere(written string) bool {
	name, err := join(f.tree.Dir, written)
	if err == nil {
		_, err = f.files.find(name)
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Entries lists f.
func (f Folder) Entries() ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.tree.FS, f.tree.Dir)
	return entries, asPathFinding(f.tree.Dir, err)
}

// ReadFile returns a file's content, and its name in positions.
func (f Folder) ReadFile(written string) (text []byte, shown string, err error) {
	found, err := f.find(written)
	if err != nil {
		return nil, "", err
	}
	text, err = f.files.read(found.name)
	return text, f.files.shown(found.name), asPathFinding(found.name, err)
}

// HasKustomization reports whether f holds a file that kustomize looks for.
func (f Folder) HasKustomization() bool { return f.files.kustomizationIn(f.tree.Dir) != "" }

// Kustomization returns f's kustomization as it is written, or nil if it has none.
func (f Folder) Kustomization() (*doc.Node, error) {
	name := f.files.kustomizationIn(f.tree.Dir)
	if name == "" {
		return nil, nil
	}
	text, shown, err := f.ReadFile(path.Base(name))
	if err != nil {
		return nil, err
	}
	root, err := yamlio.ReadOne(shown, text)
	if err == nil && !root.IsSet() {
		root = doc.Map().At(doc.Pos{File: shown, Line: 1})
	}
	return root, err
}

// BuildOptions say how an agent runs kustomize.
type BuildOptions struct {
	// Kustomization, if set, stands for the folder's own, which need not exist. Findings use its positions.
	Kustomization *doc.Node
	// Unrestricted lets a kustomization read files outside its own folder.
	Unrestricted bool
	// Inflate, if set, renders the entries of helmCharts, as --enable-helm has the helm program do.
	Inflate func(HelmChart) ([]*objects.Object, error)
	// KeepCiphertext lets a generator read a file that SOPS encrypted, for an agent that decrypts it first.
	KeepCiphertext bool
	// OpensBlock reports whether the string at a position is a literal block. If it is set, what a patch or a generator's file brings in gets its own line.
	OpensBlock func(doc.Pos) bool
}

// Build runs kustomize on f. The objects are the caller's to edit, and there may be none.
func (f Folder) Build(options BuildOptions, dog *watchdog.Dog) ([]*objects.Object, findings.List) {
	defer dog.Watch(Reading(f.tree.Dir))()
	files := newFiles(f.tree.FS, f.tree.Prefix)
	files.remote = f.tree.Remote
	b := newBuild(files, f.tree.Dir)
	b.unrestricted = options.Unrestricted
	b.inflation = newInflation(f.tree, options.Inflate)
	b.keepsCiphertext = options.KeepCiphertext
	b.opensBlock = options.OpensBlock
	if k := options.Kustomization; k != nil {
		if k.Get("resources").Len() == 0 && k.Without("apiVersion").Without("kind").Without("resources").Len() == 0 {
			return nil, nil // Kustomize refuses an empty one.
		}
		b.standIn(cmp.Or(files.kustomizationIn(f.tree.Dir), path.Join(f.tree.Dir, konfig.DefaultKustomizationFileName())), k)
	}
	all, found := b.build()
	for i := range found {
		found[i] = aboutRepository(found[i])
	}
	return all, found
}

// standIn makes a kustomization the content of a file.
func (b *build) standIn(name string, k *doc.Node) {
	b.files.known[name] = entry{name: name}
	b.files.standIns = map[string][]byte{name: yamlio.Append(nil, k)}
	b.parsed = map[string][]yamlio.Document{name: {{Root: k}}}
}

// mentionInStandIn is [build.mention] for a kustomization that has no text of its own.
func (b *build) mentionInStandIn(name, word string) doc.Pos {
	k := b.parsed[name][0].Root
	pos := k.Pos()
	k.Any(func(n *doc.Node) bool {
		if withoutKey(n.Str()) == word {
			pos = n.Pos().Or(pos)
		}
		return withoutKey(n.Str()) == word
	})
	return pos
}
