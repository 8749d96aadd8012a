package remote

import "sync"

// A memo does each named piece of work once, however many goroutines ask for it.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) do(name string, work func() (T, error)) (T, error) {
	result, _ := m.results.LoadOrStore(name, sync.OnceValues(work))
	return result.(func() (T, error))()
}

func (m *memo[T]) succeeded() map[string]T {
	values := map[string]T{}
	for name, result := range m.results.Range {
		if value, err := result.(func() (T, error))(); err == nil {
			values[name.(string)] = value
		}
	}
	return values
}
