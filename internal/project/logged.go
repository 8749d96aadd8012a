package project

import (
	"bytes"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/inject/embed"
	"cuelang.org/go/cue/parser"

	"sluice.dev/sluice/internal/cache/reads"
	"sluice.dev/sluice/internal/yamlio"
)

// CUE reads the disk itself. So what a package depends on is asked again through a log, erring on the side of more.

// logParsing returns a parser that records each file, and spoils the log if one was edited after CUE read it.
// It puts the project's texts in texts, by CUE's names for them.
func (m *module) logParsing(log *reads.Log, texts *sync.Map) func(string, any, parser.Config) (*ast.File, error) {
	return func(file string, source any, config parser.Config) (*ast.File, error) {
		if text, ok := source.([]byte); ok && m.overlay[file] == nil {
			if name, inside := m.inProject(file); inside {
				texts.Store(file, text)
				if stored, _ := fs.ReadFile(log, name); !decodesTo(stored, text) {
					log.Spoil()
				}
			}
		}
		return parser.ParseFile(file, source, config)
	}
}

// decodesTo reports whether CUE, which drops a byte order mark and repairs the encoding, reads a file's bytes as text.
func decodesTo(stored, text []byte) bool {
	return bytes.Equal(stored, text) || slices.Equal(bytes.Runes(yamlio.ToUTF8(stored)), bytes.Runes(text))
}

// logPackage records everything in the project that could change a loaded package: its files, imports and embedded files.
func (m *module) logPackage(log *reads.Log, instance *build.Instance) {
	logged := map[string]bool{}
	logFolder := func(dir string) {
		if !logged[dir] {
			logged[dir] = true
			for _, name := range log.List(dir, ".cue") {
				_, _ = fs.ReadFile(log, name) // A failure is recorded too.
			}
		}
	}
	for _, part := range append(instance.Dependencies(), instance) {
		for _, home := range []string{"cue.mod/gen", "cue.mod/pkg", "cue.mod/usr"} {
			logFolder(path.Join(home, ast.ParseImportPath(part.ImportPath).Path))
		}
		for _, file := range part.Files {
			name, inside := m.inProject(file.Filename)
			if !inside {
				if !strings.Contains(filepath.ToSlash(file.Filename), moduleCache) { // A module's version never changes.
					log.Spoil()
				}
				continue
			}
			// A file in any folder above could join the package, or start another module.
			for dir := name; dir != "."; {
				dir = path.Dir(dir)
				logFolder(dir)
				logFolder(path.Join(dir, "cue.mod"))
			}
			logEmbedded(log, name, file)
		}
	}
}

func logEmbedded(log *reads.Log, name string, file *ast.File) {
	embeds, _ := embed.EmbeddedPaths(name, file) // A bad attribute fails the render, which is then not cached.
	for _, e := range embeds {
		matches, _ := e.FindAll(log)
		for _, match := range matches {
			_, _ = fs.ReadFile(log, match)
			for dir := path.Dir(match); dir != "."; dir = path.Dir(dir) {
				_, _ = log.Stat(path.Join(dir, "cue.mod")) // CUE embeds nothing from another module.
			}
		}
	}
}

// inProject turns CUE's name for a file into its name in the project.
func (m *module) inProject(file string) (name string, inside bool) {
	name, err := filepath.Rel(m.root, file)
	return filepath.ToSlash(name), m.root != "" && err == nil && filepath.IsLocal(name)
}
