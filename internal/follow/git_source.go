package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/source"
	"sluice.dev/sluice/internal/store/git"
)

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

// GitTags lists the tags of a repository. The checkout answers for the user's own, unless it has none.
func (s *Scope) GitTags(url string) ([]string, error) {
	if s.isOwnURL(url) {
		if listed, err := git.Run(s.walk.ctx, s.walk.Repository.Dir, "", "tag", "--list"); err == nil && len(listed) > 0 {
			return strings.Fields(string(listed)), nil
		}
	}
	return s.walk.Remote.Tags("git+" + url)
}

// CheckoutCommit returns the commit that the repository is at, edits aside, or "" if it has none.
func (s *Scope) CheckoutCommit() string {
	commit, _ := git.ResolveRevision(s.walk.ctx, s.walk.Repository.Dir, cmp.Or(s.walk.Repository.commit, "HEAD")) // A folder need not be a checkout.
	return commit
}

// GitCommit returns the commit that [Scope.Git] reads.
func (s *Scope) GitCommit(from GitSource) (string, error) {
	if s.IsCheckout(from) {
		return s.CheckoutCommit(), nil
	}
	if earlier, found := s.ownRevision(from); found {
		return earlier.commit, nil
	}
	return s.walk.Remote.Commit(from.location())
}
