package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// selections judges the selectors of custom kinds, in both directions.
func (s selectorCheck) selections() {
	pool := newCandidates(s.index)
	for _, o := range s.objects {
		for _, chosen := range selectionsOf(o) {
			if len(pool.pickedBy(chosen)) == 0 && !s.unreadable[o] {
				s.picksNothing(pool, chosen)
			}
		}
		s.unpicked(o)
	}
}

// picksNothing speaks only if what was meant is in sight: such selectors are often for the objects of an operator or of the platform.
func (s selectorCheck) picksNothing(pool candidates, chosen selection) {
	for _, namespace := range chosen.namespaces {
		if slices.ContainsFunc(s.runtime().operands[namespace], func(o *objects.Object) bool { return o != chosen.from }) {
			return
		}
	}
	finding := chosen.from.Errorf(findings.SelectorMismatch, chosen.selector.at, "No %s that it looks at has these labels, so %s.", chosen.Kind.Kind, chosen.Outcome).AsWarning()
	all := pool.all(chosen.Kind)
	for _, o := range all[:min(len(all), maxNearMissCandidates)] {
		if chosen.selector.Labels.Len() > 0 && chosen.selector.matches(chosen.labelsOf(o)) {
			s.report(finding.WithFixf("the %s has them: use one namespace for both, or have it look in namespace %s", o.Blame(), o.Namespace()))
			return
		}
	}
	meant := chosen.nearest(pool.inReach(chosen))
	if meant == nil || chosen.Kind.Kind == "Pod" && s.runsOperator(meant.Namespace()) && meant.Name() != chosen.from.Name() {
		return
	}
	where := "metadata.labels"
	if chosen.Kind.Kind == "Pod" {
		where = "pod template"
	}
	s.report(finding.WithFixf("select the labels in the %s of the %s, or put %s there", where, meant.Blame(), lackedLabels(chosen.selector, chosen.labelsOf(meant))))
}

// nearest returns the candidate that a selector seems to be meant for, or nil.
func (s selection) nearest(all []*objects.Object) (best *objects.Object) {
	bestScore := 0
	for _, o := range all[:min(len(all), maxNearMissCandidates)] {
		score := 0
		if o.Namespace() == s.from.Namespace() && !s.EveryNamespace && (len(all) == 1 || o.Name() == s.from.Name()) {
			score++
		}
		for _, wanted := range s.selector.Labels.Fields() {
			value := wanted.Value.Text()
			has := s.labelsOf(o).Get(wanted.Key).Text()
			switch {
			case value == has, value == o.Name(), value == o.Get("spec", "selector", wanted.Key).Text():
				score += 2
			case has != "" && (strings.Contains(has, value) || strings.Contains(value, has) || text.Closest(value, []string{has}) != ""):
				score++
			}
		}
		if score > bestScore {
			best = o
			bestScore = score
		}
	}
	return best
}

// unpicked reports an object that none of the known objects which should pick it does.
func (s selectorCheck) unpicked(o *objects.Object) {
	var refusals findings.List
	for _, entry := range o.Meaning().SelectedBy {
		for _, picker := range s.byKind[entry.Kind] {
			fix, picked := s.picks(entry, picker, o)
			if picked {
				return
			}
			refusals = append(refusals, o.ErrorfAt(findings.SelectorMismatch, doc.Path{}.Key("metadata", "labels"),
				"No known %s selects this %s, so %s.", entry.Kind.Kind, o.Kind(), entry.Outcome).WithFix(fix))
		}
	}
	if len(refusals) > 0 {
		s.report(refusals[0].AsWarning())
	}
}
