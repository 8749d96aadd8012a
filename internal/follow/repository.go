package follow

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// A GitSource is a repository's URL, and a branch, a tag or a commit. No Ref means its default branch.
type GitSource struct{ URL, Ref string }

// SameRepository reports whether two URLs name one git repository, whatever their protocols and logins.
func SameRepository(a, b string) bool { return repositoryKey(a) == repositoryKey(b) }

func repositoryKey(url string) string {
	_, rest, hasScheme := strings.Cut(url, "://")
	if !hasScheme {
		rest = strings.Replace(url, ":", "/", 1) // This is scp's form, USER@HOST:PATH.
	}
	host, path, _ := strings.Cut(rest, "/")
	host, _, _ = strings.Cut(host[strings.LastIndex(host, "@")+1:], ":")
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
}

// Checkout returns the top of the repository that is being followed.
func (s *Scope) Checkout() (source.Folder, error) { return s.walk.Repository.top(s.walk.Remote) }

// IsCheckout reports whether [Scope.Git] gives the repository that is being followed for a source, edits and all.
func (s *Scope) IsCheckout(from GitSource) bool {
	branches := []string{"", "HEAD", "main", "master", s.walk.Repository.branch}
	for _, own := range s.walk.rootSources {
		branches = append(branches, own.Ref)
	}
	return s.isOwnURL(from.URL) && slices.Contains(branches, strings.TrimPrefix(from.Ref, "refs/heads/"))
}

func (s *Scope) isOwnURL(url string) bool {
	return slices.ContainsFunc(s.walk.Repository.urls, func(own string) bool { return SameRepository(own, url) }) ||
		slices.ContainsFunc(s.walk.rootSources, func(own GitSource) bool { return SameRepository(own.URL, url) })
}

// Git returns the top of a git source. A tag, a commit or another branch of the user's own repository is read from the checkout if that has it.
func (s *Scope) Git(from GitSource) (source.Folder, error) {
	if s.IsCheckout(from) {
		return s.Checkout()
	}
	if earlier, found := s.ownRevision(from); found {
		return earlier.top(s.walk.Remote)
	}
	return s.Tree(from.location())
}

func (s *Scope) ownRevision(from GitSource) (Repository, bool) {
	if s.isOwnURL(from.URL) {
		for _, revision := range []string{"origin/" + strings.TrimPrefix(from.Ref, "refs/heads/"), from.Ref} {
			if earlier, err := s.walk.Repository.At(s.walk.ctx, revision); err == nil {
				return earlier, true
			}
		}
	}
	return Repository{}, false
}

func (from GitSource) location() string {
	return fmt.Sprintf("git+%s#%s", from.URL, cmp.Or(from.Ref, "HEAD"))
}

// Tree returns the top of the source at git+URL#REF or oci://HOST/REPO[:TAG|@DIGEST].
func (s *Scope) Tree(location string) (source.Folder, error) {
	tree, err := s.walk.Remote.Tree(location)
	if err != nil {
		return source.Folder{}, err
	}
	return source.OpenFolder(tree, ".")
}
