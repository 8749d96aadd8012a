package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/store/git"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/store/oci"
)

// An Upstream is a [project.Remote] with no lock. It also answers what an agent asks before it picks a revision.
type Upstream struct{ foreign }

// Tags lists the tags of git+URL or oci://HOST/REPO.
func (u Upstream) Tags(address string) ([]string, error) {
	url, isGit := strings.CutPrefix(address, "git+")
	at, err := location.Parse(address)
	if isGit {
		at, err = location.Git(url, "unused", "")
	}
	if err == nil && at.IsLocal() {
		err = errors.New("it is a repository on this machine")
	}
	if err != nil {
		return nil, invalid(err, "name the repository by a URL")
	}
	listed, err := u.get("The list of tags of "+at.Address(), func(string) ([]byte, string, error) {
		list := u.registryTags
		if isGit {
			list = func(at location.Location) ([]string, error) { return git.SourceTags(u.ctx, at) }
		}
		tags, err := list(at)
		return []byte(strings.Join(tags, "\n")), "", err
	})
	return strings.Fields(string(listed)), err
}

func (u Upstream) registryTags(at location.Location) ([]string, error) {
	repository, err := oci.OpenRepository(at)
	if err != nil {
		return nil, err
	}
	return repository.Tags(u.ctx)
}

// Digest returns that of the manifest at oci://HOST/REPO[:TAG|@DIGEST].
func (u Upstream) Digest(reference string) (string, error) {
	at, err := location.Parse(reference)
	if err != nil {
		return "", invalid(err, treeForms)
	}
	if at.Digest() != "" {
		return at.Digest(), nil
	}
	digest, err := u.get("The digest of "+at.String(), func(string) ([]byte, string, error) {
		repository, err := oci.OpenRepository(at)
		if err != nil {
			return nil, "", err
		}
		digest, err := repository.Digest(u.ctx, at.Tag())
		return []byte(digest), digest, err
	})
	return string(digest), err
}

// Layer returns the files in the first layer of oci://HOST/REPO[:TAG|@DIGEST] that has a media type. No type means any.
func (u Upstream) Layer(reference, mediaType string) (project.Tree, error) {
	at, err := location.Parse(reference)
	if err != nil {
		return project.Tree{}, invalid(err, treeForms)
	}
	prefix := at.String() + "#"
	if mediaType != "" {
		prefix += mediaType + ":"
	}
	files, err := u.trees.Get(prefix, func() (fs.FS, error) {
		packed, err := u.get("The "+cmp.Or(mediaType, "first")+" layer of "+at.String(), func(string) ([]byte, string, error) { return u.fetchLayer(at, mediaType) })
		if err != nil {
			return nil, err
		}
		return unpack(packed)
	})
	return project.Tree{FS: files, Dir: ".", Prefix: prefix, Remote: u.foreign}, err
}

func (u Upstream) fetchLayer(at location.Location, mediaType string) ([]byte, string, error) {
	repository, err := oci.OpenRepository(at)
	if err != nil {
		return nil, "", err
	}
	digest, files, err := repository.Layer(u.ctx, cmp.Or(at.Digest(), at.Tag()), mediaType)
	if err != nil {
		return nil, "", err
	}
	packed, err := packArtifact(files)
	return packed, digest, err
}

// Commit returns the one that git+URL#REF names.
func (u Upstream) Commit(text string) (string, error) {
	if _, err := u.Tree(text); err != nil {
		return "", err
	}
	from, err := u.origin(text)
	supplied, _ := u.contents.Peek(from.name) // Tree has fetched it.
	return supplied.pin.Revision, err
}
