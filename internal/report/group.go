package report

// GroupBy splits items by a key, in the order of each key's first use.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		name := key(item)
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], item)
	}
	return groups
}

// partition returns the items that pass a test, and the others.
func partition[T any](items []T, test func(T) bool) (passed, others []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			others = append(others, item)
		}
	}
	return passed, others
}
