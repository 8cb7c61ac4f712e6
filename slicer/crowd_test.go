package slicer_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

// The model tests read Stats after every step, which never lets a backlog grow.
func TestABacklogChangesNoResult(t *testing.T) {
	type result = slicer.Result[int, float64]
	choices := []windowtypes.Definition{
		windowtypes.Tumbling(70), windowtypes.Sliding(300, 40), windowtypes.Session(25), windowtypes.Count(5, 2), windowtypes.Marker(),
	}
	play := func(seed uint64, crowded bool) (results []result, outcomes []slicer.Outcome, stats slicer.Stats) {
		random := rand.New(rand.NewPCG(seed, 1))
		config := slicer.Config{Lateness: 30, EmptyWindows: random.IntN(3) / 2, Limits: slicer.Limits{Keys: 300, Slices: 530 + random.IntN(2000)}}
		for _, i := range random.Perm(len(choices))[:1+random.IntN(2)] {
			config.Windows = append(config.Windows, choices[i])
		}
		op, err := slicer.New[int](aggregate.Sum[float64](), config)
		require.NoError(t, err)
		if crowded {
			op.ActCrowded()
		}
		emit := func(r result) { results = append(results, r) }
		key, rarity := 0, 10+random.IntN(1000)
		for now := range eventtime.Time(1500) {
			if random.IntN(3) == 0 {
				key = random.IntN(12)
			}
			outcome, _ := op.Add(key, now-eventtime.Time(random.IntN(50)), random.NormFloat64())
			outcomes = append(outcomes, outcome)
			switch random.IntN(rarity) {
			case 0, 1, 2, 3, 4:
				op.Advance(now-45, emit)
				emit(result{}) // so that a result in a later advance is a difference
			case 5:
				op.Early(emit)
			case 6:
				outcome, _ = op.Mark(key, now)
				outcomes = append(outcomes, outcome)
			case 7:
				sum, _, err := op.Query(key, eventtime.Interval{Start: now - 100, End: now})
				emit(result{Value: sum, Err: err})
			case 8:
				var saved bytes.Buffer
				require.NoError(t, op.Snapshot(&saved))
				require.NoError(t, op.Restore(&saved))
			}
		}
		stats = op.Stats()
		op.Flush(emit)
		return results, outcomes, stats
	}
	for seed := range uint64(150) {
		wantResults, wantOutcomes, wantStats := play(seed, false)
		results, outcomes, stats := play(seed, true)
		require.Equal(t, wantOutcomes, outcomes, "seed %d", seed)
		require.Equal(t, wantResults, results, "seed %d", seed)
		require.Equal(t, wantStats, stats, "seed %d", seed)
	}
}

func TestAValueThatTheCallerReusesIsReadAtOnce(t *testing.T) {
	first := aggregate.Over(func(v []int) int { return v[0] }, aggregate.Sum[int]())
	op, err := slicer.New[int](first, slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(10)}})
	require.NoError(t, err)
	op.ActCrowded()
	buffer := []int{7}
	_, err = op.Add(1, 0, buffer)
	require.NoError(t, err)
	buffer[0] = 0

	var sum int
	op.Flush(func(r slicer.Result[int, int]) { sum += r.Value })
	require.Equal(t, 7, sum)
}
