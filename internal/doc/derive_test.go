package doc_test

import (
	"testing"

	"sluice.dev/sluice/internal/doc"
)

func TestDeriveWorksOnceForANodeAndAKey(t *testing.T) {
	type first int
	type second int
	calls := 0
	count := func() int {
		calls++
		return calls
	}
	spec := doc.StringMap(map[string]string{"a": "b"})
	edited := doc.Map(doc.F("spec", spec)).SetString("web", "metadata", "name")
	for i, step := range []struct{ got, want int }{
		{doc.Derive(spec, first(1), count), 1},
		{doc.Derive(edited.Get("spec"), first(1), count), 1},
		{doc.Derive(spec, first(2), count), 2},
		{doc.Derive(spec, second(1), count), 3},
		{doc.Derive(spec.At(doc.Pos{File: "other"}), first(1), count), 4},
		{doc.Derive(spec.SetString("c", "a"), first(1), count), 5},
		{doc.Derive(nil, first(1), count), 6},
		{doc.Derive(spec, first(1), count), 1},
	} {
		if step.got != step.want {
			t.Errorf("step %d gave the result of call %d, want %d", i, step.got, step.want)
		}
	}
}

func TestDeriveKeepsOnlySoManyResults(t *testing.T) {
	const keys = 1000
	node := doc.String("shared")
	calls := 0
	for range 2 {
		for key := range keys {
			doc.Derive(node, key, func() bool {
				calls++
				return true
			})
		}
	}
	if kept := 2*keys - calls; kept == 0 || kept > 50 {
		t.Errorf("the node kept %d results", kept)
	}
}
