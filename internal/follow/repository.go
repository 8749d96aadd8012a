package follow

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/source/remote"
	"sluice.dev/sluice/internal/store/git"
)

// A Repository is the user's checkout, as it is on disk or at one revision.
type Repository struct {
	FS fs.FS
	// Prefix goes before the names of FS's files in positions.
	Prefix string
	// Dir is the top of the checkout on disk.
	Dir string

	// urls holds the checkout's remotes, and branch is the one that is checked out.
	urls   []string
	branch string
	// commit is empty for the files on disk.
	commit    string
	revisions *memo.Values[string, fs.FS, error]
}

// OpenRepository returns the checkout around a path, and the path from its top. Where there is none, the working
// directory stands for it if it holds the path, and otherwise the path's own folder does.
func OpenRepository(ctx context.Context, name string) (Repository, string, error) {
	top, full, err := Locate(name)
	if err != nil {
		return Repository{}, "", err
	}
	r := Repository{Dir: top, revisions: new(memo.Values[string, fs.FS, error])}
	r.FS = os.DirFS(r.Dir)
	r.Prefix = strings.TrimSuffix(filepath.ToSlash(r.Dir), "/") + "/"
	// Without git, or outside a checkout, only the root's own objects say which source this is.
	remotes, _ := git.Run(ctx, r.Dir, "", "config", "--get-regexp", `^remote\..*\.url$`)
	for line := range strings.Lines(string(remotes)) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		r.urls = append(r.urls, url)
	}
	branch, _ := git.Run(ctx, r.Dir, "", "symbolic-ref", "--quiet", "--short", "HEAD")
	r.branch = strings.TrimSpace(string(branch))
	inside, err := filepath.Rel(r.Dir, full)
	return r, filepath.ToSlash(inside), err
}

// Locate returns the top of the repository that [OpenRepository] opens for a path, and the path. Both are absolute, and without links.
func Locate(name string) (top, full string, err error) {
	full, err = filepath.Abs(name)
	if err == nil {
		full, err = filepath.EvalSymlinks(full)
	}
	if err != nil {
		return "", "", err
	}
	return topOf(full), full, nil
}

func topOf(full string) string {
	for dir := full; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	working, _ := os.Getwd() // Without one, the path's folder will do.
	working, _ = filepath.EvalSymlinks(working)
	if inside, err := filepath.Rel(working, full); err == nil && filepath.IsLocal(inside) {
		return working
	}
	if info, err := os.Stat(full); err == nil && !info.IsDir() {
		return filepath.Dir(full)
	}
	return full
}

// At returns the repository as it was at a revision.
func (r Repository) At(ctx context.Context, revision string) (Repository, error) {
	commit, err := git.ResolveRevision(ctx, r.Dir, revision)
	if err != nil {
		return r, err
	}
	r.Prefix = revision + ":"
	r.commit = commit
	r.FS, err = r.revisions.Get(commit, func() (fs.FS, error) {
		files, err := git.FilesAt(ctx, r.Dir, commit, ".")
		if err != nil {
			return nil, err
		}
		return remote.FilesOf(files)
	})
	return r, err
}

// ReadFile returns a file of r, as a position names it.
func (r Repository) ReadFile(shown string) ([]byte, error) {
	name, inside := strings.CutPrefix(shown, r.Prefix)
	if !inside {
		return nil, fs.ErrNotExist
	}
	top, err := r.top(nil)
	if err != nil {
		return nil, err
	}
	text, _, err := top.ReadFile(name)
	return text, err
}

func (r Repository) top(remote project.Remote) (source.Folder, error) {
	return source.OpenFolder(project.Tree{FS: r.FS, Dir: ".", Prefix: r.Prefix, Remote: remote}, ".")
}
