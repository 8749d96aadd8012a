package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

const (
	// maxUnmerged is the largest fleet in which every environment has a row of its own.
	maxUnmerged = 12
	// maxColumns is how many bundles get a column. The rest share one.
	maxColumns = 24
	// wholeEnvironment stands for the bundle of a note or finding that has none.
	wholeEnvironment = ""
)

// A matrix has a row for the environments that look alike, and a column for each bundle.
type matrix struct {
	Columns []string
	Rows    []*row

	columnOf map[string]int
	rowOf    map[string]*row
}

type row struct {
	Environments []string
	Status       diff.Status
	Cells        []cell
	// In holds the numbers of its environments, as [scope.In] does.
	In string

	worst level
}

// Label names the row's environment, or counts them.
func (r *row) Label() string {
	if len(r.Environments) == 1 {
		return r.Environments[0]
	}
	return text.Count(len(r.Environments), "environment")
}

type cell struct {
	// Target is the id of the first entry that the cell counts.
	Target string
	// Present says that the environments have the bundle.
	Present bool

	counts counts
}

func (c cell) Marks() []mark { return c.counts.marks() }

func newMatrix(r *diff.Report) *matrix {
	found := map[string]findings.List{}
	for _, finding := range r.Findings {
		found[finding.Environment] = append(found[finding.Environment], finding)
	}
	tallies := make([]map[string]*counts, len(r.Environments))
	for i, env := range r.Environments {
		tallies[i] = countByBundle(env, found[env.Name])
	}
	m := &matrix{rowOf: map[string]*row{}}
	m.chooseColumns(tallies)

	alike := map[string]*row{}
	for i, env := range r.Environments {
		next := m.newRow(env.Status, tallies[i])
		look := fmt.Sprint(next.Status, next.Cells)
		if alike[look] == nil || len(r.Environments) <= maxUnmerged {
			alike[look] = next
			m.Rows = append(m.Rows, next)
		}
		alike[look].Environments = append(alike[look].Environments, env.Name)
		m.rowOf[env.Name] = alike[look]
	}
	if len(r.Environments) > maxUnmerged {
		slices.SortStableFunc(m.Rows, func(a, b *row) int { return cmp.Compare(a.worst, b.worst) })
	}
	return m
}

// countByBundle has an entry for each bundle of env, even if nothing happens to it.
func countByBundle(env diff.Environment, found findings.List) map[string]*counts {
	byBundle := map[string]*counts{}
	add := func(bundle string, found ...level) {
		if byBundle[bundle] == nil {
			byBundle[bundle] = new(counts)
		}
		byBundle[bundle].add(found...)
	}
	for _, bundle := range env.Bundles {
		add(bundle)
	}
	for _, change := range env.Changes {
		add(change.Bundle, levelsOf(change)...)
	}
	for _, finding := range found {
		add(finding.Bundle, levelOf(finding))
	}
	for range env.Notes {
		add(wholeEnvironment, harmless)
	}
	return byBundle
}

// chooseColumns orders the bundles by name. If there are too many, those with the mildest changes share the last column.
func (m *matrix) chooseColumns(tallies []map[string]*counts) {
	worst := map[string]level{}
	for _, byBundle := range tallies {
		for bundle, counted := range byBundle {
			if known, seen := worst[bundle]; !seen || counted.worst() < known {
				worst[bundle] = counted.worst()
			}
		}
	}
	bundles := slices.Sorted(maps.Keys(worst))
	own := len(bundles)
	if own > maxColumns {
		own = maxColumns - 1
		slices.SortStableFunc(bundles, func(a, b string) int { return cmp.Compare(worst[a], worst[b]) })
		slices.Sort(bundles[:own])
	}
	m.columnOf = map[string]int{}
	for i, bundle := range bundles {
		m.columnOf[bundle] = min(i, own)
		if i < own {
			m.Columns = append(m.Columns, cmp.Or(bundle, "(no bundle)"))
		}
	}
	if own < len(bundles) {
		m.Columns = append(m.Columns, text.Count(len(bundles)-own, "other bundle"))
	}
}

func (m *matrix) newRow(status diff.Status, byBundle map[string]*counts) *row {
	r := &row{Status: status, Cells: make([]cell, len(m.Columns)), worst: levels}
	if status == diff.Failed {
		r.worst = failing
	}
	for bundle, counted := range byBundle {
		c := &r.Cells[m.columnOf[bundle]]
		c.Present = true
		r.worst = min(r.worst, counted.worst())
		for l, n := range counted {
			c.counts[l] += n
		}
	}
	return r
}

// link points the cells that count an entry at it, unless they point at an earlier one.
func (m *matrix) link(e *entry, id string) {
	for _, name := range e.environments {
		if r := m.rowOf[name]; r != nil {
			c := &r.Cells[m.columnOf[e.bundle]]
			c.Target = cmp.Or(c.Target, id)
		}
	}
}
