package git

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
)

const (
	tokenVariable = "SLUICE_GIT_TOKEN"
	hostVariable  = "SLUICE_GIT_TOKEN_HOST"
	userVariable  = "SLUICE_GIT_USER"
	caVariable    = "GIT_SSL_CAINFO"
	// tokenUser is the name that a GitHub App's token needs. Most other tokens go with any name.
	tokenUser = "x-access-token"
)

// httpRoute passes the login apart from the URL, which go-git quotes in errors.
func (s *server) httpRoute(endpoint *transport.Endpoint) (route, error) {
	var err error
	if s.login == (location.Login{}) {
		s.login, err = firstLogin(s.at, s.token)
		if err != nil {
			return route{}, err
		}
	}
	connections, err := NewTransport()
	if err != nil {
		return route{}, err
	}
	client := &http.Client{Transport: redirectWatch{signInAsChallenge{connections}, &s.redirected}}
	r := route{client: githttp.NewClient(client), endpoint: endpoint, release: connections.CloseIdleConnections}
	if s.login != (location.Login{}) {
		r.auth = &githttp.BasicAuth{Username: s.login.User, Password: s.login.Password}
	}
	return r, nil
}

// redirectWatch notes whether a request is the result of a redirect.
type redirectWatch struct {
	next http.RoundTripper
	seen *atomic.Bool
}

func (t redirectWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Response != nil {
		t.seen.Store(true)
	}
	return t.next.RoundTrip(request)
}

// signInAsChallenge turns a redirect to Azure DevOps's sign-in page into the 401 that it stands for. The page is never asked for.
type signInAsChallenge struct{ next http.RoundTripper }

func (t signInAsChallenge) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	if to, err := response.Location(); err == nil && path.Base(to.Path) == "_signin" {
		_ = response.Body.Close()
		response.StatusCode = http.StatusUnauthorized
		response.Body = io.NopCloser(strings.NewReader("the server redirects to its sign-in page"))
	}
	return response, nil
}

// tokenFor returns the publishing token, unless it is bound to another host.
func tokenFor(at location.Location) string {
	if host := strings.TrimSpace(os.Getenv(hostVariable)); host != "" {
		if u, err := url.Parse(at.Address()); err != nil || !strings.EqualFold(u.Host, host) {
			return ""
		}
	}
	return strings.TrimSpace(os.Getenv(tokenVariable))
}

// firstLogin is what is sent before the server has asked: the URL's password, else the token.
func firstLogin(at location.Location, token string) (location.Login, error) {
	login := at.Login()
	switch {
	case !confidential(at.Address()) && login != (location.Login{}):
		return location.Login{}, errors.New("the URL has credentials, which plain HTTP would show to the network: use https://")
	case !confidential(at.Address()) || login.Password != "" || token == "":
		return login, nil
	}
	return location.Login{User: cmp.Or(login.User, os.Getenv(userVariable), tokenUser), Password: token}, nil
}

// confidential reports whether what is sent to a URL is hidden from the network.
func confidential(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || guard.IsLoopback(u))
}

// askHelper takes a login from git's credential helpers if none was given, and reports whether it got one.
// It never prompts: branches are written side by side, and often with nobody watching.
func (s *server) askHelper(ctx context.Context) bool {
	u, err := url.Parse(s.at.Address())
	if err != nil || s.askedHelper || s.login.Password != "" || !confidential(s.at.Address()) {
		return false
	}
	s.askedHelper = true
	if user := cmp.Or(s.login.User, os.Getenv(userVariable)); user != "" {
		u.User = url.User(user)
	}
	fill := gitCommand(ctx, "-c", "credential.interactive=false", "credential", "fill")
	fill.Stdin = strings.NewReader("url=" + u.String() + "\n\n")
	answer, err := fill.Output()
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(answer)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			s.login.User = value
		case "password":
			s.login.Password = value
		}
	}
	return true
}

func (s *server) loginAdvice() string {
	switch {
	case !confidential(s.at.Address()):
		return "credentials are never sent over plain HTTP; use https://"
	case s.login.Password == "" && os.Getenv(tokenVariable) != "" && os.Getenv(hostVariable) != "":
		return tokenVariable + " goes only to the host in " + hostVariable + "; give git a credential helper for this one"
	case s.login.Password == "":
		return "set " + tokenVariable + ", or give git a credential helper for this host"
	case s.askedHelper:
		return "the server refused the login from git's credential helper"
	case s.at.Login().Password != "":
		return "the server refused the login in the URL"
	}
	return "the server refused the token in " + tokenVariable
}

// trustedRoots adds a private CA to the system's. Nil stands for the system's alone.
func trustedRoots() (*x509.CertPool, error) {
	file := os.Getenv(caVariable)
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", caVariable, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s names %s, which holds no PEM certificate", caVariable, file)
	}
	return roots, nil
}
