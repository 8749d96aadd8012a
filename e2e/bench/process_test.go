package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachFigureHasItsOwnMedian(t *testing.T) {
	runs := []cost{{5, 20, 100}, {3, 50, 100}, {1, 30, 100}, {2, 10, 900}, {4, 40, 100}}
	got, err := median(func() (cost, error) {
		next := runs[0]
		runs = runs[1:]
		return next, nil
	})
	require.NoError(t, err)
	assert.Equal(t, cost{cpu: 3, wall: 30, peak: 900}, got)
}
