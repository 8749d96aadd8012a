package gitops

import (
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/store/location"
)

// A source is where the agent reads the tree.
type source struct {
	oci bool
	// url has no credentials. One for git may be scp-style.
	url string
	// revision is a branch or a tag.
	revision string
	// path is the tree's folder, and is empty for the root.
	path string
}

func sourceOf(delivery project.Delivery) (source, error) {
	if delivery.Sync.From == "oci" {
		target, err := location.Registry(delivery.OCI.Repository, delivery.OCI.Tag)
		if err != nil {
			return source{}, unreadable(delivery.OCI.Pos, "delivery.oci", err)
		}
		return source{oci: true, url: "oci://" + target.Address(), revision: target.Tag()}, nil
	}
	target, err := location.Git(delivery.Git.URL, delivery.Git.Branch, delivery.Git.Path)
	switch {
	case err != nil:
	case target.IsLocal():
		err = errors.New("it is a local path, which the cluster cannot reach; use an https:// or SSH URL, and `publish --git PATH` to try things locally")
	case strings.HasPrefix(target.Address(), "git://"):
		err = errors.New("agents do not speak git://; use an https:// or SSH URL")
	}
	if err != nil {
		return source{}, unreadable(delivery.Git.Pos, "delivery.git", err)
	}
	return source{url: target.Address(), revision: target.Branch(), path: target.Path()}, nil
}

func unreadable(pos doc.Pos, field string, cause error) findings.Finding {
	finding := findings.Configf(pos, "The agent cannot read %s: %v.", field, cause).WithFixf("correct %s, or remove delivery.sync", field)
	finding.Field = field
	finding.Sensitive = true // A URL may hold a token.
	return finding
}

// withScheme turns USER@HOST:PATH into an ssh:// URL.
func withScheme(address string) string {
	endpoint, err := transport.NewEndpoint(address)
	if err != nil || strings.Contains(address, "://") {
		return address
	}
	u := url.URL{Scheme: "ssh", Host: endpoint.Host, Path: "/" + strings.TrimPrefix(endpoint.Path, "/")}
	if endpoint.User != "" {
		u.User = url.User(endpoint.User)
	}
	if endpoint.Port != 0 && endpoint.Port != 22 {
		u.Host = net.JoinHostPort(endpoint.Host, strconv.Itoa(endpoint.Port))
	}
	return u.String()
}
