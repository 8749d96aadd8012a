package graph

import "slices"

// An Acyclic is a graph that gains edges, and never a cycle. It keeps its nodes in an order in which each follows all
// that it needs. So an edge that agrees with that order costs no search, and any other a search of the nodes between its ends.
type Acyclic[T comparable] struct {
	order    []*vertex[T]
	vertices map[T]*vertex[T]
	edges    map[[2]T]bool
	// searches numbers the searches, so that none has to clear the marks of the last.
	searches int
}

type vertex[T comparable] struct {
	node  T
	place int
	needs []*vertex[T]
	// reachedIn is the last search that came here, and via is where it came from.
	reachedIn int
	via       *vertex[T]
}

// NewAcyclic returns a graph without edges, which takes further nodes as it meets them.
// It is fastest if most edges will lead to an earlier node.
func NewAcyclic[T comparable](nodes []T) *Acyclic[T] {
	g := &Acyclic[T]{vertices: make(map[T]*vertex[T], len(nodes)), edges: map[[2]T]bool{}}
	for _, node := range nodes {
		g.vertexOf(node)
	}
	return g
}

// vertexOf puts a node that is new last.
func (g *Acyclic[T]) vertexOf(node T) *vertex[T] {
	if g.vertices[node] == nil {
		g.vertices[node] = &vertex[T]{node: node, place: len(g.order)}
		g.order = append(g.order, g.vertices[node])
	}
	return g.vertices[node]
}

// Add has one node need another, and reports whether it could do so without a cycle.
func (g *Acyclic[T]) Add(node, needed T) bool {
	if g.edges[[2]T{node, needed}] {
		return true
	}
	to := g.vertexOf(needed)
	from := g.vertexOf(node)
	if g.search(to, from) {
		return false
	}
	if to.place > from.place {
		g.moveReachedFirst(from.place, to.place)
	}
	g.edges[[2]T{node, needed}] = true
	from.needs = append(from.needs, to)
	return true
}

// Reaches reports whether from is to, or needs it directly or not.
func (g *Acyclic[T]) Reaches(from, to T) bool { return g.search(g.vertexOf(from), g.vertexOf(to)) }

// Path returns a shortest path with both its ends, or nil if there is none.
func (g *Acyclic[T]) Path(from, to T) []T {
	if !g.Reaches(from, to) {
		return nil
	}
	var path []T
	for v := g.vertices[to]; v != nil; v = v.via {
		path = append(path, v.node)
	}
	slices.Reverse(path)
	return path
}

// search goes breadth first, and leaves out what comes before to: nothing there can need it.
func (g *Acyclic[T]) search(from, to *vertex[T]) (found bool) {
	if from.place < to.place {
		return false
	}
	g.searches++
	from.reachedIn = g.searches
	from.via = nil
	queue := []*vertex[T]{from}
	for i := 0; i < len(queue) && to.reachedIn != g.searches; i++ {
		for _, next := range queue[i].needs {
			if next.place >= to.place && next.reachedIn != g.searches {
				next.reachedIn = g.searches
				next.via = queue[i]
				queue = append(queue, next)
			}
		}
	}
	return to.reachedIn == g.searches
}

// moveReachedFirst puts what the last search reached before the rest of a stretch of the order.
func (g *Acyclic[T]) moveReachedFirst(first, last int) {
	var reached, rest []*vertex[T]
	for _, v := range g.order[first : last+1] {
		if v.reachedIn == g.searches {
			reached = append(reached, v)
		} else {
			rest = append(rest, v)
		}
	}
	for i, v := range append(reached, rest...) {
		v.place = first + i
		g.order[v.place] = v
	}
}
