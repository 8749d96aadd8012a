package watchdog

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/findings"
)

func blamed(t *testing.T, err error) string {
	t.Helper()
	found, _ := findings.From(err)
	require.Len(t, found, 1)
	return found[0].Bundle
}

func TestTimeIsCountedForEachPieceOfWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := Start(t.Context(), Limits{Time: 10 * time.Second})
		defer stop()
		dog := From(ctx)
		defer dog.Watch(Work{Bundle: "slow by nature", ExtraTime: 11})()
		for range 10 {
			done := dog.Watch(Work{Bundle: "ends"})
			time.Sleep(9 * time.Second)
			done()
		}
		require.NoError(t, ctx.Err())

		defer dog.Watch(Work{Bundle: "endless"})()
		time.Sleep(time.Millisecond)
		defer dog.Watch(Work{Bundle: "waits for it"})()
		<-ctx.Done()
		assert.Equal(t, "endless", blamed(t, context.Cause(ctx)))
	})
}

func TestMemoryIsBlamedOnWhatRanWhileItGrew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dog := &Dog{limits: Limits{Memory: 100}, tasks: map[*task]struct{}{}}
		start := func(work Work, heap int64) {
			dog.Watch(work)
			require.NoError(t, dog.overweight(heap), "what was there before is nobody's")
			time.Sleep(time.Second)
		}
		start(Work{Bundle: "kustomize", ExtraTime: 11}, 1000)
		start(Work{Bundle: "endless"}, 1010)
		start(Work{Bundle: "latecomer"}, 1090)
		assert.Equal(t, "endless", blamed(t, dog.overweight(1105)))
	})
}

func TestOnlyALeapIsJudgedWithoutACollection(t *testing.T) {
	const mib = 1 << 20
	dog := &Dog{limits: Limits{Memory: 2048 * mib}, tasks: map[*task]struct{}{}}
	dog.Watch(Work{Bundle: "doubles"})
	var heap int64
	look := dog.weigher(func() int64 { return heap }, func() int64 { heap = 50 * mib; return heap })
	for range 100 {
		heap += 100 * mib
		require.NoError(t, look(), "garbage is nobody's")
	}
	for heap = 100 * mib; heap < 2048*mib; heap *= 2 {
		require.NoError(t, look())
	}
	assert.Equal(t, "doubles", blamed(t, look()))
}

func TestLimitsFrom(t *testing.T) {
	read := func(limit, memory string) (Limits, error) {
		return LimitsFrom(func(name string) string { return map[string]string{TimeVariable: limit, MemoryVariable: memory}[name] })
	}
	limits, err := read("2m", "0")
	require.NoError(t, err)
	assert.Equal(t, Limits{Time: 2 * time.Minute}, limits)
	for _, bad := range [][2]string{{"30", ""}, {"-1s", ""}, {"", "4096"}, {"", "-1Gi"}, {"", "4GB"}} {
		_, err := read(bad[0], bad[1])
		assert.ErrorContains(t, err, "or 0 for no limit", bad)
	}
}

func BenchmarkWatch(b *testing.B) {
	ctx, stop := Start(b.Context(), Limits{Time: time.Minute, Memory: 1 << 30})
	defer stop()
	for dog := From(ctx); b.Loop(); {
		dog.Watch(Work{})()
	}
}
