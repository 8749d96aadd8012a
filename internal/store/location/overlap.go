package location

import (
	"iter"
	"path"
	"strings"
)

// Overlapping finds the locations that are equal or nested, and so cannot hold a tree each. For each one that overlaps
// earlier ones, it yields the index of the first of those and then its own. Its time grows in step with the number of locations.
func Overlapping(all []Location) iter.Seq2[int, int] {
	return func(yield func(first, second int) bool) {
		taken := map[claim]int{}
		for i, l := range all {
			takes, conflicts := l.claims()
			first := i
			for _, c := range conflicts {
				if j, found := taken[c]; found {
					first = min(first, j)
				}
			}
			if first < i && !yield(first, i) {
				return
			}
			for _, c := range takes {
				if _, found := taken[c]; !found {
					taken[c] = i
				}
			}
		}
	}
}

// A claim is a name that a location takes: a tag, a branch, or a folder of one branch.
type claim struct {
	kind                Kind
	store, branch, name string
	// below says that what is taken lies under the name.
	below bool
}

// claims returns what l takes, and what it cannot live beside.
func (l Location) claims() (takes, conflicts []claim) {
	store := l.store()
	if l.kind != KindGit {
		tag := []claim{{kind: l.kind, store: store, name: l.tag + "@" + l.digest}}
		return tag, tag
	}
	// Paths that differ only in case are one folder on macOS and Windows, and git cannot hold the branches "a" and "a/b" at once.
	folder := claim{kind: KindGit, store: store, branch: l.branch, name: path.Clean(strings.ToLower(l.path))}
	conflicts = append(conflicts, folder) // A branch may be shared, but not a folder.
	for _, c := range []claim{folder, {kind: KindGit, store: store, name: l.branch}} {
		takes = append(takes, c)
		conflicts = append(conflicts, c.under())
		for c.name != "." {
			c.name = path.Dir(c.name)
			takes = append(takes, c.under())
			conflicts = append(conflicts, c)
		}
	}
	return takes, conflicts
}

func (c claim) under() claim {
	c.below = true
	return c
}
