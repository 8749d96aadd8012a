package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/file"
	gitdaemon "github.com/go-git/go-git/v5/plumbing/transport/git"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"sluice.dev/sluice/internal/store/location"
)

const (
	timeoutVariable = "SLUICE_GIT_TIMEOUT"
	defaultTimeout  = 2 * time.Minute
)

// A server is the other end of a fetch or a push. It remembers its login, so that a helper is asked once.
type server struct {
	at location.Location
	// ref, if set, stands in for the location's branch. It is one that Sluice replaces rather than adds to.
	ref plumbing.ReferenceName
	// token is set only for a repository that trees are published to, never for a third party's.
	token       string
	login       location.Login
	askedHelper bool
	// redirected says that an HTTP server has sent a request elsewhere.
	redirected atomic.Bool
	// downloaded is the last look at a remote branch, and reader has what the run's branches share.
	downloaded *remote
	reader     *Reader
}

func (s *server) reference() plumbing.ReferenceName {
	return cmp.Or(s.ref, plumbing.NewBranchReferenceName(s.at.Branch()))
}

// beside returns the server for another ref of the same repository.
func (s *server) beside(ref plumbing.ReferenceName) *server {
	return &server{at: s.at, ref: ref, token: s.token, login: s.login, askedHelper: s.askedHelper, reader: s.reader}
}

// A route is all that go-git needs to open a session.
type route struct {
	client   transport.Transport
	endpoint *transport.Endpoint
	auth     transport.AuthMethod
	release  func()
}

func (s *server) route() (route, error) {
	if s.at.IsLocal() {
		dir, err := filepath.Abs(s.at.Address())
		return route{client: file.DefaultClient, endpoint: &transport.Endpoint{Protocol: "file", Path: dir}, release: func() {}}, err
	}
	endpoint, err := transport.NewEndpoint(s.at.Address())
	if err != nil {
		return route{}, err
	}
	switch endpoint.Protocol {
	case "ssh":
		auth, release, err := sshAuth(endpoint)
		return route{gitssh.DefaultClient, endpoint, auth, release}, err
	case "git":
		return route{client: gitdaemon.DefaultClient, endpoint: endpoint, release: func() {}}, nil
	default:
		return s.httpRoute(endpoint)
	}
}

type opener[S io.Closer] func(transport.Transport, *transport.Endpoint, transport.AuthMethod) (S, error)

// exchange holds one conversation with the server, and a second if it asks for a login that a credential helper has.
func exchange[S io.Closer](ctx context.Context, s *server, open opener[S], talk func(context.Context, S) error) error {
	timeout, err := configuredTimeout()
	if err != nil {
		return final{err}
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	err = converse(limited, s, open, talk)
	if errors.Is(err, transport.ErrAuthenticationRequired) && s.askHelper(limited) {
		err = converse(limited, s, open, talk)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return final{ctx.Err()}
	case limited.Err() != nil:
		return fmt.Errorf("%w after %s; %s sets the limit", errTimeout, timeout, timeoutVariable)
	case errors.Is(err, transport.ErrAuthenticationRequired):
		return final{fmt.Errorf("%s: %w", s.loginAdvice(), err)}
	case strings.Contains(err.Error(), "object-format=sha256"):
		return final{errSHA256}
	}
	return explain(err)
}

func converse[S io.Closer](ctx context.Context, s *server, open opener[S], talk func(context.Context, S) error) error {
	r, err := s.route()
	if err != nil {
		return final{err}
	}
	defer r.release()

	// Opening takes no context, and an SSH handshake can wait for ever, so it may have to be left behind.
	var session S
	opened := make(chan error)
	go func() {
		var err error
		session, err = open(r.client, r.endpoint, r.auth)
		select {
		case opened <- err:
		case <-ctx.Done():
			if err == nil {
				_ = session.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-opened:
		if err != nil {
			return err
		}
	}
	defer session.Close()
	return talk(ctx, session)
}

func configuredTimeout() (time.Duration, error) {
	text := os.Getenv(timeoutVariable)
	if text == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("%s is %q: write a duration such as 30s or 10m", timeoutVariable, text)
	}
	return timeout, nil
}

// shown makes an error fit to print: a server may repeat the login, or answer with a whole web page.
func (s *server) shown(err error) error {
	return tidy(s.at.Login().Redact(s.login.Redact(err)))
}
