package remote

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"sluice.dev/sluice/internal/store/location"
	"sluice.dev/sluice/internal/store/oci"
	"sluice.dev/sluice/internal/text"
)

// A chartIndex is a chart repository's index.yaml.
type chartIndex struct {
	Entries map[string][]chartEntry `yaml:"entries"`
}

type chartEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

// Chart implements [project.Remote].
func (r *Resolver) Chart(repo, name, version string) ([]byte, error) {
	switch {
	case strings.HasPrefix(repo, "oci://"):
		return r.registryChart(strings.TrimSuffix(repo, "/")+"/"+name, version)
	case repo != "":
		return r.repositoryChart(repo, name, version)
	case strings.HasPrefix(name, "oci://"):
		return r.registryChart(name, version)
	}
	return r.File(name, nil)
}

// chartName is a chart's name in the lock.
func chartName(address, version string) string { return "helm+" + address + "#" + cmp.Or(version, "*") }

func (r *Resolver) repositoryChart(repo, name, version string) ([]byte, error) {
	base, err := parseURL(repo)
	if err != nil {
		return nil, err
	}
	return r.get(chartName(lockKey(base.JoinPath(name)), version), func(revision string) ([]byte, string, error) {
		index, err := r.indexes.Get(base.String(), func() (*chartIndex, error) { return r.readIndex(base) })
		if err != nil {
			return nil, "", err
		}
		entry, err := index.find(name, cmp.Or(revision, version))
		if err != nil {
			return nil, "", absentError{err}
		}
		if strings.HasPrefix(entry.URLs[0], "oci://") {
			data, err := r.listedInRegistry(entry)
			return data, entry.Version, err
		}
		address, err := archiveURL(base, entry.URLs[0])
		if err != nil {
			return nil, "", err
		}
		data, err := download(r.ctx, address)
		// With a pin, the lock is the judge.
		if listed := "sha256:" + strings.TrimPrefix(entry.Digest, "sha256:"); err == nil && revision == "" && entry.Digest != "" && listed != digestOf(data) {
			err = errors.New("the archive does not have the digest that index.yaml gives it")
		}
		return data, entry.Version, err
	})
}

// listedInRegistry fetches a chart that an index only points to. The registry's own digests vouch for it, and it gets the registry's login, not the repository's.
func (r *Resolver) listedInRegistry(entry chartEntry) ([]byte, error) {
	reference := tagOf(entry.URLs[0])
	at, err := location.Parse(reference)
	if err != nil {
		return nil, errors.New("index.yaml gives the chart no valid oci:// URL")
	}
	repository, err := oci.OpenRepository(at)
	if err != nil {
		return nil, err
	}
	tag := tagOf(entry.Version)
	if strings.HasSuffix(reference, ":"+at.Tag()) {
		tag = at.Tag()
	}
	return repository.Chart(r.ctx, cmp.Or(at.Digest(), tag))
}

func (r *Resolver) readIndex(base *url.URL) (*chartIndex, error) {
	text, err := download(r.ctx, base.JoinPath("index.yaml"))
	if err != nil {
		return nil, fmt.Errorf("reading index.yaml: %w", err)
	}
	var index chartIndex
	if yaml.Unmarshal(text, &index) != nil || index.Entries == nil {
		return nil, errors.New("its index.yaml is not that of a chart repository")
	}
	return &index, nil
}

func (index *chartIndex) find(name, version string) (chartEntry, error) {
	if len(index.Entries[name]) == 0 {
		if closest := text.Closest(name, slices.Sorted(maps.Keys(index.Entries))); closest != "" {
			return chartEntry{}, fmt.Errorf("the repository has no such chart (the closest is %q)", closest)
		}
		return chartEntry{}, errors.New("the repository has no such chart")
	}
	entries := map[string]chartEntry{}
	for _, entry := range slices.Backward(index.Entries[name]) {
		if len(entry.URLs) > 0 {
			entries[entry.Version] = entry
		}
	}
	chosen, err := choose(slices.Sorted(maps.Keys(entries)), version)
	return entries[chosen], err
}

// archiveURL resolves an index's entry. The repository's login and query go to no other host.
func archiveURL(base *url.URL, listed string) (*url.URL, error) {
	folder := base.JoinPath("/")
	address, err := folder.Parse(listed)
	if err != nil {
		return nil, errors.New("index.yaml gives the archive no valid URL")
	}
	if address.Scheme == base.Scheme && address.Host == base.Host {
		address.User = base.User
		address.RawQuery = cmp.Or(address.RawQuery, base.RawQuery)
	}
	return address, nil
}

func (r *Resolver) registryChart(reference, version string) ([]byte, error) {
	at, err := location.Parse(reference)
	if err != nil {
		return nil, invalid(err, "write oci://HOST/REPO, and state the chart's `version`")
	}
	stated := at.Digest()
	if strings.HasSuffix(reference, ":"+at.Tag()) {
		stated = at.Tag()
		if version != "" && tagOf(version) != stated {
			return nil, invalid(fmt.Errorf("its tag is %s, but its version is %s", stated, version), "remove one of the two")
		}
	}
	version = cmp.Or(stated, version)
	return r.get(chartName("oci://"+at.Address(), version), func(revision string) ([]byte, string, error) {
		repository, err := oci.OpenRepository(at)
		chosen := cmp.Or(revision, stated)
		if err == nil && chosen == "" {
			chosen, err = r.chooseTag(repository, version)
		}
		if err != nil {
			return nil, "", err
		}
		data, err := repository.Chart(r.ctx, tagOf(chosen))
		return data, chosen, err
	})
}

// chooseTag lists the tags only for a range, as a login may be allowed to pull and not to list.
func (r *Resolver) chooseTag(repository oci.Repository, version string) (string, error) {
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return version, nil
	}
	tags, err := repository.Tags(r.ctx)
	if err != nil {
		return "", err
	}
	for i, tag := range tags {
		tags[i] = strings.ReplaceAll(tag, "_", "+")
	}
	return choose(tags, version)
}

// tagOf spells a version as Helm does in a registry, where a tag cannot hold a plus.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

// choose returns the version that is wanted, or the highest in a range. No range means any but a pre-release.
func choose(versions []string, wanted string) (string, error) {
	if wanted != "" && slices.Contains(versions, wanted) {
		return wanted, nil
	}
	within, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range", wanted)
	}
	var known []*semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			known = append(known, version)
		}
	}
	slices.SortStableFunc(known, func(a, b *semver.Version) int { return b.Compare(a) })
	if i := slices.IndexFunc(known, within.Check); i >= 0 {
		return known[i].Original(), nil
	}
	if len(known) == 0 {
		return "", errors.New("the chart has no versions")
	}
	return "", fmt.Errorf("no version matches (the highest is %s)", known[0].Original())
}
