package flow_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// transcript is all that a job gives. Sums of random floats show any change in their order.
type transcript struct {
	rows   []slicer.Result[int, float64]
	missed []string
	stats  slicer.Stats
}

type floatConfig = flow.Config[int, float64, float64, int]

func randomJob(random *rand.Rand) (cfg floatConfig, events flow.Batch[int, float64, int]) {
	choices := []windowtypes.Definition{
		windowtypes.Tumbling(5), windowtypes.Tumbling(700), windowtypes.Sliding(400, 10), windowtypes.Sliding(900, 300), windowtypes.Session(25), windowtypes.Count(5, 2),
	}
	for _, i := range random.Perm(len(choices) - 2*random.IntN(2))[:1+random.IntN(3)] {
		cfg.Operator.Windows = append(cfg.Operator.Windows, choices[i])
	}
	cfg.Function, cfg.Operator.Lateness, cfg.Operator.Final = aggregate.Sum[float64](), time.Duration(random.IntN(2)*random.IntN(80)), random.IntN(5) == 0
	cfg.Streams = make([]flow.Stream[int], 1)
	cfg.Streams[0].Strategy = []watermark.Strategy{watermark.Ascending(), watermark.Bounded(40), watermark.Adaptive(0.9, 0, 100)}[random.IntN(3)]
	keys, churn := []int{1, 8, 300}[random.IntN(3)], random.IntN(2)
	for i := range 2000 {
		at := eventtime.Time(i - random.IntN(2)*random.IntN(100))
		if random.IntN(1500) == 0 {
			at = eventtime.MaxTime
		} else if i > 50 && random.IntN(300) == 0 {
			at = at.Add(time.Hour)
		}
		events.Keys, events.Times = append(events.Keys, churn*i/10+random.IntN(keys)), append(events.Times, at)
		events.Values = append(events.Values, random.NormFloat64())
	}
	return cfg, events
}

func oneByOne(t *testing.T, cfg floatConfig, events flow.Batch[int, float64, int]) (got transcript) {
	cfg.Operator.MergeSlices = true
	op, err := slicer.New[int](cfg.Function, cfg.Operator)
	require.NoError(t, err)
	tracker, err := watermark.NewTracker(cfg.Streams[0].Config, nil)
	require.NoError(t, err)
	emit := func(r slicer.Result[int, float64]) { got.rows = append(got.rows, r) }
	for i, at := range events.Times {
		outcome, err := op.Add(events.Keys[i], at, events.Values[i])
		if outcome > slicer.Late {
			got.missed = append(got.missed, fmt.Sprint(i, outcome, err))
		}
		if err == nil && at < eventtime.Unix(1) { // the others are far ahead
			tracker.Observe("", at)
		}
		op.Advance(tracker.Watermark(), emit)
	}
	got.stats = op.Stats()
	op.Flush(emit)
	return got
}

// inBatches also goes through a snapshot now and then.
func inBatches(t *testing.T, cfg floatConfig, events flow.Batch[int, float64, int], random *rand.Rand) (got transcript) {
	cfg.Missed = func(r flow.Report[int]) { got.missed = append(got.missed, fmt.Sprint(r.Tag, r.Outcome, r.Err)) }
	f, err := flow.New(cfg)
	require.NoError(t, err)
	pull := func(wait bool) {
		for ready := f.Next(wait); ready != nil; ready = f.Next(wait) {
			ready.Drain(func(r slicer.Result[int, float64]) { got.rows = append(got.rows, r) }, nil)
		}
	}
	for i, most := 0, 1+random.IntN(900); i < len(events.Times); {
		b, size := f.NewBatch(), random.IntN(most+1)
		for ; b.Len() < size && i < len(events.Times); i++ {
			b.Add(flow.Data, events.Keys[i], events.Times[i], events.Values[i])
			b.Tags = append(b.Tags, i)
		}
		f.Step(b)
		if pull(false); random.IntN(1500) < size {
			var saved bytes.Buffer
			pull(true)
			require.NoError(t, f.Save(&saved, codec.Alone))
			f, err = flow.New(cfg)
			require.NoError(t, err)
			require.NoError(t, f.Load(codec.Layers{Reader: &saved}))
		}
	}
	pull(true)
	got.stats = f.Stats()
	got.stats.FarAhead = 0 // which an operator alone does not count
	f.Do(flow.Advance, eventtime.MaxTime)
	pull(true)
	return got
}

func TestBatchesShardsAndSnapshotsChangeNoBit(t *testing.T) {
	seeds := uint64(80)
	if testing.Short() {
		seeds = 15
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		cfg, events := randomJob(random)
		want := oneByOne(t, cfg, events)
		for _, cfg.Shards = range []int{1, 3} {
			got := inBatches(t, cfg, events, random)
			for i := range min(len(want.rows), len(got.rows)) {
				if want.rows[i] != got.rows[i] {
					require.Equal(t, want.rows[i], got.rows[i], "seed %d, %d shards, row %d", seed, cfg.Shards, i)
				}
			}
			require.Len(t, got.rows, len(want.rows))
			require.Equal(t, want.missed, got.missed, "seed %d", seed)
			require.Equal(t, want.stats, got.stats, "seed %d", seed)
		}
	}
}
