// Package known remembers between runs which git trees and OCI artifacts hold which trees, so that they need not be read.
// As ids follow from content, a note is true wherever its id turns up. Anybody may have written the notes, so to a publish
// they only ever say that there is nothing to send.
package known

import "sluice.dev/sluice/internal/tree"

// A Cache keeps small values between runs, and may lose them. Calls overlap.
type Cache interface {
	Recall(into any, kind string, key ...string) (found bool)
	Keep(value any, kind string, key ...string)
	// RecallTree returns what it has under a [tree.Tree.Sum], or nil.
	RecallTree(sum string) *tree.Tree
}

// Notes are what earlier runs saw under ids. The zero Notes know nothing, and keep nothing.
type Notes struct{ Cache Cache }

// A target's folder may have other people's files beside its tree. The first two kinds leave those out, and the last counts them as edits.
const (
	holdsKind  = "holds"
	pulledKind = "pulled"
	folderKind = "folder version"
)

// Holds reports whether the git tree or the artifact with an id was seen to hold exactly the tree of a [tree.Tree.Sum].
func (n Notes) Holds(id, sum string) bool { return sum != "" && n.recall(holdsKind, id) == sum }

// Learn notes that an id names exactly t.
func (n Notes) Learn(id string, t *tree.Tree) { n.keep(holdsKind, id, t.Sum()) }

// Pulled returns the [tree.Tree.Sum] of what a pull of an id gives, or "" if that is not known.
func (n Notes) Pulled(id string) string {
	if sum := n.recall(holdsKind, id); sum != "" {
		return sum
	}
	return n.recall(pulledKind, id)
}

// LearnPulled notes that a pull of an id gave t. That says less than [Notes.Learn]: a publish of t might still have something to repair.
func (n Notes) LearnPulled(id string, t *tree.Tree) {
	if !n.Holds(id, t.Sum()) {
		n.keep(pulledKind, id, t.Sum())
	}
}

// Folder returns the [tree.Tree.Version] of all the files in the git tree with an id, or "" if that is not known.
func (n Notes) Folder(id string) string { return n.recall(folderKind, id) }

// LearnFolder notes the answer of [Notes.Folder].
func (n Notes) LearnFolder(id, version string) { n.keep(folderKind, id, version) }

// Tree returns the cached files of a [tree.Tree.Sum] if they match it, and otherwise nil.
func (n Notes) Tree(sum string) *tree.Tree {
	if n.Cache == nil || sum == "" {
		return nil
	}
	stored := n.Cache.RecallTree(sum)
	if stored == nil || stored.Version() != sum {
		return nil
	}
	return stored
}

func (n Notes) recall(kind, id string) (value string) {
	if n.Cache != nil && id != "" {
		n.Cache.Recall(&value, kind, id)
	}
	return value
}

func (n Notes) keep(kind, id, value string) {
	if n.Cache != nil && id != "" && n.recall(kind, id) != value {
		n.Cache.Keep(value, kind, id)
	}
}
