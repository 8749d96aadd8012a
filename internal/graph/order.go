// Package graph orders things that wait for each other, in a time that grows with their number and not with its square.
package graph

import "container/heap"

// Order returns the nodes so that each follows all that it needs, and otherwise in the order given.
// Those that wait for a cycle come back apart. A need that is not among the nodes counts as met.
func Order[T comparable](nodes []T, needs func(T) []T) (order, waiting []T) {
	indexOf := make(map[T]int, len(nodes))
	for i, node := range nodes {
		indexOf[node] = i
	}
	unmet := make([]int, len(nodes))
	dependents := make([][]int, len(nodes))
	ready := &lowestFirst{}
	for i, node := range nodes {
		for _, needed := range needs(node) {
			if j, isNode := indexOf[needed]; isNode {
				unmet[i]++
				dependents[j] = append(dependents[j], i)
			}
		}
		if unmet[i] == 0 {
			heap.Push(ready, i)
		}
	}
	for ready.Len() > 0 {
		next := heap.Pop(ready).(int)
		order = append(order, nodes[next])
		for _, i := range dependents[next] {
			unmet[i]--
			if unmet[i] == 0 {
				heap.Push(ready, i)
			}
		}
	}
	for i, node := range nodes {
		if unmet[i] > 0 {
			waiting = append(waiting, node)
		}
	}
	return order, waiting
}

// lowestFirst is a [heap.Interface] of indexes.
type lowestFirst []int

func (h *lowestFirst) Len() int           { return len(*h) }
func (h *lowestFirst) Less(i, j int) bool { return (*h)[i] < (*h)[j] }
func (h *lowestFirst) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *lowestFirst) Push(index any)     { *h = append(*h, index.(int)) }

func (h *lowestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
