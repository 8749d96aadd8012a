package memo

import (
	"container/list"
	"sync"
)

const (
	// trialShare is the part of the limit that results may take which were asked for only once.
	trialShare = 8
	// maxForgotten bounds the keys that are remembered without their results.
	maxForgotten = 1 << 15
)

// A Bounded is a [Value] that lets go. A result that was asked for once is soon dropped, so one that differs in every
// environment costs little memory. Of the others, those that have gone unused longest are dropped at the limit.
// Keys outlive their results, so they should be small, such as digests.
type Bounded[K comparable, V any] struct {
	mu            sync.Mutex
	entries       map[K]*entry[K, V]
	forgotten     map[K]bool
	trial, shared queue
}

type entry[K comparable, V any] struct {
	key    K
	result func() (V, int)
	size   int
	// isShared says that the key was asked for again. place is nil while the work runs.
	isShared bool
	place    *list.Element
}

// A queue holds entries, the last used first.
type queue struct {
	list.List
	size, limit int
}

// NewBounded returns a Bounded whose results' sizes add up to about limit.
func NewBounded[K comparable, V any](limit int) *Bounded[K, V] {
	m := &Bounded[K, V]{entries: map[K]*entry[K, V]{}, forgotten: map[K]bool{}}
	m.trial.limit = limit / trialShare
	m.shared.limit = limit - m.trial.limit
	return m
}

// Get is [Value.Get], but may run work again. Work also says how large its result is.
func (m *Bounded[K, V]) Get(key K, work func() (value V, size int)) V {
	e, isNew := m.entryFor(key, work)
	value, size := e.result()
	if isNew {
		m.mu.Lock()
		defer m.mu.Unlock()
		e.size = size
		m.enqueue(e)
	}
	return value
}

func (m *Bounded[K, V]) entryFor(key K, work func() (V, int)) (_ *entry[K, V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e := m.entries[key]; e != nil {
		m.use(e)
		return e, false
	}
	e := &entry[K, V]{key: key, result: sync.OnceValues(work), isShared: m.forgotten[key]}
	m.entries[key] = e
	return e, true
}

// Find is [Bounded.Get] that starts no work, and waits for none.
func (m *Bounded[K, V]) Find(key K) (value V, found bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.entries[key]
	if e == nil || e.place == nil {
		return value, false
	}
	m.use(e)
	value, _ = e.result()
	return value, true
}

func (m *Bounded[K, V]) use(e *entry[K, V]) {
	switch {
	case e.place == nil:
		e.isShared = true
	case e.isShared:
		m.shared.MoveToFront(e.place)
	default:
		m.dequeue(e)
		e.isShared = true
		m.enqueue(e)
	}
}

func (m *Bounded[K, V]) queueOf(e *entry[K, V]) *queue {
	if e.isShared {
		return &m.shared
	}
	return &m.trial
}

// enqueue keeps e, however large it is, and makes room among the others.
func (m *Bounded[K, V]) enqueue(e *entry[K, V]) {
	q := m.queueOf(e)
	e.place = q.PushFront(e)
	q.size += e.size
	for q.size > q.limit && q.Len() > 1 {
		oldest := q.Back().Value.(*entry[K, V])
		m.dequeue(oldest)
		delete(m.entries, oldest.key)
		if len(m.forgotten) >= maxForgotten {
			clear(m.forgotten)
		}
		m.forgotten[oldest.key] = true
	}
}

func (m *Bounded[K, V]) dequeue(e *entry[K, V]) {
	q := m.queueOf(e)
	q.Remove(e.place)
	q.size -= e.size
}
