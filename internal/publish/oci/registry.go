package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/publish/guard"
	"sluice.dev/sluice/internal/publish/location"
)

// A registry is a store behind the OCI distribution API.
type registry struct {
	ref    name.Reference
	puller *remote.Puller
	pusher *remote.Pusher
}

func newRegistry(at location.Location) (store, error) {
	host, _, _ := strings.Cut(at.Address(), "/")
	var nameOptions []name.Option
	if isLoopback(&url.URL{Host: host}) {
		nameOptions = append(nameOptions, name.Insecure)
	}
	repository, err := name.NewRepository(at.Address(), nameOptions...)
	if err != nil {
		return nil, err
	}
	r := registry{ref: repository.Tag(at.Tag())}
	if at.Digest() != "" {
		r.ref = repository.Digest(at.Digest())
	}
	options := []remote.Option{
		remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithTransport(tlsOnly{remote.DefaultTransport}),
		remote.WithUserAgent("sluice"),
	}
	if r.puller, err = remote.NewPuller(options...); err != nil {
		return nil, err
	}
	r.pusher, err = remote.NewPusher(options...)
	return r, err
}

func (r registry) manifest(ctx context.Context) ([]byte, error) {
	found, err := r.puller.Get(ctx, r.ref)
	if reply, ok := errors.AsType[*transport.Error](err); ok {
		switch reply.StatusCode {
		case http.StatusNotFound:
			return nil, guard.ErrNotFound
		case http.StatusUnauthorized, http.StatusForbidden:
			return nil, fmt.Errorf("%w (log in with `docker login %s`)", err, r.ref.Context().RegistryStr())
		}
	}
	if err != nil {
		return nil, err
	}
	return found.Manifest, nil
}

func (r registry) open(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	layer, err := r.puller.Layer(ctx, r.ref.Context().Digest(digest.String()))
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}

func (r registry) upload(ctx context.Context, a artifact) error {
	for _, b := range a.blobs {
		if err := r.pusher.Upload(ctx, r.ref.Context(), static.NewLayer(b.data, b.mediaType)); err != nil {
			return err
		}
	}
	return r.pusher.Put(ctx, r.ref.Context().Digest(a.manifest.descriptor().Digest.String()), rawManifest(a.manifest))
}

// tag cannot compare and swap, which the distribution API lacks: of two racing publishers the later one wins, whole.
func (r registry) tag(ctx context.Context, manifest blob, allowed func() error) error {
	if err := allowed(); err != nil {
		return err
	}
	return r.pusher.Put(ctx, r.ref, rawManifest(manifest))
}

// rawManifest has its bytes pushed as they are.
type rawManifest blob

func (m rawManifest) RawManifest() ([]byte, error)        { return m.data, nil }
func (m rawManifest) MediaType() (types.MediaType, error) { return m.mediaType, nil }

// tlsOnly refuses plain HTTP beyond this machine. go-containerregistry would fall back to it for any private address.
type tlsOnly struct{ next http.RoundTripper }

func (t tlsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" || isLoopback(request.URL) {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, fmt.Errorf("plain HTTP is used only for loopback, so %s must serve HTTPS", request.URL.Host)
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}
