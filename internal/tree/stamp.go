package tree

import "sluice.dev/sluice/internal/cache/memo"

// maxLayoutEntries bounds the names that [Stamps] keeps.
const maxLayoutEntries = 200_000

// Stamps stamps many trees. Most of a fleet's have the same names, so it lists the folders of only one of those.
// It is safe for concurrent use.
type Stamps struct{ layouts *memo.Bounded[string, layout] }

// A layout has the names in each folder of a tree, by the start of their paths. It is only a guess at another tree's.
type layout map[string][]string

// NewStamps returns a Stamps that has seen no tree.
func NewStamps() *Stamps { return &Stamps{memo.NewBounded[string, layout](maxLayoutEntries)} }
