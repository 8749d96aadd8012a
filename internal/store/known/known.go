// Package known remembers between runs which git trees and OCI artifacts hold which trees, so that a target which is
// up to date need not be downloaded. Anybody may have written the notes, so they only ever say that there is nothing to send.
package known

import "sluice.dev/sluice/internal/tree"

// A Cache keeps small values between runs, and may lose them. Calls overlap.
type Cache interface {
	Recall(into any, kind string, key ...string) (found bool)
	Keep(value any, kind string, key ...string)
	// RecallTree returns what it has under a [tree.Tree.Sum], or nil.
	RecallTree(sum string) *tree.Tree
}

// Notes are what earlier runs saw at targets. The zero Notes know nothing, and keep nothing.
type Notes struct{ Cache Cache }

const (
	holdsKind  = "holds"
	pulledKind = "pulled"
)

// Holds reports whether the git tree or the artifact with an id was seen to hold exactly the tree of a [tree.Tree.Sum].
func (n Notes) Holds(id, sum string) bool {
	var noted string
	return n.Cache != nil && n.Cache.Recall(&noted, holdsKind, id) && noted == sum
}

// Learn notes that an id names exactly t. As ids follow from content, that is true wherever the id turns up.
func (n Notes) Learn(id string, t *tree.Tree) {
	if sum := t.Sum(); n.Cache != nil && !n.Holds(id, sum) {
		n.Cache.Keep(sum, holdsKind, id)
	}
}

// LearnPulled notes that a pull of an id gave t. That says less than [Notes.Learn]: a publish of t might still have something to repair.
func (n Notes) LearnPulled(id string, t *tree.Tree) {
	if sum := t.Sum(); n.Cache != nil && id != "" && n.Pulled(id) != sum {
		n.Cache.Keep(sum, pulledKind, id)
	}
}

// Pulled returns the [tree.Tree.Sum] of what a pull of an id gives, or "" if that is not known.
func (n Notes) Pulled(id string) (sum string) {
	if n.Cache != nil && id != "" && !n.Cache.Recall(&sum, holdsKind, id) {
		n.Cache.Recall(&sum, pulledKind, id)
	}
	return sum
}
