package git

import (
	gogit "github.com/go-git/go-git/v5"
)

// DescribeCheckout reads the checkout that holds dir, and leaves empty what it cannot read. The URL may hold credentials.
func DescribeCheckout(dir string) Provenance {
	var from Provenance
	repository, err := gogit.PlainOpenWithOptions(dir, &gogit.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if err != nil {
		return from
	}
	if head, err := repository.Head(); err == nil {
		from.Revision = "sha1:" + head.Hash().String()
		if head.Name().IsBranch() {
			from.Revision = head.Name().Short() + "@" + from.Revision
		}
	}
	config, err := repository.Config()
	if err != nil {
		return from
	}
	from.Author = Identity{config.User.Name, config.User.Email}
	for name, remote := range config.Remotes {
		if (name == gogit.DefaultRemoteName || len(config.Remotes) == 1) && len(remote.URLs) > 0 {
			from.URL = remote.URLs[0]
		}
	}
	return from
}
