package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

const (
	// nodeNameKey stands for the node's name among its labels.
	nodeNameKey = "metadata.name"
	// mostAlternatives bounds the product of a pod's terms and its volumes'. Past it, a volume is taken to allow any node.
	mostAlternatives = 256
)

// A conditionOrigin is the part of a pod that puts a condition on its node.
type conditionOrigin uint8

const (
	// fromSelector also covers node affinity, nodeName and the RuntimeClass.
	fromSelector conditionOrigin = iota
	fromSpread
	fromPodAffinity
	fromVolume
)

// A nodeCondition is one test of one node label.
type nodeCondition struct {
	key, operator string
	values        []string
	// expression is the item of matchExpressions, if it was written as one.
	expression *doc.Node

	origin conditionOrigin
	// at is the pod's field that leads to it, and source names the other object that states it, if there is one.
	at     *doc.Node
	source string
	// doubtful says that it holds only if a claim gets one of the volumes that Sluice knows.
	doubtful bool
}

func labelCondition(key, value string, at *doc.Node) nodeCondition {
	return nodeCondition{key: key, operator: "In", values: []string{value}, at: at}
}

func (c nodeCondition) matches(labels map[string]string) bool {
	value, listed := labels[c.key]
	switch {
	case c.expression != nil:
		return objects.MatchesNode(c.expression, labels)
	case c.operator == "Exists":
		return listed
	}
	return (listed && slices.Contains(c.values, value)) == (c.operator == "In")
}

// String reads like "disk In (ssd), from RuntimeClass fast".
func (c nodeCondition) String() string {
	words := c.key + " " + c.operator
	if len(c.values) > 0 {
		words += " (" + strings.Join(c.values, ", ") + ")"
	}
	if c.source != "" {
		words += ", from " + c.source
	}
	return words
}

// A nodeTerm is conditions that must all hold.
type nodeTerm []nodeCondition

// readNodeTerm is empty for a term that matches no node.
func readNodeTerm(n *doc.Node) (term nodeTerm) {
	read := func(e *doc.Node) nodeCondition {
		c := nodeCondition{key: e.Get("key").Str(), operator: e.Get("operator").Str(), at: e}
		for _, value := range e.Get("values").Items() {
			c.values = append(c.values, value.Text())
		}
		return c
	}
	for _, e := range n.Get("matchExpressions").Items() {
		c := read(e)
		c.expression = e
		term = append(term, c)
	}
	for _, e := range n.Get("matchFields").Items() {
		term = append(term, read(e))
	}
	return term
}

func (t nodeTerm) on(key string) nodeTerm {
	return slices.DeleteFunc(slices.Clone(t), func(c nodeCondition) bool { return c.key != key })
}

func (t nodeTerm) matches(labels map[string]string) bool {
	return !slices.ContainsFunc(t, func(c nodeCondition) bool { return !c.matches(labels) })
}

// samples returns a node's labels for each value of key that t could tell from the others, and for none.
func (t nodeTerm) samples(key string) []map[string]string {
	samples := []map[string]string{nil, {key: "any-other-value"}}
	for _, c := range t {
		for _, value := range c.values {
			samples = append(samples, map[string]string{key: value})
			if n, err := strconv.ParseInt(value, 10, 64); err == nil {
				samples = append(samples, map[string]string{key: fmt.Sprint(n - 1)}, map[string]string{key: fmt.Sprint(n + 1)})
			}
		}
	}
	return samples
}

// contradiction returns conditions on one label that no value meets, or nil.
func (t nodeTerm) contradiction() nodeTerm {
	for i, c := range t {
		if !slices.ContainsFunc(t[:i], func(earlier nodeCondition) bool { return earlier.key == c.key }) {
			continue
		}
		if same := t[:i+1].on(c.key); !slices.ContainsFunc(same.samples(c.key), same.matches) {
			return same
		}
	}
	return nil
}

// implies reports whether every node that meets t meets c.
func (t nodeTerm) implies(c nodeCondition) bool {
	same := t.on(c.key)
	return !slices.ContainsFunc(slices.Concat(same, nodeTerm{c}).samples(c.key), func(labels map[string]string) bool {
		return same.matches(labels) && !c.matches(labels)
	})
}

// nodeDemands is all that a pod asks of its node's labels and name.
type nodeDemands struct {
	// terms holds the alternatives. With none, conflict says why, or else emptyTerm does.
	terms     []nodeTerm
	conflict  nodeTerm
	emptyTerm *doc.Node
}

// and narrows the demands to the nodes that also meet one of some terms.
func (d *nodeDemands) and(alternatives ...nodeTerm) {
	if len(d.terms) > 1 && len(d.terms)*len(alternatives) > mostAlternatives {
		return
	}
	var terms []nodeTerm
	for _, term := range d.terms {
		for _, alternative := range alternatives {
			both := slices.Concat(term, alternative)
			if conflict := both.contradiction(); conflict != nil {
				d.conflict = conflict
			} else {
				terms = append(terms, both)
			}
		}
	}
	d.terms = terms
}

// hosts returns the nodes that the pod is pinned to, by name, or nil.
func (d *nodeDemands) hosts() (names []string) {
	for _, term := range d.terms {
		i := slices.IndexFunc(term, func(c nodeCondition) bool {
			return (c.key == hostnameNodeLabel || c.key == nodeNameKey) && c.operator == "In" && !c.doubtful
		})
		if i < 0 {
			return nil
		}
		names = append(names, term[i].values...)
	}
	return names
}

func (p *placement) demands(w *workload) *nodeDemands {
	if w.demands != nil {
		return w.demands
	}
	d := &nodeDemands{terms: []nodeTerm{nil}}
	w.demands = d
	d.and(p.plainConditions(w))
	if written := requiredNodeTerms(w.pod).Items(); len(written) > 0 {
		var terms []nodeTerm
		for _, n := range written {
			if term := readNodeTerm(n); len(term) > 0 {
				terms = append(terms, term)
			}
		}
		if len(terms) == 0 {
			d.emptyTerm = written[0]
		}
		d.and(terms...)
	}
	if len(p.x.ofKind("", "PersistentVolume")) > 0 {
		for _, c := range claimsMountedBy(p.x, w) {
			if terms := p.volumeConditions(c); len(terms) > 0 {
				d.and(terms...)
			}
		}
	}
	return d
}

// plainConditions returns the conditions that have no alternatives.
func (p *placement) plainConditions(w *workload) (term nodeTerm) {
	for _, field := range w.pod.Get("nodeSelector").Fields() {
		term = append(term, labelCondition(field.Key, field.Value.Text(), field.Value))
	}
	if class := runtimeClassOf(p.x, w); class != nil {
		for _, field := range class.Get("scheduling", "nodeSelector").Fields() {
			if w.pod.Get("nodeSelector", field.Key) == nil { // Where the two differ, class-conflict says so.
				c := labelCondition(field.Key, field.Value.Text(), w.pod.Get("runtimeClassName"))
				c.source = "RuntimeClass " + class.Name()
				term = append(term, c)
			}
		}
	}
	if name := w.pod.Get("nodeName"); name.Str() != "" {
		return append(term, labelCondition(nodeNameKey, name.Str(), name))
	}
	needsLabel := func(n *doc.Node, origin conditionOrigin) {
		if key := n.Get("topologyKey"); key.Str() != "" {
			term = append(term, nodeCondition{key: key.Str(), operator: "Exists", origin: origin, at: key})
		}
	}
	for _, constraint := range strictSpreads(w) {
		needsLabel(constraint, fromSpread)
	}
	for _, affinity := range affinityTerms(w) {
		needsLabel(affinity, fromPodAffinity)
	}
	return term
}

// volumeConditions returns a term for each place where a claim's volume may be, or nil if it may be anywhere.
func (p *placement) volumeConditions(c mountedClaim) (terms []nodeTerm) {
	volumes, sure := p.volumes().candidates(c.claim)
	if len(volumes) > mostAlternatives {
		return nil
	}
	for _, volume := range volumes {
		if len(volumeTerms(volume)) == 0 {
			return nil
		}
		for _, n := range volumeTerms(volume) {
			term := readNodeTerm(n)
			for i := range term {
				term[i].origin = fromVolume
				term[i].at = c.at
				term[i].source = "PersistentVolume " + volume.Name()
				term[i].doubtful = !sure
			}
			terms = append(terms, term)
		}
	}
	return terms
}

// requiredNodeTerms returns the list of a pod's required node affinity, or nil.
func requiredNodeTerms(pod *doc.Node) *doc.Node {
	return pod.Get("affinity", "nodeAffinity", requiredToSchedule, "nodeSelectorTerms")
}
