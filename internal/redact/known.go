package redact

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// fewKnown is how many credentials are sought one by one. An index finds any number in one pass over a text.
const fewKnown = 64

// known holds the credentials that are replaced wherever they appear. A copy must not be added to.
type known struct {
	all []string
	// places gives each credential's indexes in all, and lengths the credentials' lengths by their first [shortestPart] bytes.
	places, lengths map[string][]int
	// short has the indexes of those with fewer bytes.
	short []int
}

func (k *known) add(credentials ...string) {
	if k.places == nil {
		k.places = map[string][]int{}
		k.lengths = map[string][]int{}
	}
	for _, text := range credentials {
		place := len(k.all)
		k.all = append(k.all, text)
		if len(text) < shortestPart {
			k.short = append(k.short, place)
			continue
		}
		k.places[text] = append(k.places[text], place)
		if start := text[:shortestPart]; !slices.Contains(k.lengths[start], len(text)) {
			k.lengths[start] = append(k.lengths[start], len(text))
		}
	}
}

// in returns the credentials that text holds, in the order that they were added.
func (k *known) in(text string) (found []string) {
	keep := func(credential string) {
		if strings.Contains(text, credential) {
			found = append(found, credential)
		}
	}
	if len(k.all) <= fewKnown {
		for _, credential := range k.all {
			keep(credential)
		}
		return found
	}
	places := slices.Clone(k.short)
	for rest := text; len(rest) >= shortestPart; rest = rest[1:] {
		for _, length := range k.lengths[rest[:shortestPart]] {
			if length <= len(rest) {
				places = append(places, k.places[rest[:length]]...)
			}
		}
	}
	slices.Sort(places)
	for _, place := range slices.Compact(places) {
		keep(k.all[place])
	}
	return found
}

// KnownIn returns, sorted, the added credentials that appear in some objects. No other has a part in how [Redactor.Object] redacts those.
func (r *Redactor) KnownIn(roots ...*doc.Node) []string {
	if len(r.known.all) == 0 {
		return nil
	}
	var found []string
	for _, root := range roots {
		root.Any(func(n *doc.Node) bool {
			found = append(found, r.known.in(n.Str())...)
			return false
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}
