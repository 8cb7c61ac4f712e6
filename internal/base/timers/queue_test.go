package timers_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/timers"
)

func TestTimersPopAsFromASortedList(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var queue timers.Queue
		var list []timers.Timer
		now, spread := eventtime.Time(-1000), int64(1)<<random.IntN(50)
		for id := range int32(2000) {
			timer := timers.Timer{At: now + eventtime.Time(random.Int64N(spread)), ID: id}
			queue.Push(timer.At, timer.ID)
			if list = append(list, timer); random.IntN(200) > 0 {
				continue
			}
			slices.SortStableFunc(list, func(a, b timers.Timer) int { return cmp.Compare(a.At, b.At) })
			for range random.IntN(len(list) + 1) {
				now = list[0].At
				require.True(t, queue.Due(now) && !queue.Due(now-1))
				require.Equal(t, list[0], queue.Pop())
				list = list[1:]
			}
			require.Equal(t, len(list), queue.Len())
		}
	}
}

func TestATimerInThePastIsDueNow(t *testing.T) {
	var queue timers.Queue
	require.False(t, queue.Due(eventtime.MaxTime))
	queue.Push(10, 1)
	queue.Push(20, 2)
	queue.Pop()
	queue.Push(5, 3)
	require.True(t, queue.Due(10))
	require.Equal(t, timers.Timer{At: 5, ID: 3}, queue.Pop())
}
