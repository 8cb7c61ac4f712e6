package tidemark_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/checkpoint"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/fixture"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// testdata/v2 and testdata/v3 were written from the jobs of this file and from trades, so they must stay as they are.

type (
	priceFunction = aggregate.Function[float64, float64]
	pricePipeline = tidemark.Pipeline[trade, string, float64]
)

func tradeTime(e trade) eventtime.Time { return e.At }
func tradeSymbol(e trade) string       { return e.Symbol }
func tradePrice(e trade) float64       { return e.Price }

// With a mock clock, which stands at 0, tradeWatermark rejects the trade that is far ahead, as version 2 did.
var tradeWatermark = watermark.Config{Strategy: watermark.Bounded(2 * time.Second), MaxAhead: time.Minute, MaxAheadOfClock: 30 * time.Minute}

func prices(t *testing.T, fn priceFunction, cfg tidemark.Config) *pricePipeline {
	if cfg.Watermark = tradeWatermark; cfg.Clock == nil {
		cfg.Clock = clock.NewMock()
	}
	p, err := tidemark.New(tradeTime, tradeSymbol, tradePrice, fn, cfg)
	require.NoError(t, err)
	return p
}

func added(functions ...priceFunction) priceFunction {
	var fields []aggregate.Field[float64, float64]
	for _, fn := range functions {
		fields = append(fields, aggregate.Into(fn, func(sum *float64, v float64) { *sum += v }))
	}
	return aggregate.All(fields...)
}

func TestStoredOperatorsGoOn(t *testing.T) {
	const s = time.Second
	type windows = []windowtypes.Definition
	sum, sliding, session := aggregate.Sum[float64](), windowtypes.Sliding(12*s, 2*s), windowtypes.Session(3*s)
	cheap := aggregate.Map(aggregate.Histogram[float64](20, 50), func(counts []int64) float64 { return float64(counts[0] + 100*counts[1]) })
	for name, job := range map[string]struct {
		fn  priceFunction
		cfg tidemark.Config
	}{
		"merged":   {added(sum, cheap), tidemark.Config{Windows: windows{windowtypes.Tumbling(s), windowtypes.Tumbling(100 * s)}, Lateness: 5 * s}},
		"shards":   {added(sum, aggregate.EWMA[float64](4*s)), tidemark.Config{Windows: windows{sliding}, Lateness: 5 * s, Shards: 3, ClosedRight: true}},
		"sessions": {aggregate.Median[float64](), tidemark.Config{Windows: windows{session, sliding}, Lateness: 5 * s}},
		"in-order": {sum, tidemark.Config{
			Windows: windows{windowtypes.Trailing(4 * s), windowtypes.CappedSession(3*s, 8*s), windowtypes.Count(5, 2)}, Lateness: 4 * s, EvictAfter: 20 * s,
		}},
		"rules": {
			slicer.Dedupe(func(v float64) string { return strconv.Itoa(int(v) % 20) }, slicer.Until(func(v float64) bool { return v > 90 },
				slicer.GapFrom(func(v float64) time.Duration { return time.Duration(v) * s / 10 }, sum))),
			tidemark.Config{Windows: windows{session, windowtypes.Tumbling(5 * s)}, Lateness: 4 * s},
		},
		"linear": {aggregate.FillLinear(sum), tidemark.Config{Windows: windows{windowtypes.Tumbling(s)}, Lateness: 2 * s, EmptyWindows: 9}},
		"silent": {aggregate.FillPrevious(sum), tidemark.Config{Windows: windows{windowtypes.Tumbling(s)}, EmptyWindows: 9, Silent: 6 * s}},
	} {
		goesOn(t, name, trades(), func(t *testing.T) (*pricePipeline, error) { return prices(t, job.fn, job.cfg), nil })
	}
}

func TestARateOfVersion2KeepsItsDivisorInTheWindowsThatItHadBegun(t *testing.T) {
	const length = 12
	start := func(rate aggregate.Function[float64, float64]) *pricePipeline {
		fn := added(rate, aggregate.Increase[float64](), aggregate.Integral[float64](), aggregate.TimeWeightedMean[float64]())
		window := windowtypes.Sliding(length*time.Second, 2*time.Second)
		return prices(t, fn, tidemark.Config{Windows: []windowtypes.Definition{window}, Lateness: 4 * time.Second, EvictAfter: 20 * time.Second})
	}
	byLength := aggregate.Map(aggregate.Increase[float64](), func(rise float64) float64 { return rise / length })
	want, resumed := roundedRows(t, start(byLength), trades(), -1), start(aggregate.Rate[float64]())
	require.NoError(t, resumed.Restore(bytes.NewReader(fixture.Bytes(t, "v2/series.snapshot", nil))))
	require.Equal(t, want[len(want)/3:], roundedRows(t, resumed, trades()[resumed.Taken():], -1))
}

func TestStoredStagesGoOn(t *testing.T) {
	const s = time.Second
	sum, fixed, session := aggregate.Sum[float64](), windowtypes.Tumbling(4*s), windowtypes.Session(3*s)
	over := func(window windowtypes.Definition) tidemark.Config {
		return tidemark.Config{Windows: []windowtypes.Definition{window}, Lateness: 5 * s, Clock: clock.NewMock()}
	}
	initial := func(symbol string) string { return symbol[:2] }
	goesOn(t, "top", trades(), func(t *testing.T) (*pricePipeline, error) {
		return tidemark.Top(prices(t, sum, over(fixed)), 3, func(a, b slicer.Result[string, float64]) int { return cmp.Compare(a.Value, b.Value) })
	})
	goesOn(t, "rollup-revised", trades(), func(t *testing.T) (*pricePipeline, error) {
		return tidemark.Rollup(prices(t, sum, over(session)), initial, aggregate.Median[float64](), windowtypes.Sliding(12*s, 4*s), session)
	})
	goesOn(t, "rollup-settled", trades(), func(t *testing.T) (*pricePipeline, error) {
		return tidemark.Rollup(prices(t, sum, over(fixed)), initial, sum, windowtypes.Count(4, 2))
	})

	type either = tidemark.Either[trade, trade]
	var both []either
	for i, e := range trades() {
		both = append(both, []func(trade) either{tidemark.Left[trade, trade], tidemark.Right[trade, trade]}[i%2](e))
	}
	goesOn(t, "join", both, func(*testing.T) (*tidemark.Pipeline[either, string, tidemark.Joined[float64, float64]], error) {
		side := tidemark.NewSide(tradeTime, tradeSymbol, tradePrice, sum, tradeWatermark)
		return tidemark.Join(side, side, tidemark.InnerJoin, over(session))
	})
}

// goesOn is goesOnFrom for the snapshots of versions 2 and 3.
func goesOn[E, R any](t *testing.T, name string, events []E, build func(*testing.T) (*tidemark.Pipeline[E, string, R], error)) {
	goesOnFrom(t, "v2/"+name, events, build)
	goesOnFrom(t, "v3/"+name, events, build)
}

// goesOnFrom opens a snapshot that was taken when the sink failed, a third of the way
// through the results, and so in the middle of an advance.
func goesOnFrom[E, R any](t *testing.T, name string, events []E, build func(*testing.T) (*tidemark.Pipeline[E, string, R], error)) {
	t.Run(name, func(t *testing.T) {
		fresh := func() *tidemark.Pipeline[E, string, R] {
			p, err := build(t)
			require.NoError(t, err)
			return p
		}
		unbroken, resumed := fresh(), fresh()
		want := roundedRows(t, unbroken, events, -1)
		saved := fixture.Bytes(t, name+".snapshot", func() []byte {
			var saved bytes.Buffer
			p := fresh()
			roundedRows(t, p, events, len(want)/3)
			require.NoError(t, p.Snapshot(&saved))
			return saved.Bytes()
		})
		require.NoError(t, resumed.Restore(bytes.NewReader(saved)))
		require.Equal(t, want[len(want)/3:], roundedRows(t, resumed, events[resumed.Taken():], -1))
		require.Equal(t, unbroken.Stats(), resumed.Stats())
	})
}

// roundedRows runs p with a sink that fails after so many rows, unless that is negative.
func roundedRows[E, R any](t *testing.T, p *tidemark.Pipeline[E, string, R], events []E, most int) (rows []string) {
	var full error
	if most >= 0 {
		full = errors.New("the sink is full")
	}
	require.ErrorIs(t, p.Run(t.Context(), tidemark.FromSeq(slices.Values(events)), func(r slicer.Result[string, R]) error {
		if len(rows) == most {
			return full
		}
		rows = append(rows, fmt.Sprintf("%s %d %d %d %d %v %t %.9v %v", r.Key, r.Index, r.Start, r.End, r.Seq, r.Kind, r.Empty, r.Value, r.Err))
		return nil
	}), full)
	return rows
}

func TestAStoredCheckpointDirectoryGoesOn(t *testing.T) {
	for _, version := range []string{"v2", "v3"} {
		t.Run(version, func(t *testing.T) { directoryGoesOn(t, version+"/directory") })
	}
}

func directoryGoesOn(t *testing.T, name string) {
	cfg := tidemark.Config{Windows: []windowtypes.Definition{windowtypes.Session(3 * time.Second), windowtypes.Tumbling(40 * time.Second)}, Lateness: 5 * time.Second}
	cfg.Clock = eventtime.SystemClock() // the directory holds the trade that is far ahead, which now gets its windows
	fresh := func() *pricePipeline { return prices(t, aggregate.Median[float64](), cfg) }
	all, saves := trades(), []int{0, 596, 598, 600}
	takeAll := func(p *pricePipeline, events []trade) {
		svc, err := p.Serve(t.Context(), func(slicer.Result[string, float64]) error { return nil })
		require.NoError(t, err)
		require.NoError(t, errors.Join(svc.Push(t.Context(), events...), svc.Stop(t.Context())))
	}
	stored := fixture.Path(t, name, func(path string) {
		p := fresh()
		dir, _, err := checkpoint.Open(path, p)
		require.NoError(t, err)
		for i, taken := range saves[1:] {
			takeAll(p, all[saves[i]:taken])
			require.NoError(t, dir.Save([]byte(strconv.Itoa(taken))))
		}
		require.NoError(t, errors.Join(dir.Close(), os.Remove(filepath.Join(path, "lock"))))
	})

	deltas, err := filepath.Glob(filepath.Join(stored, "checkpoint.*"))
	require.NoError(t, err)
	require.Len(t, deltas, 2)

	copied, unbroken, resumed := t.TempDir(), fresh(), fresh()
	require.NoError(t, os.CopyFS(copied, os.DirFS(stored)))
	dir, position, err := checkpoint.Open(copied, resumed)
	require.NoError(t, err)
	require.NoError(t, dir.Close())
	require.Equal(t, "600", string(position))
	takeAll(unbroken, all[:600])
	require.Equal(t, roundedRows(t, unbroken, all[600:], -1), roundedRows(t, resumed, all[600:], -1))
}
