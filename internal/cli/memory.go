package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// CUE and kustomize make much short-lived garbage. Collecting a quarter as often takes a third off their time.
	relaxedGCPercent = 400
	defaultGCPercent = 100
	// maxGarbage is how much memory that may cost, until the live heap is large enough to earn more by Go's own rule.
	maxGarbage = 200 << 20
)

// paceCollector sets the garbage collector's pace, and again after each of its cycles, unless the user has set GOGC.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := 100 * maxGarbage / max(live[0].Value.Uint64(), 1)
	debug.SetGCPercent(int(min(max(percent, defaultGCPercent), relaxedGCPercent)))
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
