package project

import (
	"errors"
	"io/fs"
	"os"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/inject/embed"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/yamlio"
)

// checkReach refuses a package that imports or embeds a file from outside the project, as CUE follows any link.
// It returns the size of the project's files that the package is made of.
func (m *module) checkReach(instance *build.Instance) (size int64, err error) {
	if m.root == "" {
		return 0, nil
	}
	for _, part := range append(instance.Dependencies(), instance) {
		for _, file := range part.Files {
			name, inside := m.inProject(file.Filename)
			if !inside {
				continue // It is another module's.
			}
			own, err := m.sizeOf(name, doc.Pos{File: m.prefix + name})
			if err != nil {
				return 0, err
			}
			embedded, err := m.sizeOfEmbedded(name, file)
			if err != nil {
				return 0, err
			}
			size += own + embedded
		}
	}
	return size, nil
}

func (m *module) sizeOfEmbedded(name string, file *ast.File) (total int64, err error) {
	embeds, _ := embed.EmbeddedPaths(name, file) // CUE is about to report a bad attribute, or a missing file.
	for _, e := range embeds {
		matches, _ := e.FindAll(os.DirFS(m.root))
		for _, match := range matches {
			size, err := m.sizeOf(match, doc.Pos{File: m.prefix + name, Line: e.Attribute.Pos.Line()})
			if err != nil {
				return 0, err
			}
			total += size
		}
	}
	return total, nil
}

// sizeOf returns the size of a file that CUE may read. What is missing is left for CUE to report.
func (m *module) sizeOf(name string, pos doc.Pos) (int64, error) {
	info, err := fs.Stat(m.fs, name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), err == nil && info.IsDir():
		return 0, nil
	case err != nil:
		return 0, findings.Configf(pos, "%q is outside the project, or goes through a link that is absolute or leaves it.", name).
			WithFix("keep the file itself inside the project")
	case !info.Mode().IsRegular():
		return 0, findings.Configf(pos, "%q is not a regular file.", name).WithFix("replace it with the file itself")
	}
	return info.Size(), yamlio.CheckSize(m.prefix+name, info.Size())
}
