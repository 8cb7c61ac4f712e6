package tidemark_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// These jobs have the state that version 3 added. testdata/v3 was written from them, so they must stay as they are.

// driftingTrades are trades in which one symbol's clock is sometimes a day ahead, also before any result.
func driftingTrades() []trade {
	all := trades()
	for i := 20; i < len(all); i += 90 {
		all[i].Symbol, all[i].At = "drifting", all[i].At.Add(24*time.Hour)
	}
	return all
}

func TestJobsOfVersion3GoOn(t *testing.T) {
	const s = time.Second
	type windows = []windowtypes.Definition
	sum, bounded := aggregate.Sum[float64](), watermark.Bounded(2*s)
	mixed := windows{windowtypes.Tumbling(4 * s), windowtypes.Session(3 * s), windowtypes.Count(5, 2)}
	inZones := tidemark.WithZone(func(e trade) *time.Location { return time.FixedZone("", len(e.Symbol)*3600-100) })
	for name, job := range map[string]struct {
		fn      priceFunction
		cfg     tidemark.Config
		options []tidemark.Option[trade]
	}{
		"far-ahead": {sum, tidemark.Config{Windows: mixed, Watermark: watermark.Config{Strategy: bounded}, Lateness: 4 * s, Shards: 2}, nil},
		"per-key": {sum, tidemark.Config{
			Windows: mixed, Watermark: watermark.Config{Strategy: bounded, PerKey: true}, Lateness: 4 * s, AlertAfter: time.Minute, EvictAfter: time.Hour,
		}, nil},
		"per-key-adaptive": {sum, tidemark.Config{Windows: mixed[:1], Watermark: watermark.Config{Strategy: watermark.Adaptive(0.9, s, 8*s), PerKey: true}}, nil},
		"zones": {sum, tidemark.Config{
			Windows: windows{windowtypes.Calendar(windowtypes.Hour, nil), mixed[0]}, Watermark: watermark.Config{Strategy: bounded}, Lateness: 4 * s,
		}, []tidemark.Option[trade]{inZones}},
		"series": {
			added(aggregate.Rate[float64](), aggregate.Increase[float64](), aggregate.Integral[float64]()),
			tidemark.Config{Windows: windows{windowtypes.Sliding(12*s, 2*s)}, Watermark: watermark.Config{Strategy: bounded}, Lateness: 4 * s}, nil,
		},
	} {
		goesOnFrom(t, "v3/"+name, driftingTrades(), func(*testing.T) (*pricePipeline, error) {
			job.cfg.Clock = clock.NewMock()
			return tidemark.New(tradeTime, tradeSymbol, tradePrice, job.fn, job.cfg, job.options...)
		})
	}
}

func TestJoinsOfEventsOfVersion3GoOn(t *testing.T) {
	type (
		either = tidemark.Either[trade, trade]
		join   = tidemark.Pipeline[either, string, tidemark.Joined[trade, trade]]
	)
	var both []either
	for i, e := range driftingTrades() {
		both = append(both, []func(trade) either{tidemark.Left[trade, trade], tidemark.Right[trade, trade]}[i%2](e))
	}
	stream := tidemark.NewStream(tradeTime, tradeSymbol, watermark.Config{Strategy: watermark.Bounded(2 * time.Second)})
	goesOnFrom(t, "v3/as-of-join", both, func(*testing.T) (*join, error) {
		return tidemark.AsOfJoin(stream, stream, eventtime.Forever, tidemark.LeftJoin, tidemark.Config{Lateness: 4 * time.Second})
	})
	goesOnFrom(t, "v3/interval-join", both, func(*testing.T) (*join, error) {
		return tidemark.IntervalJoin(stream, stream, time.Second, 2*time.Second, tidemark.OuterJoin, tidemark.Config{Lateness: 4 * time.Second, Shards: 2})
	})
}

// The snapshots are of jobs that have had a definition added, after events that were far ahead.
func TestAddedDefinitionsOfVersion3GoOn(t *testing.T) {
	const adoptedAt = 200
	all, windows := driftingTrades(), []windowtypes.Definition{windowtypes.Session(3 * time.Second), windowtypes.Tumbling(time.Minute)}
	for name, perKey := range map[string]bool{"v3/added": false, "v3/added-per-key": true} {
		start := func(t *testing.T, windows []windowtypes.Definition) *pricePipeline {
			marks := watermark.Config{Strategy: watermark.Bounded(2 * time.Second), PerKey: perKey}
			p, err := tidemark.New(tradeTime, tradeSymbol, tradePrice, aggregate.Sum[float64](), tidemark.Config{Windows: windows, Watermark: marks})
			require.NoError(t, err)
			return p
		}
		var before bytes.Buffer
		first := start(t, windows[:1])
		svc, err := first.Serve(t.Context(), func(slicer.Result[string, float64]) error { return nil })
		require.NoError(t, err)
		require.NoError(t, errors.Join(svc.Push(t.Context(), all[:adoptedAt]...), svc.Stop(t.Context()), first.Snapshot(&before)))

		adopter := func() *pricePipeline {
			p := start(t, windows)
			require.NoError(t, p.Adopt(bytes.NewReader(before.Bytes())))
			return p
		}
		resumed := start(t, windows)
		require.NoError(t, resumed.Restore(bytes.NewReader(fixture.Bytes(t, name+".snapshot", func() []byte {
			var saved bytes.Buffer
			require.NoError(t, adopter().Snapshot(&saved))
			return saved.Bytes()
		}))))
		require.Equal(t, roundedRows(t, adopter(), all[adoptedAt:], -1), roundedRows(t, resumed, all[adoptedAt:], -1), name)
	}
}
