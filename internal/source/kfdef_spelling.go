package source

import (
	"maps"
	"regexp"
	"slices"

	"sluice.dev/sluice/internal/findings"
)

// A kfdef source upgrades what only kustomize 3 could build. A kustomize source is told what to change.

var indexedField = regexp.MustCompile(`considering field '([^']*/\d+(?:/[^']*)?)' of object .*wrong node kind`)

// outdated returns a failure in better words, if kustomize 3 would have built these files.
func (b *build) outdated(failed findings.Finding) findings.Finding {
	if unmatched.MatchString(failed.Message) {
		return failed.WithFix("give the patch the apiVersion, kind, name and namespace that its object has in the base; kustomize 3 did without the namespace")
	}
	match := indexedField.FindStringSubmatch(failed.Message)
	if match == nil {
		return failed
	}
	for _, name := range slices.Sorted(maps.Keys(b.files.known)) {
		text, _ := b.files.read(name) // Folders are among them.
		if pos := b.mention(name, text, match[1]); pos.Line > 0 {
			return findings.Configf(pos, "This field path has list indexes, which kustomize 3 took and today's does not.").
				WithFixf("write %s, which covers every item", withoutIndexes(match[1]))
		}
	}
	return failed
}
