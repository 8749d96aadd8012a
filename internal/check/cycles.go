package check

import "slices"

// cycleFinder returns a test of whether a cycle can be reached from a vertex. All its calls together visit each vertex once,
// so it spares a long chain of dependencies a search from every link.
func cycleFinder[T comparable](next func(T) []T) func(from T) bool {
	answers := map[T]bool{}
	var reachesCycle func(T) bool
	reachesCycle = func(from T) bool {
		if answer, known := answers[from]; known {
			return answer
		}
		answers[from] = true // To come back here, before this call ends, is to have found one.
		answers[from] = slices.ContainsFunc(next(from), reachesCycle)
		return answers[from]
	}
	return reachesCycle
}
