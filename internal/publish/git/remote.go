package git

import (
	"context"
	"errors"
	"net/url"
	"path"
	"path/filepath"

	gogit "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"sluice.dev/sluice/internal/publish/location"
)

// A remote reaches a branch through git's protocols, and holds its head commit in memory.
type remote struct {
	store  *memory.Storage
	client *gogit.Remote
	auth   transport.AuthMethod
	branch plumbing.ReferenceName
	tip    plumbing.Hash
}

func fetchRemote(ctx context.Context, at location.Location) (connection, error) {
	address, err := transportURL(at)
	if err != nil {
		return nil, err
	}
	r := &remote{store: memory.NewStorage(), auth: authFor(at), branch: plumbing.NewBranchReferenceName(at.Branch())}
	r.client = gogit.NewRemote(r.store, &config.RemoteConfig{Name: gogit.DefaultRemoteName, URLs: []string{address}})
	err = r.client.FetchContext(ctx, &gogit.FetchOptions{RefSpecs: r.refSpecs(r.branch.String()), Depth: 1, Tags: gogit.NoTags, Auth: r.auth})
	if errors.Is(err, transport.ErrEmptyRemoteRepository) || errors.Is(err, gogit.NoMatchingRefSpecError{}) {
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	ref, err := r.store.Reference(r.branch)
	if err != nil {
		return nil, err
	}
	r.tip = ref.Hash()
	return r, nil
}

// transportURL turns a folder into a file URL. Given a plain path, go-git looks for objects in it as if it were bare,
// and then cannot push from a shallow fetch.
func transportURL(at location.Location) (string, error) {
	if !at.IsLocal() {
		return at.Address(), nil
	}
	dir, err := filepath.Abs(at.Address())
	return (&url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(dir))}).String(), err
}

// authFor passes credentials apart from the URL, which go-git quotes in errors. With none, SSH uses the agent.
func authFor(at location.Location) transport.AuthMethod {
	if login := at.Login(); login != (location.Login{}) {
		return &http.BasicAuth{Username: login.User, Password: login.Password}
	}
	return nil
}

func (r *remote) objects() storer.EncodedObjectStorer { return r.store }
func (r *remote) head() plumbing.Hash                 { return r.tip }

func (r *remote) push(ctx context.Context, objects []plumbing.EncodedObject, commit plumbing.Hash) error {
	for _, object := range objects {
		if _, err := r.store.SetEncodedObject(object); err != nil {
			return err
		}
	}
	if err := r.store.SetReference(plumbing.NewHashReference(r.branch, commit)); err != nil {
		return err
	}
	options := &gogit.PushOptions{RefSpecs: r.refSpecs(r.branch.String()), Auth: r.auth}
	// A first commit needs no condition: it has no parent, so it cannot be a fast-forward of a rival's.
	if !r.tip.IsZero() {
		options.RequireRemoteRefs = r.refSpecs(r.tip.String())
	}
	return r.client.PushContext(ctx, options)
}

func (r *remote) refSpecs(source string) []config.RefSpec {
	return []config.RefSpec{config.RefSpec(source + ":" + r.branch.String())}
}
