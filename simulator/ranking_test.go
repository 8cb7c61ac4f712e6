package simulator_test

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/slicer"
)

func bySumThenKey(a, b slicer.Result[string, int64]) int {
	return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(b.Key, a.Key))
}

// rankings returns the n greatest keys of each window, by their last rows.
func (r naiveRun) rankings(n int) map[rowID][]string {
	entries := map[rowID][]slicer.Result[string, int64]{}
	for id, history := range r.rows {
		window := rowID{index: id.index, start: id.start, end: id.end}
		entries[window] = append(entries[window], slicer.Result[string, int64]{Key: id.key, Value: sum(history[len(history)-1].values)})
	}
	keys := map[rowID][]string{}
	for window, rows := range entries {
		slices.SortFunc(rows, bySumThenKey)
		slices.Reverse(rows)
		for _, r := range rows[:min(n, len(rows))] {
			keys[window] = append(keys[window], r.Key)
		}
	}
	return keys
}

func TestReplayTopAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definitions, settings, n := windows(t, "tumbling:25ms+3ms", "sliding:17ms/7ms"), drawSettings(t), rapid.IntRange(1, 3).Draw(t, "n")
		definitions.right = rapid.Bool().Draw(t, "closed right")
		events := byArrival(drawEvents(t))
		got, err := simulator.ReplayTop(context.Background(), record(t, events), aggregate.Sum[int64](), config(definitions, settings), n, bySumThenKey, nil)
		require.NoError(t, err)

		// The first results are those that a job without lateness has.
		first, final := runNaively(events, definitions, simulator.Settings{Delay: settings.Delay}).rankings(n), runNaively(events, definitions, settings).rankings(n)
		want := simulator.Ranking[string]{N: n, Wrong: got.Ranking.Wrong}
		var rows, missing int64
		truths := runNaively(events, definitions, noWatermark).rankings(n)
		for window, truth := range truths {
			if want.Windows++; !slices.Equal(first[window], truth) {
				want.FirstWrong++
			}
			if rows += int64(len(truth)); !slices.Equal(final[window], truth) {
				want.FinalWrong++
			}
			missing += int64(len(slices.DeleteFunc(slices.Clone(truth), func(key string) bool { return slices.Contains(final[window], key) })))
		}
		require.Equal(t, want, *got.Ranking)
		require.Equal(t, []int64{rows, missing}, []int64{got.Windows, got.Missing})
		require.Len(t, got.Ranking.Wrong, int(min(want.FinalWrong, 5)))
		for _, w := range got.Ranking.Wrong {
			window := rowID{index: slices.Index(definitions.windows, w.Window), start: w.Start, end: w.End}
			require.True(t, slices.Equal(first[window], w.First) && slices.Equal(final[window], w.Final) && slices.Equal(truths[window], w.True), "%v", w)
		}
		if settings.Lateness == eventtime.Forever {
			require.Zero(t, want.FinalWrong)
		}
	})
}
