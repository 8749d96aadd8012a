package check

import (
	"fmt"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// A selection is one of the selectors that the table of kinds gives an object.
type selection struct {
	*kinds.Selection
	from     *objects.Object
	selector podSelector
	// namespaces is nil for all of them.
	namespaces []string
}

// selectionsOf leaves out the selectors that are not set.
func selectionsOf(o *objects.Object) (all []selection) {
	entries := o.Meaning().Selects
	for i := range entries {
		entry := &entries[i]
		at := entry.Selector.Get(o.Root)
		if at.Kind() != doc.MapKind || !entry.Holds(o.Root) {
			continue
		}
		s := selection{Selection: entry, from: o, selector: selectorInEitherForm(at)}
		for name := range entry.Namespaces.All(o.Root) {
			s.namespaces = append(s.namespaces, name.Str())
		}
		if s.namespaces == nil && !entry.EveryNamespace {
			s.namespaces = []string{o.Namespace()}
		}
		all = append(all, s)
	}
	return all
}

func selectorInEitherForm(at *doc.Node) podSelector {
	if at.Get("matchLabels") != nil || at.Get("matchExpressions") != nil {
		return selectorAt(at)
	}
	return podSelector{objects.Selector{Labels: at}, at}
}

// labelsOf returns the labels that the selector reads on a candidate.
func (s selection) labelsOf(candidate *objects.Object) *doc.Node {
	if s.Kind.Kind == "Pod" {
		return candidate.Template().Get("metadata", "labels")
	}
	return candidate.Get("metadata", "labels")
}

// A candidates holds the objects that selections choose from, by kind and namespace. Workloads stand for their pods.
type candidates struct {
	*index
	indexes map[objects.GroupKind]*labelIndex[*objects.Object]
}

func newCandidates(x *index) candidates {
	return candidates{x, map[objects.GroupKind]*labelIndex[*objects.Object]{}}
}

func (c candidates) all(kind objects.GroupKind) (all []*objects.Object) {
	if kind.Kind != "Pod" {
		return c.byKind[kind]
	}
	for _, w := range c.allWorkloads() {
		if !w.IsOperatorPod() {
			all = append(all, w.Object)
		}
	}
	return all
}

// inReach returns the objects in the namespaces that s looks in.
func (c candidates) inReach(s selection) (found []*objects.Object) {
	if s.namespaces == nil {
		return c.all(s.Kind)
	}
	for _, namespace := range s.namespaces {
		found = append(found, c.indexFor(s).in(namespace)...)
	}
	return found
}

func (c candidates) indexFor(s selection) *labelIndex[*objects.Object] {
	if c.indexes[s.Kind] == nil {
		c.indexes[s.Kind] = newLabelIndex(c.all(s.Kind), s.labelsOf)
	}
	return c.indexes[s.Kind]
}

func (c candidates) pickedBy(s selection) (picked []*objects.Object) {
	if s.namespaces == nil {
		return c.indexFor(s).selectedAnywhereBy(s.selector)
	}
	for _, namespace := range s.namespaces {
		picked = append(picked, c.indexFor(s).selectedBy(namespace, s.selector)...)
	}
	return picked
}

// lackedLabels words what labels need for a selector to match them.
func lackedLabels(selector podSelector, labels *doc.Node) string {
	var lacked []string
	for _, wanted := range selector.Labels.Fields() {
		if !objects.HasLabel(labels, wanted) {
			lacked = append(lacked, wanted.Key+": "+wanted.Value.Text())
		}
	}
	if lacked == nil {
		return "labels that meet the matchExpressions"
	}
	return strings.Join(lacked, " and ")
}

// picks reports whether picker may select o, and if not, what would make it.
func (x *index) picks(entry kinds.Selector, picker, o *objects.Object) (fix string, picked bool) {
	selector := selectorAt(entry.Selector.Get(picker.Root))
	namespaces := entry.NamespaceSelector.Get(picker.Root)
	labels := o.Get("metadata", "labels")
	switch {
	case picker.Namespace() == o.Namespace() && picker.Get("spec", "alertmanagerConfiguration", "name").Str() == o.Name():
		return "", true // An Alertmanager may also take one configuration by name.
	case !selector.at.IsSet():
		return fmt.Sprintf("set %s on the %s", strings.Join(entry.Selector, "."), picker.Blame()), false
	case !selector.Matches(labels):
		return fmt.Sprintf("put %s in metadata.labels, as the %s asks", lackedLabels(selector, labels), picker.Blame()), false
	case !namespaces.IsSet() && picker.Namespace() != o.Namespace(), namespaces.IsSet() && x.excludesNamespace(namespaces, o.Namespace()):
		return fmt.Sprintf("have %s of the %s select namespace %s", strings.Join(entry.NamespaceSelector, "."), picker.Blame(), o.Namespace()), false
	}
	return "", true
}
