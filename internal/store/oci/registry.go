package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"sluice.dev/sluice/internal/store/guard"
)

const (
	defaultTimeout = 2 * time.Minute
	// The waits for a registry to see a blob double from the first to the last.
	firstBlobWait = 100 * time.Millisecond
	lastBlobWait  = 2 * time.Second
)

// A hiddenError is a denial to a login that the registry accepts. Many registries answer so for a repository that does not exist.
type hiddenError struct{ denial error }

func (e *hiddenError) Error() string {
	return "the repository does not exist, or this login may not read it: " + e.denial.Error()
}

// A timeoutError says that a registry did not answer in time.
type timeoutError struct {
	host  string
	limit time.Duration
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("%s did not answer within %s", e.host, e.limit)
}

// A registry is a store behind the OCI distribution API.
type registry struct {
	repository name.Repository
	transport  http.RoundTripper
	timeout    time.Duration
	puller     *remote.Puller
	pusher     *remote.Pusher
}

func connect(address string, options Options, through http.RoundTripper) (*registry, error) {
	host, _, _ := strings.Cut(address, "/")
	var nameOptions []name.Option
	if options.PlainHTTP || guard.IsLoopback(&url.URL{Host: host}) {
		nameOptions = append(nameOptions, name.Insecure)
	}
	repository, err := name.NewRepository(address, nameOptions...)
	if err != nil {
		return nil, err
	}
	r := &registry{repository: repository, transport: through, timeout: cmp.Or(options.Timeout, defaultTimeout)}
	settings := []remote.Option{remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithTransport(through), remote.WithUserAgent("sluice")}
	r.puller, err = remote.NewPuller(settings...)
	if err != nil {
		return nil, err
	}
	r.pusher, err = remote.NewPusher(append(settings, remote.WithTransport(pushingWithheld{through}))...)
	return r, err
}

// call bounds one exchange, and adds to its error what the user can do.
func (r *registry) call(ctx context.Context, exchange func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := exchange(limited)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case limited.Err() != nil:
		return &timeoutError{r.repository.RegistryStr(), r.timeout}
	case isWithheld(err):
		return explainWithheld(err)
	case isDenial(err):
		return fmt.Errorf("%w (log in with `docker login %s`, and check that login's rights)", err, r.repository.RegistryStr())
	// The library flattens the errors of its HTTPS and HTTP attempts to text.
	case strings.Contains(err.Error(), "failed to verify certificate"):
		return fmt.Errorf("%w (for a private certificate authority, pass --ca-file)", err)
	case strings.Contains(err.Error(), http.ErrSchemeMismatch.Error()) && r.repository.Scheme() == "https":
		return fmt.Errorf("%w (to do without TLS, pass --plain-http)", err)
	}
	return err
}

func isDenial(err error) bool {
	reply, ok := errors.AsType[*transport.Error](err)
	return ok && (reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden)
}

func isAbsence(err error) bool {
	reply, ok := errors.AsType[*transport.Error](err)
	return ok && reply.StatusCode == http.StatusNotFound || hasCode(err, transport.NameUnknownErrorCode)
}

func hasCode(err error, code transport.ErrorCode) bool {
	reply, ok := errors.AsType[*transport.Error](err)
	return ok && slices.ContainsFunc(reply.Errors, func(d transport.Diagnostic) bool { return d.Code == code })
}

// getManifest leaves the registry's own error as it is.
func (r *registry) getManifest(ctx context.Context, reference string) (blob, error) {
	var ref name.Reference = r.repository.Tag(reference)
	if isDigest(reference) {
		ref = r.repository.Digest(reference)
	}
	var found *remote.Descriptor
	err := r.call(ctx, func(ctx context.Context) (err error) {
		found, err = r.puller.Get(ctx, ref)
		return err
	})
	if err != nil {
		return blob{}, err
	}
	return blob{found.MediaType, found.Manifest}, nil
}

func (r *registry) manifest(ctx context.Context, reference string) (blob, error) {
	found, err := r.getManifest(ctx, reference)
	switch {
	case err == nil:
		return found, nil
	case isDenial(err):
		if r.call(ctx, r.logIn) == nil {
			return blob{}, &hiddenError{err}
		}
	case isAbsence(err):
		return blob{}, guard.ErrNotFound
	}
	return blob{}, err
}

// logIn tries the credentials on the registry as a whole, as `docker login` does.
func (r *registry) logIn(ctx context.Context) error {
	login, err := authn.Resolve(ctx, authn.DefaultKeychain, r.repository)
	if err != nil {
		return err
	}
	authorized, err := transport.NewWithContext(ctx, r.repository.Registry, login, r.transport, nil)
	if err != nil {
		return err
	}
	root := url.URL{Scheme: r.repository.Scheme(), Host: r.repository.RegistryStr(), Path: "/v2/"}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, root.String(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: authorized}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return transport.CheckError(response, http.StatusOK)
}

func (r *registry) blob(ctx context.Context, want v1.Descriptor) (data []byte, err error) {
	err = r.call(ctx, func(ctx context.Context) error {
		layer, err := r.puller.Layer(ctx, r.repository.Digest(want.Digest.String()))
		if err != nil {
			return err
		}
		reader, err := layer.Compressed()
		if err != nil {
			return err
		}
		data, err = readVerified(reader, want)
		return err
	})
	return data, err
}

func (r *registry) referrers(ctx context.Context, digest string) (found []v1.Descriptor, err error) {
	err = r.call(ctx, func(ctx context.Context) error {
		index, err := remote.Referrers(r.repository.Digest(digest), remote.WithContext(ctx), remote.Reuse(r.puller))
		if err != nil {
			return err
		}
		listed, err := index.IndexManifest()
		if err == nil {
			found = listed.Manifests
		}
		return err
	})
	return found, err
}

func (r *registry) tags(ctx context.Context) (tags []string, err error) {
	err = r.call(ctx, func(ctx context.Context) error {
		tags, err = r.puller.List(ctx, r.repository)
		return err
	})
	return tags, err
}

// lock does nothing: the distribution API has no locks.
func (r *registry) lock() (func(), error) { return func() {}, nil }

func (r *registry) upload(ctx context.Context, a artifact) error {
	for _, b := range a.blobs {
		err := r.call(ctx, func(ctx context.Context) error {
			return r.pusher.Upload(ctx, r.repository, static.NewLayer(b.data, b.mediaType))
		})
		if err != nil {
			return err
		}
	}
	return r.put(ctx, r.repository.Digest(a.manifest.digest()), a.manifest)
}

func (r *registry) tag(ctx context.Context, name string, manifest blob) error {
	err := r.put(ctx, r.repository.Tag(name), manifest)
	if isImmutable(err) {
		return explainImmutable(err, name)
	}
	return err
}

// put waits out a blob that is unknown for a moment, as it is in Distribution while a rival uploads the same one.
func (r *registry) put(ctx context.Context, ref name.Reference, manifest blob) error {
	return r.call(ctx, func(ctx context.Context) error {
		for wait := firstBlobWait; ; wait *= 2 {
			err := r.pusher.Put(ctx, ref, rawManifest(manifest))
			if wait > lastBlobWait || !hasCode(err, transport.ManifestBlobUnknownErrorCode) {
				return err
			}
			select {
			case <-ctx.Done():
				return err
			case <-time.After(wait):
			}
		}
	})
}

// rawManifest has its bytes pushed as they are.
type rawManifest blob

func (m rawManifest) RawManifest() ([]byte, error)        { return m.data, nil }
func (m rawManifest) MediaType() (types.MediaType, error) { return m.mediaType, nil }
