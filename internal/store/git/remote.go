package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

// A remote reaches a branch through git's protocols, and holds its head commit in memory.
// It speaks to sessions itself, as go-git's Remote takes its HTTP client and capabilities from process-wide variables.
type remote struct {
	server *server
	store  *memory.Storage
	branch plumbing.ReferenceName
	tip    plumbing.Hash
	// known is a commit that the store held before this download, and boundary the one whose parents were left out.
	known, boundary plumbing.Hash
	// depth is how many commits a shallow download gets, if more than one.
	depth int
	// listsLedgers says that the server had ledgers for the branch.
	listsLedgers bool
	// advertisement is set if tip comes from the run's own list of refs.
	advertisement *advertisement
	// isOutline says that the store has only the head's outline.
	isOutline bool
}

func fetchRemote(ctx context.Context, s *server) (connection, error) {
	r := &remote{server: s, branch: s.reference()}
	if err := r.retry(ctx, r.download); err != nil {
		return nil, err
	}
	s.downloaded = r
	return r, nil
}

// retry repeats a download while its faults may pass.
func (r *remote) retry(ctx context.Context, download func(context.Context, transport.UploadPackSession) error) error {
	for attempt := 1; ; attempt++ {
		err := exchange(ctx, r.server, transport.Transport.NewUploadPackSession, download)
		if err == nil || !passing(err) {
			return err
		}
		if attempt == maxFaults {
			return fmt.Errorf("after %d tries: %w", attempt, err)
		}
		sleep(ctx, faultPause(attempt, err))
	}
}

func (r *remote) objects() storer.EncodedObjectStorer { return r.store }
func (r *remote) head() plumbing.Hash                 { return r.tip }

func (r *remote) download(ctx context.Context, session transport.UploadPackSession) error {
	*r = remote{server: r.server, branch: r.branch, store: memory.NewStorage()}
	advertised, err := advertisedRefs(ctx, session)
	if err != nil {
		return err
	}
	r.takeTip(advertised)
	if r.tip.IsZero() {
		return nil
	}
	// After a lost race only the rivals' commits are new. A download that fails part-way spoils the store, so it is lent once.
	if last := r.server.downloaded; last != nil && !last.tip.IsZero() && r.server.ref == "" &&
		advertised.Capabilities.Supports(capability.Shallow) && !r.needsMultiACK() {
		r.server.downloaded = nil
		r.store = last.store
		r.known = last.tip
		r.boundary = last.boundary
		if r.store.HasEncodedObject(r.tip) == nil {
			return nil
		}
		return r.receive(ctx, session, advertised, []plumbing.Hash{r.tip}, false)
	}
	r.boundary = r.tip
	return r.receive(ctx, session, advertised, []plumbing.Hash{r.tip}, true)
}

// takeTip takes the branch's head from a list of refs.
func (r *remote) takeTip(advertised *packp.AdvRefs) {
	r.tip = advertised.References[r.branch.String()]
	_, r.listsLedgers = advertised.References[ledgerRef(r.server.at.Branch()).String()]
}

// receive stores the wanted objects, with their history unless shallow is set.
func (r *remote) receive(ctx context.Context, session transport.UploadPackSession, advertised *packp.AdvRefs, wants []plumbing.Hash, shallow bool) error {
	return r.receiveInto(ctx, r.store, session, advertised, wants, shallow)
}

func (r *remote) receiveInto(ctx context.Context, store storer.Storer, session transport.UploadPackSession, advertised *packp.AdvRefs,
	wants []plumbing.Hash, shallow bool,
) (err error) {
	request := packp.NewUploadPackRequestFromCapabilities(advertised.Capabilities)
	request.Wants = wants
	if shallow && advertised.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(max(1, r.depth))
		err = request.Capabilities.Set(capability.Shallow)
	}
	if !r.known.IsZero() {
		request.Haves = []plumbing.Hash{r.known}
		request.Shallows = []plumbing.Hash{r.boundary}
		err = request.Capabilities.Set(capability.Shallow)
	}
	if r.needsMultiACK() {
		err = cmp.Or(err, request.Capabilities.Set(capability.MultiACKDetailed))
	}
	if err != nil {
		return err
	}
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	} else if request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	if err := packfile.UpdateObjectStorage(store, pack); err != nil {
		return fmt.Errorf("receiving the branch: %w", err)
	}
	return nil
}

// needsMultiACK is for Azure DevOps. go-git cannot negotiate with that capability, but an empty store has nothing to negotiate.
func (r *remote) needsMultiACK() bool {
	address := r.server.at.Address()
	return strings.Contains(address, "/_git/") || strings.Contains(address, "ssh.dev.azure.com")
}

func (r *remote) push(ctx context.Context, objects []rawObject, commit plumbing.Hash) error {
	var pack bytes.Buffer
	if _, err := writePack(&pack, missingFrom(r.store, objects), nil); err != nil {
		return final{err}
	}
	return exchange(ctx, r.server, transport.Transport.NewReceivePackSession, func(ctx context.Context, session transport.ReceivePackSession) error {
		advertised, err := session.AdvertisedReferencesContext(ctx)
		if err != nil {
			return err
		}
		if advertised.References[r.branch.String()] != r.tip {
			return errMoved
		}
		request := packp.NewReferenceUpdateRequestFromCapabilities(advertised.Capabilities)
		// The server compares Old with the branch while it holds the branch's lock.
		request.Commands = []*packp.Command{{Name: r.branch, Old: r.tip, New: commit}}
		request.Packfile = io.NopCloser(bytes.NewReader(pack.Bytes()))
		var said strings.Builder
		if advertised.Capabilities.Supports(capability.Sideband64k) {
			request.Progress = &said
			if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
				return err
			}
		}
		report, err := session.ReceivePack(ctx, request)
		if report == nil || report.Error() == nil && len(report.CommandStatuses) == 0 {
			return cmp.Or(err, errors.New("the server did not say whether it took the push"))
		}
		return rejectionIn(report, said.String())
	})
}
