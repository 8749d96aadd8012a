package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/cache/memo"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/store/oci"
)

const treeForms = "write git+URL#REF[:PATH] or oci://HOST/REPO[:TAG|@DIGEST][#PATH]"

var (
	gitRef = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+=,/@-]*$`)
	// atCommit matches BRANCH@COMMIT, as other locations spell a commit.
	atCommit = regexp.MustCompile(`@([0-9a-f]{7,40})$`)
	// hostOnly matches a URL without a path. Before a #, that is most likely part of a password.
	hostOnly = regexp.MustCompile(`://[^/]*$`)
)

// An origin is where a tree comes from.
type origin struct {
	// name is the tree's in the lock, and prefix goes before its files' names to make them locations too.
	name, prefix string
	dir          string
	local        bool
	fetch        fetch
}

// Tree implements [project.Remote].
func (r *Resolver) Tree(text string) (project.Tree, error) { return r.tree(text, true) }

// foreign is what a tree from another machine may use: anything but this machine's repositories.
type foreign struct{ *Resolver }

func (f foreign) Tree(text string) (project.Tree, error) { return f.tree(text, false) }

func (r *Resolver) tree(text string, allowLocal bool) (project.Tree, error) {
	from, err := r.origin(text)
	if err != nil {
		return project.Tree{}, invalid(err, treeForms)
	}
	if from.local && !allowLocal {
		return project.Tree{}, findings.Configf(doc.Pos{}, "A remote source names %s, which is a repository on this machine.", from.name).
			WithFix("have it name the repository by a URL")
	}
	files, err := r.trees.Get(from.prefix, func() (fs.FS, error) {
		packed, err := r.get(from.name, from.fetch)
		if err != nil {
			return nil, err
		}
		files, err := unpack(packed)
		if err != nil {
			return nil, unreachable(from.name, err).WithFix("run `sluice lock --update`")
		}
		return files, nil
	})
	if err != nil {
		return project.Tree{}, err
	}
	if info, err := fs.Stat(files, from.dir); err != nil || !info.IsDir() {
		return project.Tree{}, findings.Configf(doc.Pos{}, "%s has no folder %q.", from.name, from.dir).
			WithFix("correct the path; for a folder that is newer than the pin, run `sluice lock --update`")
	}
	tree := project.Tree{FS: files, Dir: from.dir, Prefix: from.prefix, Remote: foreign{r}}
	if from.local {
		tree.Remote = r
	}
	return tree, nil
}

// ReadFile implements [project.Remote].
func (r *Resolver) ReadFile(name string) ([]byte, error) {
	lock, _ := r.lock()
	for source := range lock.Sources {
		if strings.HasPrefix(name, source+":") || strings.HasPrefix(name, source+"#") {
			_, _ = r.Tree(source) // A finding from the cache names a tree that this run has not opened.
		}
	}
	for prefix, files := range memo.Succeeded(&r.trees) {
		if inside, ok := strings.CutPrefix(name, prefix); ok {
			return fs.ReadFile(files, inside)
		}
	}
	return nil, fs.ErrNotExist
}

func (r *Resolver) origin(text string) (from origin, err error) {
	switch {
	case strings.HasPrefix(text, "git+"):
		from, err = r.gitOrigin(strings.TrimPrefix(text, "git+"))
	case strings.HasPrefix(text, "oci://"):
		from, err = r.ociOrigin(text)
	default:
		err = errors.New("it starts with neither git+ nor oci://")
	}
	from.dir = path.Clean(from.dir)
	if err == nil && !fs.ValidPath(from.dir) {
		err = errors.New("its path is absolute, or leads out of it")
	}
	return from, err
}

func (r *Resolver) gitOrigin(text string) (origin, error) {
	hash := strings.LastIndex(text, "#")
	if hash < 0 {
		return origin{}, errors.New("it names no branch, tag or commit")
	}
	address := text[:hash]
	ref, dir, _ := strings.Cut(text[hash+1:], ":")
	if !gitRef.MatchString(ref) || hostOnly.MatchString(address) && strings.Contains(text[hash:], "@") {
		return origin{}, errors.New("what follows its # is not a branch, a tag or a commit")
	}
	repository, err := location.Git(address, "unused", "")
	if err != nil {
		return origin{}, err
	}
	name := "git+" + filepath.ToSlash(repository.Address()) + "#" + ref
	if match := atCommit.FindStringSubmatch(ref); match != nil {
		ref = match[1]
	}
	fetch := func(revision string) ([]byte, string, error) {
		commit, files, err := git.ReadSource(r.ctx, repository.Under(r.root), cmp.Or(revision, ref))
		if err != nil {
			return nil, "", err
		}
		packed, err := packSource(files)
		return packed, commit, err
	}
	return origin{name: name, prefix: name + ":", dir: dir, local: repository.IsLocal(), fetch: fetch}, nil
}

func (r *Resolver) ociOrigin(text string) (origin, error) {
	address, dir, _ := strings.Cut(text, "#")
	if strings.Contains(dir, "@") {
		address = text // A password holds the #, and the parser knows how not to show it.
	}
	at, err := location.Parse(address)
	if err != nil {
		return origin{}, err
	}
	fetch := func(revision string) ([]byte, string, error) {
		repository, err := oci.OpenRepository(at)
		if err != nil {
			return nil, "", err
		}
		digest, files, err := repository.Files(r.ctx, cmp.Or(revision, at.Digest(), at.Tag()))
		if err != nil {
			return nil, "", err
		}
		packed, err := packArtifact(files)
		return packed, digest, err
	}
	return origin{name: at.String(), prefix: at.String() + "#", dir: dir, fetch: fetch}, nil
}
