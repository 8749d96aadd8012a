package memo_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"sluice.dev/sluice/internal/cache/memo"
)

// counted gives results of size 1, and counts the work for each key.
type counted struct {
	*memo.Bounded[int, int]
	runs map[int]int
}

func (c counted) ask(t *testing.T, key int) {
	t.Helper()
	got := c.Get(key, func() (int, int) {
		c.runs[key]++
		return -key, 1
	})
	if got != -key {
		t.Fatalf("the key %d gave %d", key, got)
	}
}

func TestBoundedKeepsWhatIsSharedAmongWhatIsNot(t *testing.T) {
	const shared = 20
	c := counted{memo.NewBounded[int, int](40), map[int]int{}}
	for i := range 1000 {
		c.ask(t, i%shared)
		c.ask(t, 1000+i)
	}
	for key := range shared {
		if c.runs[key] > 2 {
			t.Errorf("the shared key %d was worked on %d times", key, c.runs[key])
		}
	}
	c.ask(t, 1990)
	if c.runs[1990] != 2 {
		t.Error("a result that was asked for once outlived its share of the limit")
	}
}

func TestBoundedDropsWhatHasGoneUnusedLongest(t *testing.T) {
	c := counted{memo.NewBounded[int, int](40), map[int]int{}}
	for key := 1; key <= 100; key++ {
		c.ask(t, 0)
		c.ask(t, key)
		c.ask(t, key)
	}
	c.ask(t, 1)
	c.ask(t, 100)
	if c.runs[0] != 1 || c.runs[1] != 2 || c.runs[100] != 1 {
		t.Errorf("the keys in use, oldest and newest ran %d, %d and %d times, want 1, 2 and 1", c.runs[0], c.runs[1], c.runs[100])
	}
}

func TestBoundedWorksOnceForCallsThatOverlap(t *testing.T) {
	m := memo.NewBounded[int, int](1000)
	var runs atomic.Int64
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			for key := range 50 {
				m.Get(key, func() (int, int) { return int(runs.Add(1)), 1 })
			}
		})
	}
	group.Wait()
	if runs.Load() != 50 {
		t.Errorf("50 keys ran %d times", runs.Load())
	}
}

func TestFindStartsNoWorkAndCountsAsAUse(t *testing.T) {
	c := counted{memo.NewBounded[int, int](40), map[int]int{}}
	if _, found := c.Find(1); found {
		t.Error("it found a key that nobody has asked for")
	}
	c.ask(t, 1)
	c.Find(1)
	for key := 2; key < 100; key++ {
		c.ask(t, key)
	}
	if value, found := c.Find(1); !found || value != -1 {
		t.Errorf("Find gave %d, %t", value, found)
	}
}
