package scaffold

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// findRepos looks for the folder of each repo that a KfDef's applications use.
func (in *input) findRepos(project, file string, spec *doc.Node) error {
	components := map[string][]string{}
	for ref := range spec.All("applications", doc.Each, "kustomizeConfig", "repoRef") {
		name := ref.Get("name").Str()
		components[name] = append(components[name], ref.Get("path").Str())
	}
	in.repos = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(components)) {
		repo := spec.Get("repos").Find("name", name)
		if repo == nil {
			continue // The render reports it.
		}
		folder := bestFolder(candidates(project, file, repo.Get("uri").Str()), components[name])
		if folder == "" {
			in.notes = append(in.notes, fmt.Sprintf("The files of its repo %q were not found near it. Unpack them in the project, and add `repos: %s: \"../FOLDER\"` beside `file` in the kfdef source.", name, Label(name)))
			continue
		}
		p := newPart(project, folder)
		in.repos[name] = folder
		in.parts = append(in.parts, p)
		for _, written := range components[name] {
			if err := p.addComponent(p.step(p.start(), written)); err != nil {
				return err
			}
		}
	}
	return nil
}

// addComponent adds all of an application's folder, so that any of its overlays can be switched on later.
func (p *part) addComponent(dir reachedPath) error {
	if !isDir(dir.real) || !within(p.path, dir.name) {
		return nil
	}
	p.addKustomization(dir)
	p.addKustomization(p.step(dir, "base"))
	overlays, _ := os.ReadDir(filepath.Join(dir.real, "overlays")) // It may have none.
	for _, overlay := range overlays {
		p.addKustomization(p.step(dir, filepath.Join("overlays", overlay.Name())))
	}
	return p.addFolder(dir, isGit)
}

// candidates lists where a repo may be, likeliest first: at its URI, around the KfDef, or unpacked nearby.
func candidates(project, file, uri string) []string {
	dir := filepath.Dir(file)
	written := filepath.FromSlash(strings.TrimPrefix(strings.TrimPrefix(uri, "file:"), "//"))
	if !filepath.IsAbs(written) {
		written = filepath.Join(dir, written)
	}
	folders := []string{written, dir}
	for above := dir; above != filepath.Dir(above); above = filepath.Dir(above) {
		folders = append(folders, filepath.Dir(above))
	}
	for _, near := range []string{project, dir, filepath.Dir(dir)} {
		folders = append(folders, foldersIn(near)...)
	}
	// kfctl unpacked a repo in .cache/NAME/, beside the KfDef.
	for _, cached := range foldersIn(filepath.Join(dir, ".cache")) {
		folders = append(append(folders, cached), foldersIn(cached)...)
	}
	return folders
}

func foldersIn(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir) // What cannot be listed is no candidate.
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}

// bestFolder returns the first folder that has the most of the components, if that is at least half.
func bestFolder(folders, components []string) (best string) {
	most := (len(components) - 1) / 2
	for _, folder := range folders {
		count := 0
		for _, component := range components {
			if dir := filepath.Join(folder, filepath.FromSlash(component)); hasKustomization(dir) || hasKustomization(filepath.Join(dir, "base")) {
				count++
			}
		}
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && count > most {
			best = resolved
			most = count
		}
	}
	return best
}
