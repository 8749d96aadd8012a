package check

import (
	"slices"

	operators "k8s.io/apimachinery/pkg/selection"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// fewToScan is the most items that are quicker to try one by one than to index.
const fewToScan = 8

// A labelIndex finds what a selector takes, in time that does not grow with what it leaves. Every answer is in the items' order.
type labelIndex[T namespaced] struct {
	everywhere  labelGroup[T]
	byNamespace map[string]*labelGroup[T]
	labelsOf    func(T) *doc.Node
}

type namespaced interface{ Namespace() string }

// A labelGroup holds the items of one namespace, or of all. byLabel is filled when a selector first needs it.
type labelGroup[T any] struct {
	items   []T
	byLabel map[labelPair][]T
}

type labelPair struct{ key, value string }

func newLabelIndex[T namespaced](items []T, labelsOf func(T) *doc.Node) *labelIndex[T] {
	x := &labelIndex[T]{everywhere: labelGroup[T]{items: items}, byNamespace: map[string]*labelGroup[T]{}, labelsOf: labelsOf}
	for _, item := range items {
		group := x.byNamespace[item.Namespace()]
		if group == nil {
			group = &labelGroup[T]{}
			x.byNamespace[item.Namespace()] = group
		}
		group.items = append(group.items, item)
	}
	return x
}

func ownLabels(o *objects.Object) *doc.Node { return o.Get("metadata", "labels") }

// in returns the items of a namespace. The caller must not change the slice.
func (x *labelIndex[T]) in(namespace string) []T {
	if group := x.byNamespace[namespace]; group != nil {
		return group.items
	}
	return nil
}

func (x *labelIndex[T]) selectedBy(namespace string, s podSelector) []T {
	if group := x.byNamespace[namespace]; group != nil {
		return group.selectedBy(s, x.labelsOf)
	}
	return nil
}

func (x *labelIndex[T]) selectedAnywhereBy(s podSelector) []T {
	return x.everywhere.selectedBy(s, x.labelsOf)
}

func (g *labelGroup[T]) selectedBy(s podSelector, labelsOf func(T) *doc.Node) (selected []T) {
	for _, item := range g.candidates(s, labelsOf) {
		if s.matches(labelsOf(item)) {
			selected = append(selected, item)
		}
	}
	return selected
}

// candidates returns the items that have the rarest of the labels which a selector needs.
func (g *labelGroup[T]) candidates(s podSelector, labelsOf func(T) *doc.Node) []T {
	if len(g.items) <= fewToScan {
		return g.items
	}
	if g.byLabel == nil {
		g.byLabel = make(map[labelPair][]T, len(g.items))
		for _, item := range g.items {
			for _, field := range labelsOf(item).Fields() {
				label := labelPair{field.Key, field.Value.Text()}
				g.byLabel[label] = append(g.byLabel[label], item)
			}
		}
	}
	fewest := g.items
	for _, label := range s.neededLabels() {
		if labelled := g.byLabel[label]; len(labelled) < len(fewest) && !slices.Contains(selectorRuntimeLabels, label.key) {
			fewest = labelled
		}
	}
	return fewest
}

// neededLabels returns the labels for which a selector takes only one value.
func (s podSelector) neededLabels() (needed []labelPair) {
	for _, field := range s.Labels.Fields() {
		needed = append(needed, labelPair{field.Key, field.Value.Text()})
	}
	for _, expression := range s.Expressions {
		if values := expression.ValuesUnsorted(); expression.Operator() == operators.In && len(values) == 1 {
			needed = append(needed, labelPair{expression.Key(), values[0]})
		}
	}
	return needed
}
