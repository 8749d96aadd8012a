package check

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"sluice.dev/sluice/internal/doc"
)

// compareRelease compares an image's tag with a version such as "1.27". known is false for a tag that is no version.
func compareRelease(container *doc.Node, version string) (order int, known bool) {
	_, tag := repositoryAndTag(container)
	release := majorAndMinor(tag)
	return slices.Compare(release, majorAndMinor(version)), release != nil
}

// isReleaseIn takes either bound as open if it is "". A tag such as 16 is the last release of that major version, and latest the last of all.
func isReleaseIn(container *doc.Node, since, before string) bool {
	if since == "" && before == "" {
		return true
	}
	_, tag := repositoryAndTag(container)
	release := majorAndMinor(tag)
	first, _, _ := strings.Cut(tag, "-")
	if major, err := strconv.Atoi(first); err == nil {
		release = []int{major, math.MaxInt}
	}
	if (tag == "" || tag == "latest") && !strings.Contains(container.Get("image").Str(), "@") {
		release = []int{math.MaxInt}
	}
	return release != nil && slices.Compare(release, majorAndMinor(since)) >= 0 && (before == "" || slices.Compare(release, majorAndMinor(before)) < 0)
}

// semanticVersion returns the version in an image's tag, or nil. Unlike [compareRelease], it takes a major version alone.
func semanticVersion(container *doc.Node) *semver.Version {
	_, tag := repositoryAndTag(container)
	version, _ := semver.NewVersion(tag) // A tag such as latest has none.
	return version
}

// majorAndMinor returns nil for a text that does not start with two numbers.
func majorAndMinor(version string) (numbers []int) {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
	for part := range strings.SplitSeq(version, ".") {
		number, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		numbers = append(numbers, number)
		if len(numbers) == 2 {
			return numbers
		}
	}
	return nil
}
