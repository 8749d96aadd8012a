package text

import (
	"fmt"
	"slices"
	"strings"
)

// maxListed is the longest list of choices that is still worth reading.
const maxListed = 20

// Closest returns the candidate that typed is most likely a misspelling of, or "".
func Closest(typed string, candidates []string) string {
	lower := strings.ToLower(typed)
	best, bestDistance := "", max(1, min(3, len(typed)/3))+1
	for _, candidate := range candidates {
		d := distance(lower, strings.ToLower(candidate))
		if candidate != typed && (d < bestDistance || d == bestDistance && candidate < best) {
			best = candidate
			bestDistance = d
		}
	}
	if best != "" || len(typed) < 3 {
		return best
	}
	// A name cut short is a typo too, if it can only be one thing.
	for _, candidate := range candidates {
		if candidate != typed && strings.HasPrefix(strings.ToLower(candidate), lower) {
			if best != "" && best != candidate {
				return ""
			}
			best = candidate
		}
	}
	return best
}

// Suggest words a finding's fix: the closest candidate, or else the fallback.
func Suggest(typed string, candidates []string, fallback string) string {
	if closest := Closest(typed, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return fallback
}

// Fix is [Suggest] that falls back on listing the choices.
func Fix(typed string, candidates []string) string {
	if fix := Suggest(typed, candidates, ""); fix != "" {
		return fix
	}
	if len(candidates) == 0 {
		return "remove it"
	}
	return "use one of " + Choices(slices.Compact(slices.Sorted(slices.Values(candidates))), maxListed)
}

// Choices lists at most so many names, and counts the rest.
func Choices(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s, or %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// distance counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range current {
		current[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, current = previous, current, older
		current[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			current[j] = min(replace, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], older[j-2]+1)
			}
		}
	}
	return current[len(b)]
}
