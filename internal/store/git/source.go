package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"sluice.dev/sluice/internal/store/guard"
	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/text"
)

var commitID = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// A SourceFile is a file of somebody's repository. A link's Data is its target.
type SourceFile struct {
	Path string
	Data []byte
	Link bool
}

// ReadSource returns the commit that a branch, a tag, HEAD or a commit's id names, and all its files but submodules.
// It ignores the location's own branch and path, and never sends the publishing token.
func ReadSource(ctx context.Context, repository location.Location, ref string) (commit string, files []SourceFile, err error) {
	r := &lookup{remote: remote{server: &server{at: repository}}, ref: ref}
	if repository.IsLocal() && !exists(repository.Address(), "HEAD") && !exists(repository.Address(), ".git") {
		return "", nil, errors.New("there is no git repository at that path")
	}
	if err := r.retry(ctx, r.find); err != nil {
		if errors.Is(err, transport.ErrAuthenticationRequired) && strings.Contains(err.Error(), tokenVariable) {
			err = errors.New("the server wants a login: give git a credential helper for this host")
		}
		return "", nil, r.server.shown(err)
	}
	snapshot := &Snapshot{connection: r, server: r.server}
	entries, err := snapshot.entries(r.commit.TreeHash)
	if err != nil {
		return "", nil, err
	}
	var budget guard.Budget
	err = snapshot.walk("", entries, func(name string, entry object.TreeEntry) error {
		if !entry.Mode.IsFile() {
			return budget.Spend(0)
		}
		data, err := snapshot.read(entry.Hash, &budget)
		files = append(files, SourceFile{Path: name, Data: data, Link: entry.Mode == filemode.Symlink})
		return err
	})
	return r.commit.Hash.String(), files, err
}

// SourceTags lists the tags of somebody's repository.
func SourceTags(ctx context.Context, repository location.Location) (tags []string, err error) {
	r := &remote{server: &server{at: repository}}
	err = r.retry(ctx, func(ctx context.Context, session transport.UploadPackSession) error {
		advertised, err := session.AdvertisedReferencesContext(ctx)
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(advertised.References)) {
			if tag, isTag := strings.CutPrefix(name, "refs/tags/"); isTag {
				tags = append(tags, tag)
			}
		}
		return nil
	})
	if err != nil {
		return nil, r.server.shown(err)
	}
	return tags, nil
}

// A lookup is the search for one commit.
type lookup struct {
	remote
	ref    string
	commit *object.Commit
}

// find downloads one commit alone if the server will hand it out, and otherwise the history that may hold it.
func (r *lookup) find(ctx context.Context, session transport.UploadPackSession) error {
	r.store = memory.NewStorage()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return final{errors.New("the repository is empty")}
	}
	if err != nil {
		return err
	}
	wanted := r.advertisedAs(advertised)
	wants := []plumbing.Hash{wanted}
	switch {
	case !wanted.IsZero():
	case !commitID.MatchString(r.ref):
		return final{unknownRef(r.ref, advertised)}
	default:
		wants = tips(advertised)
	}
	if err := r.receive(ctx, session, advertised, wants, !wanted.IsZero()); err != nil {
		return err
	}
	if wanted.IsZero() {
		return r.search()
	}
	found, err := object.GetObject(r.store, wanted)
	for tag, isTag := found.(*object.Tag); err == nil && isTag; tag, isTag = found.(*object.Tag) {
		found, err = tag.Object()
	}
	r.commit, _ = found.(*object.Commit)
	if r.commit == nil {
		return final{cmp.Or(err, fmt.Errorf("%q does not name a commit", r.ref))}
	}
	return nil
}

// advertisedAs returns what to ask the server for, or zero if it offers no way to the ref alone.
func (r *lookup) advertisedAs(advertised *packp.AdvRefs) plumbing.Hash {
	if r.ref == "HEAD" && advertised.Head != nil {
		return *advertised.Head
	}
	// A whole id is never taken for a name, or a tag could pose as a pinned commit.
	if !plumbing.IsHash(r.ref) {
		return cmp.Or(advertised.References[r.ref], advertised.References["refs/tags/"+r.ref], advertised.References["refs/heads/"+r.ref])
	}
	id := plumbing.NewHash(r.ref)
	for name, hash := range advertised.References {
		if hash == id || advertised.Peeled[name] == id {
			return hash
		}
	}
	if advertised.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		return id
	}
	return plumbing.ZeroHash
}

func tips(advertised *packp.AdvRefs) []plumbing.Hash {
	var hashes []plumbing.Hash
	for name, hash := range advertised.References {
		if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
			hashes = append(hashes, hash)
		}
	}
	plumbing.HashesSort(hashes)
	return slices.Compact(hashes)
}

// search looks through the history for the one commit whose id starts with the ref.
func (r *lookup) search() (err error) {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(r.store.Commits)), func(id plumbing.Hash) bool { return !strings.HasPrefix(id.String(), r.ref) })
	switch len(ids) {
	case 0:
		return final{fmt.Errorf("no branch or tag holds the commit %s", r.ref)}
	case 1:
		r.commit, err = object.GetCommit(r.store, ids[0])
		return err
	}
	return final{fmt.Errorf("several commits start with %s: write more of the id", r.ref)}
}

func unknownRef(ref string, advertised *packp.AdvRefs) error {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(advertised.References)) {
		names = append(names, plumbing.ReferenceName(name).Short())
	}
	if closest := text.Closest(ref, names); closest != "" {
		return fmt.Errorf("there is no branch or tag %q (the closest is %q)", ref, closest)
	}
	return fmt.Errorf("there is no branch or tag %q", ref)
}
