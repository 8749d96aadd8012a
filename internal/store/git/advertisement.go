package git

import (
	"context"
	"errors"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

// An advertisement is a server's list of all its refs. It is as long as the fleet, so a run asks for it once.
type advertisement struct {
	refs *packp.AdvRefs
	// from has the login that the server took.
	from *server
	// isReusable says that a download may start from this list. Over SSH, each conversation starts with a list of its own,
	// and over HTTP only the request for the list may be redirected.
	isReusable bool
}

func (s *server) advertisement(ctx context.Context) (*advertisement, error) {
	return s.reader.advertisements.Get(s.at.RepositoryKey(), func() (*advertisement, error) {
		a := &advertisement{from: s.beside("")}
		err := (&remote{server: a.from}).retry(ctx, func(ctx context.Context, session transport.UploadPackSession) (err error) {
			a.refs, err = advertisedRefs(ctx, session)
			return err
		})
		if err != nil {
			return nil, a.from.shown(err)
		}
		address := s.at.Address()
		a.isReusable = (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) && !a.from.redirected.Load()
		return a, nil
	})
}

// advertisedRefs takes an empty repository for one with no refs.
func advertisedRefs(ctx context.Context, session transport.UploadPackSession) (*packp.AdvRefs, error) {
	refs, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return packp.NewAdvRefs(), nil
	}
	return refs, err
}

// advertisedRemote returns the server's ref as the run's list has it, with none of its objects.
func advertisedRemote(ctx context.Context, s *server) (*remote, error) {
	a, err := s.advertisement(ctx)
	if err != nil {
		return nil, err
	}
	if !s.askedHelper {
		s.login = a.from.login
		s.askedHelper = a.from.askedHelper
	}
	r := &remote{server: s, branch: s.reference(), store: memory.NewStorage(), advertisement: a}
	r.takeTip(a.refs)
	return r, nil
}

// fetchAdvertised is [fetchRemote] that lists the refs again only if it must.
func fetchAdvertised(ctx context.Context, s *server) (connection, error) {
	r, err := advertisedRemote(ctx, s)
	if err != nil {
		return nil, err
	}
	if r.tip.IsZero() {
		return r, nil
	}
	a := r.advertisement
	reuses := a.isReusable
	relisted := false
	download := func(ctx context.Context, session transport.UploadPackSession) error {
		if !reuses {
			relisted = true
			return r.download(ctx, session)
		}
		reuses = false
		r.boundary = r.tip
		return r.receive(ctx, session, a.refs, []plumbing.Hash{r.tip}, true)
	}
	err = r.retry(ctx, download)
	// A server may refuse a commit that the ref has left since it was listed.
	if err != nil && a.isReusable && !relisted && ctx.Err() == nil && !errors.Is(err, errTimeout) {
		err = r.retry(ctx, download)
	}
	if err != nil {
		return nil, err
	}
	s.downloaded = r
	return r, nil
}
