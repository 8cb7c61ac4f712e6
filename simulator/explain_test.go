package simulator_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark/tidemark/eventtime"
	_ "github.com/tidemark/tidemark/internal/testkit/seeded"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/slicer"
)

func TestExplanationEqualsTheNaiveModel(t *testing.T) {
	const marked = 99
	rapid.Check(t, func(t *rapid.T) {
		events, definitions, s := byArrival(drawEvents(t)), drawWindows(t), drawSettings(t)
		i := len(events) - 1 - rapid.IntRange(0, len(events)-1).Draw(t, "event")
		events[i].value = marked
		got, err := simulator.ExplainFunction(t.Context(), record(t, events), definitions.function(), config(definitions, s), events[i].Line)
		require.NoError(t, err)
		require.NotEmpty(t, got.String())

		naive := runNaively(events, definitions, s)
		require.Equal(t, naive.outcomes[i], got.Outcome)
		if got.Met == eventtime.MinTime {
			// The model trusts a stream's first events at once. A pipeline waits for a second key, or
			// until an outcome or a result depends on them.
			require.Nil(t, got.Mover)
			for j, e := range events[:i+1] {
				require.Equal(t, events[0].key, e.key)
				require.GreaterOrEqual(t, e.Time, naive.met[j])
			}
		} else {
			require.Equal(t, naive.met[i], got.Met)
			require.Equal(t, events[slices.Index(naive.met, got.Met)-1].Stamp, got.Mover.Stamp)
		}

		holders := func(run naiveRun, index int) (n int64) {
			for id, rows := range run.rows {
				if id.index == index && slices.Contains(rows[len(rows)-1].values, marked) {
					n++
				}
			}
			return n
		}
		better := runNaively(events, definitions, simulator.Settings{Delay: s.Delay + got.Shortfall, Lateness: s.Lateness})
		require.LessOrEqual(t, better.outcomes[i], slicer.Late)
		for index, fate := range got.Fates {
			require.Equal(t, holders(naive, index), fate.Took.Windows, fate.Window)
			if fate.Refused && !definitions.ids {
				require.Equal(t, holders(better, index), fate.Took.Windows+fate.Missed.Windows, fate.Window)
			}
		}
		require.Equal(t, got.Outcome > slicer.Late, slices.ContainsFunc(got.Fates, func(f simulator.Fate) bool { return f.Refused }))
		if got.Outcome > slicer.Late {
			s.Lateness += got.Shortfall - ms
			require.Greater(t, runNaively(events, definitions, s).outcomes[i], slicer.Late)
		}
	})
}

func TestExplainNamesTheMoverAmongTheFirstEvents(t *testing.T) {
	events := []event{at(5, 10), at(4, 11), at(6, 12)}
	events[2].key = "b"
	rec, cfg := record(t, events), config(windows(t, "1m"), simulator.Settings{Delay: 2 * time.Second})

	unconfirmed, err := simulator.Explain(t.Context(), rec, cfg, 2)
	require.NoError(t, err)
	assert.Equal(t, eventtime.MinTime, unconfirmed.Met)

	confirming, err := simulator.Explain(t.Context(), rec, cfg, 3)
	require.NoError(t, err)
	assert.Equal(t, eventtime.Unix(3), confirming.Met)
	assert.Equal(t, int64(1), confirming.Mover.Line)
}

func TestExplainNamesTheClockAndTheGuard(t *testing.T) {
	rec := record(t, []event{at(1, 1), at(2, 2), at(13, 3), at(1e6, 4), at(14, 5), at(15, 100)})
	cfg := config(windows(t, "10s"), simulator.Settings{})
	cfg.Watermark.MaxAhead, cfg.Watermark.Idle = time.Hour, 10*time.Second

	ahead, err := simulator.Explain(t.Context(), rec, cfg, 4)
	require.NoError(t, err)
	assert.Equal(t, slicer.OnTime, ahead.Outcome)

	after, err := simulator.Explain(t.Context(), rec, cfg, 5)
	require.NoError(t, err)
	assert.Equal(t, int64(3), after.Mover.Line)

	overtaken, err := simulator.Explain(t.Context(), rec, cfg, 6)
	require.NoError(t, err)
	assert.Greater(t, overtaken.Met, eventtime.Unix(20))
	assert.Contains(t, sentences(overtaken.String()), "The clock had moved it there")
}
