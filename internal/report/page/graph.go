package page

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/kube/objects"
)

// The measures of a drawing, in pixels. Its font is monospaced, so text has a known width.
const (
	laneWidth  = 12
	boxHeight  = 26
	boxGap     = 8
	boxPadding = 10
	lineHeight = 17
	charWidth  = 7
	minWidth   = 362
)

// maxOrders is how many graphs are drawn, and maxOpenOrders how many of them start open.
const (
	maxOrders     = 50
	maxOpenOrders = 2
)

// An order is a graph that some environments share.
type order struct {
	drawing
	Scope *scope
	Open  bool
}

// newOrders draws each distinct graph once, the commonest first.
func newOrders(r *diff.Report, places *scopes) (orders []order, omitted int) {
	type shared struct {
		graph        gitops.Graph
		environments []string
	}
	var graphs []*shared
	known := map[string]*shared{}
	for _, env := range r.Environments {
		if len(env.Bundles) == 0 || env.Status == diff.Failed || env.Status == diff.Removed {
			continue
		}
		key := fmt.Sprintf("%q %q", env.Bundles, env.Edges) // An edge prints as its sentence, which has no position.
		if known[key] == nil {
			known[key] = &shared{graph: gitops.Graph{Order: env.Bundles, Edges: env.Edges}}
			graphs = append(graphs, known[key])
		}
		known[key].environments = append(known[key].environments, env.Name)
	}
	slices.SortStableFunc(graphs, func(a, b *shared) int { return len(b.environments) - len(a.environments) })
	for i, g := range graphs[:min(len(graphs), maxOrders)] {
		orders = append(orders, order{draw(g.graph), places.of(g.environments), i < maxOpenOrders})
	}
	return orders, len(graphs) - len(orders)
}

// A drawing shows the bundles from top to bottom, in the order that they are applied. Each bundle that
// others need has a lane on the left, with a branch to every reason. So no label ever meets another.
type drawing struct {
	Width, Height int
	// Left is where the boxes start, and BoxWidth how wide they are.
	Left, BoxWidth int
	Boxes          []box
}

type box struct {
	Bundle      string
	Top, Height int
	Arrows      []arrow
}

// An arrow ends at the line of a box that gives its reason.
type arrow struct {
	Needs, Reason, Sentence string
	Path                    string
	Y                       int
	// Wrapped puts the reason on a line of its own, as it does not fit beside Needs.
	Wrapped bool
}

func draw(graph gitops.Graph) drawing {
	order := graph.Order
	if slices.ContainsFunc(graph.Edges, func(e gitops.Edge) bool { return e.Needs == objects.NamespacesBundle }) {
		order = append([]string{objects.NamespacesBundle}, order...)
	}
	lanes, count := assignLanes(order, graph.Edges)
	d := drawing{Left: (count+1)*laneWidth + 1, Height: 1}
	d.BoxWidth = minWidth - d.Left
	titles := map[string]int{}
	for _, bundle := range order {
		b := box{Bundle: bundle, Top: d.Height, Height: boxHeight}
		titles[bundle] = b.Top + boxHeight/2
		d.BoxWidth = max(d.BoxWidth, widthOf(bundle))
		for _, edge := range graph.Edges {
			if edge.Bundle != bundle {
				continue
			}
			a := arrow{Needs: edge.Needs, Reason: reason(edge), Sentence: edge.String(), Y: b.Top + b.Height + 4}
			a.Path = route(d.Left, d.Left-(lanes[edge.Needs]+1)*laneWidth-laneWidth/2, titles[edge.Needs], a.Y)
			a.Wrapped = widthOf(a.Needs+" · "+a.Reason) > d.BoxWidth
			if a.Wrapped {
				d.BoxWidth = max(d.BoxWidth, widthOf(a.Reason))
				b.Height += lineHeight
			}
			b.Arrows = append(b.Arrows, a)
			b.Height += lineHeight
		}
		d.Boxes = append(d.Boxes, b)
		d.Height = b.Top + b.Height + boxGap
	}
	d.Width = d.Left + d.BoxWidth + 1
	return d
}

// widthOf returns the width of a box that holds text.
func widthOf(text string) int { return utf8.RuneCountInString(text)*charWidth + 2*boxPadding }

// assignLanes gives short spans the inner lanes, and shares a lane between spans that do not overlap.
func assignLanes(order []string, edges []gitops.Edge) (lanes map[string]int, count int) {
	type span struct{ first, last int }
	var spans []span
	for first, bundle := range order {
		last := first
		for _, edge := range edges {
			if edge.Needs == bundle {
				last = max(last, slices.Index(order, edge.Bundle))
			}
		}
		if last > first {
			spans = append(spans, span{first, last})
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.last-a.first, b.last-b.first) })

	lanes = map[string]int{}
	taken := map[int][]span{}
	for _, s := range spans {
		lane := 0
		for slices.ContainsFunc(taken[lane], func(other span) bool { return s.first <= other.last && other.first <= s.last }) {
			lane++
		}
		lanes[order[s.first]] = lane
		taken[lane] = append(taken[lane], s)
	}
	return lanes, len(taken)
}

// route leaves the boxes at one height, runs down a lane, and returns with an arrowhead at another.
func route(left, lane, from, to int) string {
	return fmt.Sprintf("M%d %dH%dq-6 0-6 6V%dq0 6 6 6H%dm-4-3 4 3-4 3", left, from, lane+6, to-6, left-1)
}

func reason(edge gitops.Edge) string {
	switch edge.Reason {
	case gitops.Namespace:
		return "namespace " + edge.Subject
	case gitops.CRD:
		return "CRD " + edge.Subject
	case gitops.API:
		return "API " + edge.Subject
	default:
		return "in its after list"
	}
}
