package values

import (
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// image finds a reference that the kubelet cannot parse. The API server takes nearly any text.
func (v *validator) image(n *doc.Node) {
	// An OpenShift trigger replaces the placeholder.
	if n.Str() == "" || v.hasImageTrigger() {
		return
	}
	if problem := imageProblem(n.Str()); problem != "" {
		shown := "The image " + quote(n.Str())
		if before, _, found := strings.Cut(n.Str(), "@"); found && strings.Contains(before, ":") {
			shown = "The image" // It may hold USER:PASSWORD@.
		}
		v.fail(n, shown+" "+problem+". The container would never start, with InvalidImageName.", "write it as [REGISTRY/]REPOSITORY[:TAG][@sha256:DIGEST]")
	}
}

// IsImage reports whether the kubelet can parse an image's reference.
func IsImage(ref string) bool { return imageProblem(ref) == "" }

// imageProblem says what keeps ref from being an image's reference, or returns "".
func imageProblem(ref string) string {
	switch {
	case strings.ContainsAny(ref, "${}<>"):
		return "has a placeholder that nothing filled in"
	case strings.ContainsAny(ref, " \t\r\n"):
		return "has white space"
	case strings.Contains(ref, "://"):
		return "starts with a URL's scheme"
	}
	name, digest, hasDigest := strings.Cut(ref, "@")
	if hasDigest && !isDigest(digest) {
		return "has a malformed digest"
	}
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		tag := name[colon+1:]
		if tag == "" {
			return "has an empty tag"
		}
		if len(tag) > 128 || tag[0] == '.' || tag[0] == '-' || !consistsOf(tag, isAlphanumeric, "_.-") {
			return "has a tag that is not up to 128 letters, digits, '_', '.' and '-'"
		}
		name = name[:colon]
	}
	if host, rest, found := strings.Cut(name, "/"); found && isRegistry(host) {
		name = rest
	}
	for part := range strings.SplitSeq(name, "/") {
		if !isRepositoryPart(part) {
			return "has a repository that is not lower-case words joined by '/', '.', '_' or '-'"
		}
	}
	if len(name) > 255 {
		return "has a repository of more than 255 characters"
	}
	return ""
}

func isDigest(digest string) bool {
	algorithm, hex, _ := strings.Cut(digest, ":")
	fits := algorithm == "sha256" && len(hex) == 64 || algorithm == "sha384" && len(hex) == 96 || algorithm == "sha512" && len(hex) == 128
	return fits && consistsOf(hex, isDigit, "abcdef")
}

func isRegistry(host string) bool {
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		if port := host[colon+1:]; port == "" || !consistsOf(port, isDigit, "") {
			return false
		}
		host = host[:colon]
	}
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		return ipAddress.allows(host[1 : len(host)-1])
	}
	return isDNSSubdomain(strings.ToLower(host))
}

// isRepositoryPart allows between letters and digits one dot, one or two underscores, or any number of dashes.
func isRepositoryPart(part string) bool {
	if !isWord(part, isLowerOrDigit, "._-") {
		return false
	}
	start := 0
	for i := range len(part) {
		if !isLowerOrDigit(part[i]) {
			continue
		}
		if gap := part[start:i]; len(gap) > 1 && gap != "__" && strings.Trim(gap, "-") != "" {
			return false
		}
		start = i + 1
	}
	return true
}

func (v *validator) hasImageTrigger() bool {
	return v.object.Get("metadata", "annotations", "image.openshift.io/triggers").IsSet()
}
