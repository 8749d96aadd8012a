package scaffold

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/yamlio"
)

// A part is a file or folder that a source names, with all that it reads. It stays in place, or is copied, as a whole.
// What it names and does not find is left for the render to report, with the line that names it.
type part struct {
	path string
	// project is never taken in, though it may lie inside the part.
	project string
	// top is the highest path that the part's relative paths pass through.
	top string
	// files maps each name by which a file is reached to its name without links.
	files map[string]string
	// followed holds the folders whose kustomization or Chart.yaml was read.
	followed map[string]bool
}

// A reachedPath is a path as it was reached, and the same path with links resolved. A copy has no links, so it uses name.
type reachedPath struct{ name, real string }

func newPart(project, path string) *part {
	return &part{path: path, project: project, top: path, files: map[string]string{}, followed: map[string]bool{}}
}

func (p *part) start() reachedPath { return reachedPath{p.path, p.path} }

// step follows a path that was written in a folder.
func (p *part) step(dir reachedPath, written string) reachedPath {
	written = filepath.Clean(filepath.FromSlash(written))
	to := reachedPath{filepath.Join(dir.name, written), filepath.Join(dir.real, written)}
	if resolved, err := filepath.EvalSymlinks(to.real); err == nil {
		to.real = resolved
		// A path may climb out of a folder and back in by its name.
		for step := range strings.SplitSeq(written, string(filepath.Separator)) {
			dir.name = filepath.Join(dir.name, step)
			p.top = ancestor(p.top, dir.name)
		}
	}
	return to
}

// addKustomization adds a folder's kustomization, and what that names. A plugin's paths are relative to it too.
func (p *part) addKustomization(dir reachedPath, above ...string) {
	if p.followed[dir.name] || slices.Contains(above, dir.real) {
		return
	}
	p.followed[dir.name] = true
	seen := map[string]bool{}
	for queue := konfig.RecognizedKustomizationFileNames(); len(queue) > 0; queue = queue[1:] {
		switch next := p.step(dir, queue[0]); {
		case isDir(next.real):
			p.addKustomization(next, append(above, dir.real)...)
		case isFile(next.real) && !seen[next.name]:
			seen[next.name] = true
			p.files[next.name] = next.real
			text, _ := os.ReadFile(next.real) // Copying it, or rendering it, fails with the same error.
			queue = append(queue, source.Mentions(filepath.ToSlash(next.name), text)...)
		}
	}
}

// addFolder adds the files below a folder, but for those that skip refuses.
func (p *part) addFolder(dir reachedPath, skip func(base string) bool, above ...string) error {
	if slices.Contains(above, dir.real) || dir.real == p.project && len(above) > 0 {
		return nil
	}
	entries, err := os.ReadDir(dir.real)
	for _, entry := range entries {
		switch next := p.step(dir, entry.Name()); {
		case skip(entry.Name()):
		case isDir(next.real):
			err = errors.Join(err, p.addFolder(next, skip, append(above, dir.real)...))
		case isFile(next.real):
			p.files[next.name] = next.real
		}
	}
	return err
}

// addChart adds a chart's folder, and those of the charts that it takes by a file:// path.
func (p *part) addChart(dir reachedPath) error {
	if p.followed[dir.real] || !isFile(filepath.Join(dir.real, chartFile)) {
		return nil
	}
	p.followed[dir.real] = true
	err := p.addFolder(dir, isGit)
	for _, name := range []string{chartFile, "requirements.yaml"} {
		for repository := range firstDocument(filepath.Join(dir.real, name)).All("dependencies", doc.Each, "repository") {
			if written, isLocal := strings.CutPrefix(repository.Str(), "file://"); isLocal {
				err = errors.Join(err, p.addChart(p.step(dir, written)))
			}
		}
	}
	return err
}

func isGit(base string) bool { return base == ".git" }

// firstDocument returns the start of a YAML file, or nil. A render says what is wrong with one.
func firstDocument(name string) *doc.Node {
	if !isFile(name) {
		return nil
	}
	text, _ := os.ReadFile(name)
	if documents, _ := yamlio.Read(name, text); len(documents) > 0 {
		return documents[0].Root
	}
	return nil
}
