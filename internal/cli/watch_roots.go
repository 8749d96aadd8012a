package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/manifests"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/release/baseline"
	"sluice.dev/sluice/internal/tree"
	"sluice.dev/sluice/internal/watch"
)

// mostTreesInFull is how many trees of a base have all their folders watched. A system has only so many watches.
const mostTreesInFull = 100

// watchedRoots returns what lists the files that a command reads.
func (a *app) watchedRoots(cmd *cobra.Command, environments []string) (func() []watch.Root, error) {
	if cmd.Flags().Changed("filename") {
		return manifestRoots(cmd)
	}
	if err := a.checkDirectory(); err != nil {
		return nil, err
	}
	root, err := project.Find(a.dir)
	if err != nil {
		return nil, err
	}
	root = realPath(root)
	golden := filepath.Join(root, "golden")
	base := flagText(cmd, "against")
	if cmd.Name() == "diff" {
		switch base {
		case "", "golden":
			base = golden
		case release.Live:
			base = ""
		}
	}
	hydrated := filepath.Join(root, hydratedFolder)
	out := cmp.Or(flagText(cmd, "out"), hydrated)
	repository, layout := publish.LocalFolders(root)
	return func() []watch.Root {
		skipped := append(cacheFolders(), golden, hydrated, repository, layout)
		var roots []watch.Root
		if base != "" && baseline.IsFolder(base) {
			roots = append(roots, baseRoot(watch.Resolve(base), environments))
			skipped = append(skipped, realPath(base))
		}
		written := realPath(out)
		skip := func(path string) bool {
			return slices.Contains(skipped, path) || filepath.Dir(path) == written && tree.IsWritten(path)
		}
		return append(roots, watch.Root{Path: root, Skip: skip})
	}, nil
}

// baseRoot covers a folder of trees, or the named ones in it. Of very many trees it takes only the top, where the marker
// changes with any file that Sluice or git replaces. So it does on Windows, where a watch inside a tree would block its replacement.
func baseRoot(base string, environments []string) watch.Root {
	entries, _ := os.ReadDir(base) // A round reports a base that cannot be read.
	trees := cmp.Or(len(environments), len(entries))
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == tree.MarkerName }) {
		trees = 1
		environments = nil
	}
	folder := realPath(base)
	root := watch.Root{Path: base, Skip: func(path string) bool {
		name := filepath.Base(path)
		return filepath.Dir(path) == folder && (tree.IsWorkspace(name) || len(environments) > 0 && !slices.Contains(environments, name))
	}}
	if trees > mostTreesInFull || runtime.GOOS == "windows" {
		root.Depth = 2
	}
	return root
}

// manifestRoots is watchedRoots for -f.
func manifestRoots(cmd *cobra.Command) (func() []watch.Root, error) {
	request := manifests.Request{
		Paths: flagTexts(cmd, "filename"), Policies: flagTexts(cmd, "policies"),
		Against: flagText(cmd, "against"), Facts: flagText(cmd, "facts"), Follow: flagText(cmd, "follow") == "true",
	}
	for _, path := range slices.Concat(request.Paths, request.Policies, []string{request.Against, request.Facts}) {
		if path == "-" || path == "/dev/stdin" {
			return nil, fmt.Errorf("--watch cannot read standard input again after an edit: name a file or a folder instead of %s", path)
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("--watch cannot read %s again after an edit, as it is a pipe or a device: name a file or a folder", path)
		}
	}
	return func() (roots []watch.Root) {
		skipped := cacheFolders()
		for _, path := range request.Inputs() {
			roots = append(roots, watch.Root{Path: watch.Resolve(path), FollowLinks: true, Skip: func(path string) bool { return slices.Contains(skipped, path) }})
		}
		return roots
	}, nil
}

// cacheFolders returns the cache's folder, and the parts that a round writes to in case that is the project's own.
func cacheFolders() []string {
	var folders []string
	for _, part := range []string{"", "renders", "sources", "lookups-1"} {
		// A user with no home has no cache.
		if dir := cache.Dir(part); dir != "" {
			folders = append(folders, realPath(dir))
		}
	}
	return folders
}

// realPath is [watch.Resolve] that also follows a link at the end.
func realPath(path string) string {
	path = watch.Resolve(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
