package functions

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// podSelectorOf returns the label selector of a Service, budget or NetworkPolicy, or nil.
func podSelectorOf(o *objects.Object) *doc.Node {
	switch {
	case o.Is("", "Service") && o.Get("spec", "selector").Len() > 0:
		return doc.Map(doc.F("matchLabels", o.Get("spec", "selector")))
	case o.Is("policy", "PodDisruptionBudget"):
		return o.Get("spec", "selector")
	case o.Is("networking.k8s.io", "NetworkPolicy"):
		return o.Get("spec", "podSelector")
	}
	return nil
}

func selectsPodsOf(selector *doc.Node, workload *objects.Object) bool {
	parsed := objects.LabelSelector(selector)
	return selector.IsSet() && !parsed.Malformed && workload.Template() != nil && parsed.Matches(workload.Template().Get("metadata", "labels"))
}

// podSelectors finds selectors by a label that they use.
type podSelectors map[selectedLabel][]podSelector

// A selectedLabel has no value where an expression uses the key.
type selectedLabel struct{ namespace, key, value string }

type podSelector struct {
	objects.Selector
	owner *objects.Object
}

func indexPodSelectors(all []*objects.Object) podSelectors {
	index := podSelectors{}
	for _, o := range all {
		s := podSelector{objects.LabelSelector(podSelectorOf(o)), o}
		if o.Template() != nil {
			s.Selector = workloadSelector(o.Get("spec", "selector"))
		}
		for _, field := range s.Labels.Fields() {
			label := selectedLabel{o.Namespace(), field.Key, field.Value.Text()}
			index[label] = append(index[label], s)
		}
		for _, expression := range s.Expressions {
			label := selectedLabel{o.Namespace(), expression.Key(), ""}
			index[label] = append(index[label], s)
		}
	}
	return index
}

// workloadSelector also reads the plain map of a ReplicationController or a DeploymentConfig.
func workloadSelector(written *doc.Node) objects.Selector {
	if written.Get("matchLabels") == nil && written.Get("matchExpressions") == nil {
		return objects.Selector{Labels: written}
	}
	return objects.LabelSelector(written)
}

// losing returns an object whose selector uses key, and matches the labels before but not those after.
func (p podSelectors) losing(namespace, key string, before, after *doc.Node) *objects.Object {
	for _, value := range []string{before.Get(key).Text(), ""} {
		for _, s := range p[selectedLabel{namespace, key, value}] {
			if s.Matches(before) && !s.Matches(after) {
				return s.owner
			}
		}
	}
	return nil
}
