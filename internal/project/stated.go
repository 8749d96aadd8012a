package project

import "sluice.dev/sluice/internal/doc"

// FactPos returns the line that states a fact. For one that comes from the
// profile, or is not set, it returns the nearest line above it and false.
func (e *Environment) FactPos(keys ...string) (pos doc.Pos, stated bool) {
	node, pos := e.statedFacts.Lookup(doc.Path{}.Key(keys...))
	return pos.Or(e.Pos), node != nil
}
