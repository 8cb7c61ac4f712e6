package tidemark_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark"
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

// Release 1 wrote testdata/v1 from the jobs and events of this file: a snapshot
// from halfway, and a digest of the rows that it gave after that. So they must stay as they are.

type trade struct {
	Symbol string
	At     eventtime.Time
	Price  float64
}

type candle struct {
	Count                       int64
	Open, Close, Sum, Mean, Odd float64
}

// trades have symbols that come and go, and prices whose sums are exact in any
// order. The last of the first half is an hour ahead, and the releases that wrote the fixtures rejected it.
func trades() []trade {
	random, all := rand.New(rand.NewPCG(1, 1)), make([]trade, 1200)
	for i := range all {
		behind := random.Int64N(2) * random.Int64N(12_000)
		all[i] = trade{fmt.Sprint("s", i/60+random.IntN(12)), eventtime.UnixMilli(int64(i)*150 - behind), float64(random.IntN(400)) / 4}
	}
	all[len(all)/2-1].At += eventtime.Unix(3600)
	return all
}

func candles(odd aggregate.Function[float64, float64]) aggregate.Function[float64, candle] {
	return aggregate.All(
		aggregate.Into(aggregate.Count[float64](), func(c *candle, v int64) { c.Count = v }),
		aggregate.Into(aggregate.First[float64](), func(c *candle, v float64) { c.Open = v }),
		aggregate.Into(aggregate.Last[float64](), func(c *candle, v float64) { c.Close = v }),
		aggregate.Into(aggregate.Sum[float64](), func(c *candle, v float64) { c.Sum = v }),
		aggregate.Into(aggregate.Mean[float64](), func(c *candle, v float64) { c.Mean = v }),
		aggregate.Into(odd, func(c *candle, v float64) { c.Odd = v }))
}

func TestJobsOfRelease1GoOnWithTheSameRows(t *testing.T) {
	const s = time.Second
	type windows = []windowtypes.Definition
	most, median := aggregate.Max[float64](), aggregate.Median[float64]()
	for name, job := range map[string]struct {
		odd aggregate.Function[float64, float64]
		cfg tidemark.Config
	}{
		"sliding":  {most, tidemark.Config{Windows: windows{windowtypes.Sliding(50*s, s), windowtypes.Tumbling(7 * s)}, Lateness: 5 * s}},
		"final":    {most, tidemark.Config{Windows: windows{windowtypes.Tumbling(s), windowtypes.Tumbling(time.Minute)}, Lateness: 3 * s, Final: true}},
		"sessions": {median, tidemark.Config{Windows: windows{windowtypes.Session(3 * s), windowtypes.Tumbling(s), windowtypes.Tumbling(time.Minute)}, Lateness: 5 * s}},
		"counts":   {most, tidemark.Config{Windows: windows{windowtypes.Count(5, 2), windowtypes.Tumbling(2 * s)}, Lateness: 4 * s, EmptyWindows: 2, EvictAfter: 20 * s}},
	} {
		for _, shards := range []int{1, 4} {
			t.Run(fmt.Sprint(name, "-", shards), func(t *testing.T) {
				job.cfg.Shards, job.cfg.Watermark = shards, watermark.Config{Strategy: watermark.Bounded(2 * s), MaxAhead: time.Minute}
				fresh := func() *tidemark.Pipeline[trade, string, candle] {
					p, err := tidemark.New(func(e trade) eventtime.Time { return e.At }, func(e trade) string { return e.Symbol },
						func(e trade) float64 { return e.Price }, candles(job.odd), job.cfg)
					require.NoError(t, err)
					return p
				}
				all, unbroken, resumed, path := trades(), fresh(), fresh(), fmt.Sprintf("testdata/v1/%s-%d", name, shards)
				rowsOf(t, unbroken, all[:len(all)/2], errors.New("halfway"))
				saved, err := os.ReadFile(path + ".snapshot")
				require.NoError(t, err)
				require.NoError(t, resumed.Restore(bytes.NewReader(saved)))
				rows := rowsOf(t, resumed, all[len(all)/2:], nil)
				require.Equal(t, rowsOf(t, unbroken, all[len(all)/2:], nil), rows)
				digest, err := os.ReadFile(path + ".sha256")
				require.NoError(t, err)
				require.Equal(t, string(digest), fmt.Sprintf("%x\n", sha256.Sum256(fmt.Append(nil, rows))))
			})
		}
	}
}

// rowsOf runs p on an input that ends with the given error, and adds the outcomes as a last row.
// Like release 1, it leaves out the windows of the event that is far ahead, and counts that as rejected.
func rowsOf(t *testing.T, p *tidemark.Pipeline[trade, string, candle], events []trade, end error) (rows []string) {
	in := tidemark.FromSeq2(func(yield func(trade, error) bool) {
		for _, e := range events {
			yield(e, nil)
		}
		if end != nil {
			yield(trade{}, end)
		}
	})
	require.ErrorIs(t, p.Run(t.Context(), in, func(r slicer.Result[string, candle]) error {
		if r.End < eventtime.Unix(3600) {
			rows = append(rows, fmt.Sprint(r))
		}
		return nil
	}), end)
	o := p.Stats()
	return append(rows, fmt.Sprintf("{%d %d %d %d %d}", o.OnTime-o.FarAhead, o.Late, o.PartlyDropped, o.Dropped, o.Rejected+o.FarAhead))
}
