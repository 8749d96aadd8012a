package project

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/mod/modfile"

	"sluice.dev/sluice"
	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/watchdog"
	"sluice.dev/sluice/internal/yamlio"
)

const (
	modulePath = "sluice.dev/sluice"
	moduleFile = "cue.mod/module.cue"
	vendorDir  = "cue.mod/pkg/" + modulePath + "/"
	// moduleCache is in the name of every file that CUE has downloaded.
	moduleCache = "/mod/extract/"
)

// module is a CUE module that packages are compiled from: the project, the
// one embedded in the binary, or a remote bundle's.
type module struct {
	fs      fs.FS
	root    string // on disk; empty for any but the project
	prefix  string
	own     bool // the module is Sluice's, so cue/ holds the shared packages
	overlay map[string]load.Source
	context *cue.Context // builds the data that goes into packages
	names   sync.Map     // CUE's file names to ours
	dog     *watchdog.Dog
	remote  Remote
	hasDeps bool   // it needs modules from a CUE registry
	mount   string // where CUE sees a remote tree
	top     string // the folder of that tree that holds cue.mod
}

func builtinModule() *module {
	return &module{fs: sluice.Builtin(), prefix: builtinPrefix, own: true, context: cuecontext.New()}
}

func projectModule(root string) (*module, error) {
	m := &module{fs: confinedFS(root), root: root, context: cuecontext.New()}
	text, err := fs.ReadFile(m.fs, moduleFile)
	if err != nil {
		return nil, findings.Configf(doc.Pos{File: moduleFile}, "The project's module file cannot be read: %v.", err).
			WithFix("run `cue mod init example.com/NAME`")
	}
	file, err := modfile.ParseNonStrict(yamlio.ToUTF8(text), filepath.Join(root, moduleFile))
	if err != nil {
		return nil, m.explain(err, scope{pos: doc.Pos{File: moduleFile}})
	}
	m.hasDeps = len(file.Deps) > 0
	m.own = file.ModuleRootPath() == modulePath
	if m.own {
		return m, nil
	}
	return m, m.overlayShared()
}

// overlayShared lays the embedded cue/ over the project's copy, so that what a
// bundle imports always matches the binary.
func (m *module) overlayShared() error {
	m.overlay = map[string]load.Source{}
	onDisk := func(name string) string { return filepath.Join(m.root, filepath.FromSlash(name)) }
	err := fs.WalkDir(m.fs, vendorDir+"cue", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			m.overlay[onDisk(name)] = load.FromString("") // hides a file of another version
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fs.WalkDir(sluice.Builtin(), "cue", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(sluice.Builtin(), name)
		m.overlay[onDisk(vendorDir+name)] = load.FromBytes(text)
		return err
	})
}

// cuePackage is a compiled package. Each has a context of its own: only data
// passes between them.
type cuePackage struct {
	*module
	dir     string
	value   cue.Value
	outline *outline
	pos     doc.Pos
	size    int64 // of its files, in bytes
	// texts has the bytes of each of the project's files that CUE parsed, by CUE's name for it.
	texts *sync.Map
	// constants is set for a bundle, which is evaluated many times.
	constants *constants
	// reads has the project's files that it depends on. It may be nil for another module's package.
	reads *reads.Log
	// warnings are about the files in dir that are no part of it.
	warnings findings.List
}

// compile builds the package in dir. It fails if the package cannot be read or
// compiled; errors of evaluation stay in the value.
func (m *module) compile(dir string) (*cuePackage, error) {
	return m.compileEdited(dir, func([]*ast.File) {})
}

// compileEdited lets edit change the package's syntax first. Positions stay those of the files as written.
func (m *module) compileEdited(dir string, edit func([]*ast.File)) (*cuePackage, error) {
	where := scope{pos: doc.Pos{File: m.prefix + dir}}
	log := reads.NewLog(m.fs)
	if err := m.checkPackageFiles(log, dir); err != nil {
		return nil, err
	}
	config := m.loadConfig()
	texts := new(sync.Map)
	config.Overlay = m.overlayFor(log, dir)
	config.ParseFile = m.logParsing(log, texts)
	instance := load.Instances([]string{"./" + m.belowTop(dir)}, config)[0]
	if instance.Err != nil {
		return nil, m.explain(instance.Err, where)
	}
	size, err := m.checkReach(instance)
	if err != nil {
		return nil, err
	}
	pkg := &cuePackage{module: m, dir: dir, size: size, texts: texts, outline: outlineOf(instance.Files), pos: where.pos}
	if m.root != "" {
		m.logPackage(log, instance)
		pkg.reads = log
		pkg.warnings = m.testFiles(log, dir)
	}
	if len(instance.Files) > 0 {
		pkg.pos = doc.Pos{File: m.fileName(instance.Files[0].Filename), Line: 1}
	}
	edit(instance.Files)
	defer pkg.watch()()
	pkg.value = cuecontext.New().BuildInstance(instance)
	if err := pkg.value.Err(); err != nil && pkg.value.BuildInstance() == nil {
		return nil, m.explain(err, where)
	}
	return pkg, nil
}

// overlayFor also blanks an editor's locks in dir: links that lead nowhere, which CUE would stumble on.
func (m *module) overlayFor(files fs.FS, dir string) map[string]load.Source {
	if m.root == "" {
		return m.overlay
	}
	overlay := map[string]load.Source{}
	maps.Copy(overlay, m.overlay)
	entries, _ := fs.ReadDir(files, dir) // checkPackageFiles has met any error.
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink && strings.HasPrefix(entry.Name(), ".#") {
			overlay[filepath.Join(m.root, filepath.FromSlash(dir), entry.Name())] = load.FromString("")
		}
	}
	return overlay
}

func (m *module) loadConfig() *load.Config {
	config := &load.Config{Dir: m.root, ModuleRoot: m.root}
	if m.mount != "" {
		config.Dir = m.mounted(m.top)
		config.ModuleRoot = m.mounted(m.top)
	} else if m.root == "" {
		config.FS = m.fs
		config.Dir = "/"
		config.ModuleRoot = "/"
	}
	if !m.hasDeps {
		config.Env = []string{"CUE_REGISTRY=none"} // So that not even a mistyped import reaches for the network.
	}
	return config
}

func (m *module) belowTop(dir string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path.Join("/", dir), path.Join("/", m.top)), "/")
}

// fileName turns CUE's name for a file into the one that users see.
func (m *module) fileName(cueName string) string {
	if name, ok := m.names.Load(cueName); ok {
		return name.(string)
	}
	name := m.prefix + strings.TrimPrefix(cueName, "/")
	if !filepath.IsAbs(cueName) && !path.IsAbs(cueName) {
		name = cueName // from a filled input, and already ours
	} else if rel, err := filepath.Rel(m.root, cueName); m.root != "" && err == nil {
		name = filepath.ToSlash(rel)
	} else if rel, err := filepath.Rel(m.mount, cueName); m.mount != "" && err == nil {
		name = m.prefix + filepath.ToSlash(rel)
	}
	if _, shared, ok := strings.Cut(name, vendorDir); ok {
		name = builtinPrefix + shared
	} else if _, cached, ok := strings.Cut(name, moduleCache); ok && m.hasDeps {
		name = cached // MODULE@VERSION/FILE, wherever this machine keeps it
	}
	m.names.Store(cueName, name)
	return name
}

// isShared reports whether a file belongs to Sluice's shared packages. A
// position there tells users less than their own line that used it.
func (m *module) isShared(name string) bool {
	return strings.HasPrefix(name, builtinPrefix+"cue/") || m.own && strings.HasPrefix(name, "cue/")
}
