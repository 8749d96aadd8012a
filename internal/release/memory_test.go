package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyASmallFleetKeepsItsRenders(t *testing.T) {
	var memory objectMemory
	var forgotten []string
	render := func(name string, objects int) (isFull bool) {
		isFull = memory.add(objects)
		memory.keep(func() { forgotten = append(forgotten, name) })
		return isFull
	}
	assert.False(t, render("first", keptObjects))
	assert.True(t, render("second", 1))
	assert.Equal(t, []string{"second"}, forgotten)
	render("third", outgrownAt)
	render("fourth", 1)
	assert.Equal(t, []string{"second", "third", "first", "fourth"}, forgotten)
}
