package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrderTakesTheFirstNodeThatIsReady(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		nodes := random.Perm(8)
		needs := map[int][]int{}
		for range random.IntN(12) {
			node := random.IntN(8)
			needs[node] = append(needs[node], random.IntN(10))
		}
		var want []int
		left := slices.Clone(nodes)
		isLeft := func(node int) bool { return slices.Contains(left, node) }
		isReady := func(node int) bool { return !slices.ContainsFunc(needs[node], isLeft) }
		for i := slices.IndexFunc(left, isReady); i >= 0; i = slices.IndexFunc(left, isReady) {
			want = append(want, left[i])
			left = slices.Delete(left, i, i+1)
		}
		order, waiting := Order(nodes, func(node int) []int { return needs[node] })
		require.Equal(t, want, order, needs)
		require.True(t, slices.Equal(left, waiting), needs)
	}
}

// plainPath searches the whole graph, breadth first.
func plainPath(needs map[int][]int, from, to int) []int {
	paths := map[int][]int{from: {from}}
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range needs[queue[0]] {
			if paths[next] == nil {
				paths[next] = append(slices.Clone(paths[queue[0]]), next)
				queue = append(queue, next)
			}
		}
	}
	return paths[to]
}

func TestAcyclicAgreesWithASearchOfEverything(t *testing.T) {
	const size = 12
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		g := NewAcyclic(random.Perm(size)[2:])
		needs := map[int][]int{}
		for range 40 {
			node, needed := random.IntN(size), random.IntN(size)
			back := plainPath(needs, needed, node)
			require.Equal(t, back, g.Path(needed, node), needs)
			require.Equal(t, back == nil, g.Add(node, needed), needs)
			if back == nil {
				needs[node] = append(needs[node], needed)
			}
		}
	}
}

func TestEdgesToEarlierNodesCostNoSearch(t *testing.T) {
	nodes := make([]int, 100)
	for i := range nodes {
		nodes[i] = i
	}
	g := NewAcyclic(nodes)
	for i := 1; i < len(nodes); i++ {
		assert.True(t, g.Add(i, i-1))
		assert.True(t, g.Add(i, i/2))
		assert.False(t, g.Reaches(i-1, i))
	}
	assert.Zero(t, g.searches)
	assert.False(t, g.Add(0, 99))
}
