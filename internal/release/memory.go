package release

import "sync"

const (
	// keptObjects is how many objects stay in memory for the gates, at about two kilobytes each.
	keptObjects = 20_000
	// outgrownAt is where the objects that were kept would spare too few of the gates' renders to be worth their memory.
	outgrownAt = 4 * keptObjects
)

// An objectMemory decides which of a publish's renders stay in memory. Its zero value is ready, and calls may overlap.
type objectMemory struct {
	mutex   sync.Mutex
	objects int
	forgets []func()
}

// add counts a render's objects, and reports whether they are too many to keep.
func (m *objectMemory) add(objects int) (isFull bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.objects += objects
	return m.objects > keptObjects
}

// keep calls forget when a render has to go, which may be at once or never.
func (m *objectMemory) keep(forget func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.objects <= keptObjects {
		m.forgets = append(m.forgets, forget)
		return
	}
	forget()
	if m.objects > outgrownAt {
		for _, earlier := range m.forgets {
			earlier()
		}
		m.forgets = nil
	}
}
