package oci

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/store/guard"
)

func isManifestRead(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/")
}

func deny(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"errors": [{"code": %q}]}`, code)
}

func TestRegistriesThatHideRepositories(t *testing.T) {
	for status, code := range map[int]string{401: "UNAUTHORIZED", 403: "DENIED", 404: "NAME_UNKNOWN", 400: "NAME_UNKNOWN"} {
		t.Run(fmt.Sprint(status, code), func(t *testing.T) {
			var exists, writeOnly atomic.Bool
			at := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPut {
					exists.Store(true)
				}
				hide := isManifestRead(r) && (!exists.Load() || writeOnly.Load())
				if hide {
					deny(w, status, code)
				}
				return hide
			})
			assert.True(t, mustPublish(t, at, "old", "", Options{SignWith: newKey(t)}).Changed, "the first publish")

			writeOnly.Store(true)
			_, err := try(t, at, "new", "", Options{})
			require.ErrorContains(t, err, "needs to pull as well as push")
			writeOnly.Store(false)
			requireHolds(t, at, "old", Options{})
		})
	}
}

func TestAPassingDenialDoesNotSkipTheGate(t *testing.T) {
	var once atomic.Bool
	at := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		hide := isManifestRead(r) && once.Swap(false)
		if hide {
			deny(w, http.StatusForbidden, "DENIED")
		}
		return hide
	})
	mustPublish(t, at, "old", "", Options{})
	once.Store(true)
	_, err := try(t, at, "new", "", Options{})
	require.ErrorContains(t, err, "was not checked against")
	requireHolds(t, at, "old", Options{})
}

func TestARefusedLoginIsNotANewRepository(t *testing.T) {
	at := serve(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		deny(w, http.StatusUnauthorized, "UNAUTHORIZED")
		return true
	})
	_, err := Prepare(t.Context(), at, sample("a").Lazy(), Options{})
	require.ErrorContains(t, err, "docker login")
}

func TestABlobThatIsUnknownForAMomentIsWaitedFor(t *testing.T) {
	var puts atomic.Int32
	at := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		unknown := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/manifests/") && puts.Add(1) == 1
		if unknown {
			deny(w, http.StatusBadRequest, "MANIFEST_BLOB_UNKNOWN")
		}
		return unknown
	})
	mustPublish(t, at, "a", "", Options{})
	requireHolds(t, at, "a", Options{})
}

func TestASilentRegistryTimesOut(t *testing.T) {
	at := serve(t, func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	_, err := try(t, at, "a", "", Options{Timeout: 50 * time.Millisecond})
	require.ErrorContains(t, err, "did not answer within 50ms")
}

func TestAPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(newHandler(t))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	at := parse(t, "oci://"+server.Listener.Addr().String()+"/prod")
	_, err := try(t, at, "a", "", Options{})
	require.ErrorContains(t, err, "pass --ca-file")

	roots, err := ReadRoots(writeFile(t, "ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	require.NoError(t, err)
	mustPublish(t, at, "a", "", Options{Roots: roots})
	requireHolds(t, at, "a", Options{Roots: roots})

	_, err = ReadRoots(writeFile(t, "ca.pem", []byte("text")))
	require.ErrorContains(t, err, "holds no certificate")
}

// httpOnly stands where the real transport would, and opens no connection. It answers as a registry without TLS.
type httpOnly struct{ http.Handler }

func (h httpOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" {
		return nil, http.ErrSchemeMismatch
	}
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, request)
	response := reply.Result()
	response.Request = request
	return response, nil
}

func TestPlainHTTPIsForLoopbackOrOnRequest(t *testing.T) {
	for host, loopback := range map[string]bool{
		"127.0.0.1:5000": true, "localhost:5000": true, "[::1]:5000": true,
		"10.0.0.1:5000": false, "registry.example.com": false, "localhost.example.com": false,
	} {
		for _, options := range []Options{{}, {PlainHTTP: true}} {
			r, err := connect(host+"/prod", options, options.restrict(httpOnly{newHandler(t)}))
			require.NoError(t, err)
			_, err = r.manifest(t.Context(), "latest")
			reached := errors.Is(err, guard.ErrNotFound)
			assert.Equal(t, loopback || options.PlainHTTP, reached, "%s: %v", host, err)
			if !reached {
				require.ErrorContains(t, err, "--plain-http")
			}
		}
	}
}
