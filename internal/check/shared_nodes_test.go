package check_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// sharedNodes makes equal values at one place the same node, in any input, as they are in a fleet.
type sharedNodes map[string]*doc.Node

// changeNoFinding checks an input and seeded variations of it, once with shared nodes and once with nodes that nothing has seen.
func (s sharedNodes) changeNoFinding(t *testing.T, checker *check.Checker, input check.Input) {
	t.Helper()
	seed := fnv.New64()
	_, err := seed.Write([]byte(t.Name()))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	for _, variant := range []check.Input{varied(input, random), input, varied(input, random)} {
		want := checker.Check(sharedNodes{}.input(variant)).Findings
		assert.ElementsMatch(t, want, checker.Check(s.input(variant)).Findings)
	}
}

// varied returns an input for another cluster, with another namespace, bundle and metadata, and perhaps an object less.
func varied(input check.Input, random *rand.Rand) check.Input {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	facts := *input.Cluster
	facts.Kubernetes = pick("1.29", "1.34", "1.36")
	facts.KubeletDir = pick(facts.KubeletDir, "/var/data/kubelet")

	input.Cluster = &facts
	namespace := pick("", "elsewhere")
	bundle := pick("", "shop")
	dropped := random.IntN(2*len(input.Objects) + 1)
	var all []*objects.Object
	for i, o := range input.Objects {
		o = o.Clone()
		o.Bundle = bundle
		o.Root = o.Root.SetString(pick("a", "b"), "metadata", "labels", "environment")
		if namespace != "" && !o.GroupKind().IsClusterScoped() {
			o.Root = o.Root.SetString(namespace, "metadata", "namespace")
		}
		if random.IntN(4) == 0 {
			o.Root = o.Root.Without("metadata", "annotations")
		}
		if i != dropped {
			all = append(all, o)
		}
	}
	input.Objects = all
	return input
}

func (s sharedNodes) input(input check.Input) check.Input {
	input.Objects = s.objects("rendered", input.Objects)
	input.Baseline = s.objects("rendered", input.Baseline)
	input.ClusterObjects = s.objects("cluster", input.ClusterObjects)
	return input
}

// objects gives no two of all a node in common, but one may share with an object of another kind in another input.
func (s sharedNodes) objects(place string, all []*objects.Object) (shared []*objects.Object) {
	count := map[string]int{}
	for _, o := range all {
		sort := "configuration"
		if o.RunsPods() {
			sort = "workload"
		} else if o.Get("data") == nil {
			sort = o.Kind()
		}
		count[sort]++
		o = o.Clone()
		o.Root = s.node(fmt.Sprint(place, sort, count[sort]), o.Root)
		o.Settle()
		shared = append(shared, o)
	}
	return shared
}

// node drops positions, in which equal values differ.
func (s sharedNodes) node(place string, n *doc.Node) *doc.Node {
	key := place + "\n" + string(n.AppendKey(nil))
	if s[key] != nil {
		return s[key]
	}
	s[key] = n.At(doc.Pos{})
	switch n.Kind() {
	case doc.MapKind:
		var fields []doc.Field
		for _, field := range n.Fields() {
			fields = append(fields, doc.F(field.Key, s.node(place+"/"+field.Key, field.Value)))
		}
		s[key] = doc.Map(fields...)
	case doc.ListKind:
		var items []*doc.Node
		for i, item := range n.Items() {
			items = append(items, s.node(fmt.Sprint(place, "/", i), item))
		}
		s[key] = doc.List(items...)
	default:
	}
	return s[key]
}
