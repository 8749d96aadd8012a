package source

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// The parts of kustomize's spellings of a repository.
var (
	urlStart = regexp.MustCompile(`(?i)^(?:git::)?((?:ssh|https?|file)://)?([a-z][a-z0-9-]*@)?`)
	onGitHub = regexp.MustCompile(`(?i)^github\.com[/:]`)
	// These match a path that says where its repository ends, in the order that kustomize tries them.
	azurePath   = regexp.MustCompile(`^(.*?_git/[^/]*)/*(.*)$`)
	doubleSlash = regexp.MustCompile(`^(.*?)//+(.*)$`)
	dotGit      = regexp.MustCompile(`^(.*?\.git)(?:/(.*))?$`)

	twoSegments = regexp.MustCompile(`^([^/]+/[^/]+)(?:/(.*))?$`)
	gitHubFile  = regexp.MustCompile(`^[^/]+/[^/]+/(raw|releases)/`)
)

// A base is a folder of a git repository, as a kustomization names it.
type base struct {
	// location is git+URL#REF:PATH.
	location string
	// certain says that the URL cannot be meant as a file, and likely that it looks more like a repository than one.
	certain, likely bool
}

// parseBase reads a remote base as kustomize does, whose own parser is internal.
func parseBase(written string) (b base, ok bool) {
	address, rawQuery, _ := strings.Cut(written, "?")
	start := urlStart.FindStringSubmatch(address)
	scheme := strings.ToLower(start[1])
	user := start[2]
	rest := address[len(start[0]):]
	isGitHub := onGitHub.MatchString(rest)

	var host string
	switch {
	case scheme == "file://":
		host = scheme
		rest = user + rest
	case isGitHub && (scheme == "ssh://" || user != "" && scheme == ""):
		host = user + "github.com:"
		rest = rest[len("github.com/"):]
	case isGitHub:
		host = "https://" + user + "github.com/"
		rest = rest[len("github.com/"):]
	case scheme != "":
		name, after, _ := strings.Cut(rest, "/")
		host = scheme + user + name + "/"
		rest = after
	case user != "" && strings.ContainsAny(rest, ":/"):
		end := strings.IndexAny(rest, ":/")
		host = user + rest[:end] + ":"
		rest = rest[end+1:]
	default:
		return base{}, false
	}

	parts := firstMatch(rest, azurePath, doubleSlash, dotGit)
	b.certain = !IsManifest(rest) && (parts != nil || isGitHub && !gitHubFile.MatchString(rest)) || !download.MatchString(written)
	switch {
	case parts != nil:
	case scheme == "file://":
		parts = []string{rest, rest, ""}
	default:
		parts = twoSegments.FindStringSubmatch(rest)
	}
	if parts == nil || parts[1] == "" || IsManifest(rest) && !b.certain {
		return base{}, false
	}
	query, _ := url.ParseQuery(rawQuery) // Kustomize ignores a malformed query too.
	ref := cmp.Or(query.Get("ref"), query.Get("version"))
	b.location = "git+" + host + parts[1] + "#" + cmp.Or(ref, "HEAD") + ":" + parts[2]
	b.likely = ref != ""
	return b, true
}

func firstMatch(text string, patterns ...*regexp.Regexp) []string {
	for _, pattern := range patterns {
		if match := pattern.FindStringSubmatch(text); match != nil {
			return match
		}
	}
	return nil
}
