package location

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const defaultTag = "latest"

// The patterns of the OCI distribution specification.
var (
	tagPattern        = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	digestPattern     = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	hostPattern       = regexp.MustCompile(`^([a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(:\d{1,5})?$`)
	repositoryPattern = regexp.MustCompile(`^[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*(/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)*$`)
)

// IsDigest reports whether text is the digest of an OCI manifest.
func IsDigest(text string) bool { return digestPattern.MatchString(text) }

// Registry names a tag of the repository HOST/REPO, which may start with oci://. An empty tag is "latest".
func Registry(repository, tag string) (Location, error) {
	repository = strings.TrimPrefix(repository, registryPrefix)
	if strings.Contains(repository, "@") {
		return Location{}, errors.New("an OCI repository is HOST/REPO, and takes no @: for credentials use `docker login`; a digest is @sha256: and 64 hex digits")
	}
	host, path, _ := strings.Cut(repository, "/")
	if !hostPattern.MatchString(host) || !strings.ContainsAny(host, ".:") && host != "localhost" || path == "" {
		return Location{}, fmt.Errorf("%s needs a registry host and a repository, as in registry.example.com/manifests/prod", quote(repository))
	}
	if !repositoryPattern.MatchString(path) || len(path) < 2 || len(path) > 255 {
		return Location{}, fmt.Errorf("%s is not a valid OCI repository name: use 2 to 255 lower-case letters and digits, joined by . _ - or /", quote(path))
	}
	tag = cmp.Or(tag, defaultTag)
	if err := checkTag(tag); err != nil {
		return Location{}, err
	}
	return Location{kind: KindRegistry, address: strings.ToLower(host) + "/" + path, tag: tag}, nil
}

// Layout names a tag in an OCI image layout folder.
func Layout(dir, tag string) (Location, error) {
	if dir == "" || strings.ContainsFunc(dir, unicode.IsControl) {
		return Location{}, fmt.Errorf("%s is not a folder for an OCI layout: write oci-layout://DIR:TAG", quote(dir))
	}
	if err := checkTag(tag); err != nil {
		return Location{}, err
	}
	return Location{kind: KindLayout, address: dir, local: true, tag: tag}, nil
}

func parseRegistry(text string) (Location, error) {
	var tag, digest string
	if before, after, found := cutLast(text, "@"); found && IsDigest(after) {
		text = before
		digest = after
	}
	if before, after, found := cutLast(text, ":"); found && strings.Contains(before, "/") && !strings.ContainsAny(after, "/@") {
		text = before
		tag = after
		if tag == "" {
			return Location{}, checkTag(tag)
		}
	}
	l, err := Registry(text, tag)
	if err == nil && digest != "" {
		l.tag = ""
		l.digest = digest
	}
	return l, err
}

func checkTag(tag string) error {
	if !tagPattern.MatchString(tag) {
		return fmt.Errorf("%s is not a valid OCI tag: use 1 to 128 letters, digits and . _ -, not starting with . or -", quote(tag))
	}
	return nil
}

// Tagged returns the location of another tag in the same repository or layout. The tag must be valid.
func (l Location) Tagged(tag string) Location {
	l.tag = tag
	return l
}
