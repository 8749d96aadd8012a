package location

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

var branchCharacters = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+=,/-]*$`)

// Git names a folder of a branch. The repository is a URL or a local path, and an empty path is the branch's root.
func Git(repository, branch, path string) (Location, error) {
	l, err := parseRepository(repository)
	if err != nil {
		return Location{}, err
	}
	if !branchCharacters.MatchString(branch) || branch == "HEAD" || plumbing.NewBranchReferenceName(branch).Validate() != nil {
		return Location{}, fmt.Errorf("%s is not a valid branch name: use letters, digits and . _ - /, as in hydrated/prod", quote(branch))
	}
	l.branch = branch
	l.path, err = cleanPath(path)
	if err != nil {
		return Location{}, err
	}
	return l, nil
}

// OwnGit names a branch of a local bare repository that is created on the first publish.
func OwnGit(dir, branch string) (Location, error) {
	if !filepath.IsAbs(dir) && strings.Contains(dir, ":") {
		dir = "./" + dir // Not host:path.
	}
	l, err := Git(dir, branch, "")
	l.create = l.local
	return l, err
}

// PublicURL is a git URL without its credentials. It is empty for a local path, and for text that is not a git URL.
func PublicURL(repository string) string {
	l, err := parseRepository(repository)
	if err != nil || l.local {
		return ""
	}
	return l.address
}

// parseRepository never quotes its input or a parser's error: in a malformed URL, any part may be a password.
func parseRepository(text string) (Location, error) {
	malformed := errors.New("the git URL is not valid: write https://HOST/REPO, ssh://USER@HOST/REPO, USER@HOST:REPO or a local path, " +
		"and percent-encode any / ? # or @ in a password")
	if text == "" {
		return Location{}, errors.New("the git URL is empty")
	}
	endpoint, err := transport.NewEndpoint(text)
	if err != nil || strings.ContainsFunc(text, unicode.IsControl) || strings.HasPrefix(text, "-") {
		return Location{}, malformed
	}
	l := Location{kind: KindGit, address: text, local: endpoint.Protocol == "file"}
	if !strings.Contains(text, "://") {
		if !l.local && (strings.Contains(endpoint.User, ":") || strings.Contains(endpoint.Path, "@")) {
			return Location{}, malformed
		}
		return l, nil
	}

	u, err := url.Parse(text)
	if err != nil || strings.Contains(text, "#") {
		return Location{}, malformed
	}
	if l.local {
		if u.Path == "" || u.Host != "" && u.Host != "localhost" {
			return Location{}, errors.New("a file:// URL needs an absolute path, as in file:///srv/hydrated.git")
		}
		l.address = filepath.FromSlash(u.Path)
		if filepath.VolumeName(l.address[1:]) != "" {
			l.address = l.address[1:] // file:///C:/repository
		}
		return l, nil
	}
	if !slices.Contains([]string{"https", "http", "ssh", "git"}, u.Scheme) || u.Hostname() == "" ||
		strings.Contains(u.EscapedPath(), "@") || strings.Contains(text, "?") {
		return Location{}, malformed
	}
	if u.User != nil {
		l.login = Login{User: endpoint.User, Password: endpoint.Password}
		// Over HTTP a token often stands where the user's name does; over SSH that name is only an account.
		u.User = nil
		if u.Scheme == "ssh" {
			u.User = url.User(endpoint.User)
			l.login = Login{}
		}
	}
	l.address = u.String()
	return l, nil
}

func cleanPath(path string) (string, error) {
	clean := strings.TrimSuffix(strings.TrimPrefix(path, "./"), "/")
	if path != "/" && (clean == "" || clean == ".") {
		return "", nil
	}
	for name := range strings.SplitSeq(clean, "/") {
		if !SafeName(name) || strings.ContainsAny(name, "#@") {
			return "", fmt.Errorf("%s is not a valid path inside a branch: write a relative one such as clusters/prod, without .. or .git", quote(path))
		}
	}
	return clean, nil
}

// SafeName reports whether git checks out a file or folder of this name on every system.
func SafeName(name string) bool {
	// Windows drops trailing dots and spaces, which also covers "." and "..".
	trimmed := strings.ToLower(strings.TrimRight(name, ". "))
	return trimmed != "" && trimmed != ".git" && trimmed != "git~1" &&
		!strings.ContainsAny(name, `/\:`) && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
}
