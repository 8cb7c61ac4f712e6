package simulator_test

import (
	"encoding/binary"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/simulator"
	"github.com/tidemark/tidemark/simulator/generate"
)

var int64s = simulator.Packing[int64]{
	Append: binary.AppendVarint,
	Unpack: func(data []byte, values []int64) {
		for i := range values {
			value, size := binary.Varint(data)
			values[i], data = value, data[size:]
		}
	},
}

func spooled(t *testing.T, events iter.Seq[event]) *simulator.Recording[string, int64] {
	rec, err := simulator.Spool(events, func(e event) (string, int64, simulator.Stamp) { return e.key, e.value, e.Stamp }, int64s)
	require.NoError(t, err)
	return rec
}

func TestASpooledRecordingGivesTheSameFindings(t *testing.T) {
	events := generated(t, generate.Config{Events: 280_000, Rate: 1000, Delays: generate.Pareto(50*ms, 1.5)})
	events[270_000].Watermark, events[275_000].Source = events[270_000].Time, "late comer"
	cfg, folder := config(windows(t, "1s"), simulator.Settings{Delay: 200 * ms}), t.TempDir()
	want := exported(t, replaySum(t, events, cfg))
	// A rotation moves no event past one with the same time of arrival.
	rotated := slices.Concat(events[len(events)-1:], events[:len(events)-1])
	for _, c := range []struct {
		events []event
		folder string
	}{{events, folder}, {rotated, folder}, {events, filepath.Join(folder, "missing")}} {
		t.Setenv("TMPDIR", c.folder)
		rec := spooled(t, slices.Values(c.events))
		got, err := simulator.Replay(t.Context(), rec, aggregate.Sum[int64](), cfg, nil)
		require.NoError(t, err)
		assert.Equal(t, want, exported(t, got))
		require.NoError(t, rec.Close())

		_, err = simulator.Tune(t.Context(), rec, cfg, 0.99)
		assert.Equal(t, c.folder == folder, errors.Is(err, os.ErrClosed), "a file that cannot be read is an error: %v", err)
	}
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAReplayInOrderOfArrivalHoldsNoMoreAsItGoesOn(t *testing.T) {
	const events = 1_000_000
	rec := spooled(t, func(yield func(event) bool) {
		for i := int64(0); i < events && yield(event{strconv.Itoa(int(i % 10)), 1, simulator.Stamp{Time: eventtime.Unix(i - i%7), Arrival: eventtime.Unix(i + 1)}}); {
			i++
		}
	})
	defer rec.Close()
	for _, cfg := range []simulator.Config{config(windows(t, "1m"), simulator.Settings{}), perKey(windows(t, "1m"), simulator.Settings{})} {
		var stats runtime.MemStats
		cfg.Progress = func(_ int, share float64) {
			if share > 0.95 && stats.HeapAlloc == 0 {
				runtime.GC()
				runtime.ReadMemStats(&stats)
			}
		}
		_, err := simulator.Replay(t.Context(), rec, aggregate.Sum[int64](), cfg, nil)
		require.NoError(t, err)
		assert.InDelta(t, 14e6, stats.HeapAlloc, 10e6, "the events alone would take 37 MB, and their results 25 MB")
	}
}
