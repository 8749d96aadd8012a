package location

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Same reports whether two locations name one place, however they are spelled.
func (l Location) Same(other Location) bool {
	return l.sameStore(other) && l.revision() == other.revision() && l.path == other.path && l.tag == other.tag && l.digest == other.digest
}

func (l Location) sameStore(other Location) bool {
	return l.kind == other.kind && (l.address == other.address || l.store() == other.store())
}

// A RepositoryKey is equal for the git locations that one listing of refs serves.
type RepositoryKey struct {
	address string
	login   Login
}

// RepositoryKey names the repository that the location is in, and the way to it.
func (l Location) RepositoryKey() RepositoryKey { return RepositoryKey{l.address, l.login} }

// A BranchKey is equal for the git locations that one fetch and one push serve.
type BranchKey struct {
	store, branch string
	login         Login
}

// BranchKey names the branch that the location is in.
func (l Location) BranchKey() BranchKey { return BranchKey{l.store(), l.branch, l.login} }

// store identifies the repository or folder. One host's HTTPS and SSH URLs are taken to lead to the same repository.
func (l Location) store() string {
	if l.local {
		dir, err := filepath.Abs(l.address)
		if err != nil {
			return l.address
		}
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			return resolved
		}
		return dir
	}
	endpoint, err := transport.NewEndpoint(l.address)
	if l.kind != KindGit || err != nil {
		return l.address
	}
	port := endpoint.Port
	if port == 22 || port == 80 || port == 443 {
		port = 0
	}
	return fmt.Sprintf("%s:%d/%s", strings.ToLower(endpoint.Host), port, strings.TrimSuffix(strings.Trim(endpoint.Path, "/"), ".git"))
}
