package source

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/yamlio"
)

// ReadPath reads manifests that belong to no project: a file, a glob, a folder with a kustomization,
// or every manifest below any other folder.
func ReadPath(name string) ([]*objects.Object, findings.List, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil && !strings.ContainsAny(name, wildcards):
		return nil, nil, err
	case err == nil && !info.IsDir() && IsKustomization(filepath.ToSlash(name)):
		return ReadPath(filepath.Dir(name))
	case err == nil && !info.IsDir():
		text, err := yamlio.ReadFile(name)
		if found, tooLarge := findings.From(err); tooLarge {
			return nil, found, nil
		}
		if err != nil {
			return nil, nil, err
		}
		all, found := objects.Read(name, text)
		return all, found, nil
	}
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, nil, err
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = resolved
	}
	// A kustomization may reach anywhere above itself, so the whole volume is in view.
	volume := filepath.VolumeName(absolute) + "/"
	disk := os.DirFS(volume)
	inside := path.Clean(filepath.ToSlash(absolute[len(volume):]))
	read := readYAML
	if entries, _ := fs.ReadDir(disk, inside); slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return IsKustomization(e.Name()) }) {
		read = readKustomization
	} else if _, err := fs.Stat(disk, path.Join(inside, "Chart.yaml")); err == nil {
		return nil, nil, fmt.Errorf("%s is a Helm chart: pipe in what `helm template` prints, with -f -", name)
	}
	all, found := read(newFiles(disk, volume), inside)
	return all, found, nil
}

// GlobFolder returns the folder that holds all that a glob can match. A path without wildcards stays as it is.
func GlobFolder(glob string) string {
	for strings.ContainsAny(glob, wildcards) {
		glob = filepath.Dir(glob)
	}
	return glob
}
