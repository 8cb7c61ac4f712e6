package pairs_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/flow/pairs"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/watermark"
	"github.com/tidemark/tidemark/windowtypes"
)

var seeds = flag.Uint64("seeds", 300, "how many random joins to try")

// An event's value is its position, and a row has those of its two.
type (
	value struct {
		Right    bool
		Position int
	}
	row    struct{ Left, Right int }
	result = slicer.Result[int, row]
)

var types = pairs.Types[value, int, int, row]{
	Split: func(v *value) (*int, *int) {
		if v.Right {
			return nil, &v.Position
		}
		return &v.Position, nil
	},
	Pair: func(r *row, left, right *int) { *r = row{*cmp.Or(left, new(-1)), *cmp.Or(right, new(-1))} },
}

// player runs a join, and can replace its flow by one that is made from its checkpoints.
type player struct {
	*testing.T
	cfg    pairs.Config
	delays [2]time.Duration
	shards int

	flow   *flow.Flow[int, value, row, int]
	layers [][]byte // the newest first
	rows   []result
	missed []int
	closed eventtime.Time // no row may end before it any more
}

func (p *player) start() {
	cfg := flow.Config[int, value, row, int]{
		Operator: slicer.Config{Windows: []windowtypes.Definition{{}}}, Shards: p.shards, KeepsTags: true,
		NewOperator: func(births bool) flow.Operator[int, value, row] { return pairs.New[int](p.cfg, types, births) },
		Missed:      func(r flow.Report[int]) { p.missed = append(p.missed, r.Tag) },
	}
	for _, delay := range p.delays {
		cfg.Streams = append(cfg.Streams, flow.Stream[int]{Config: watermark.Config{Strategy: watermark.Bounded(delay), MaxAhead: eventtime.Forever}})
	}
	var err error
	p.flow, err = flow.New(cfg)
	require.NoError(p, err)
	p.closed = cmp.Or(p.closed, eventtime.MinTime)
}

func (p *player) step(events []model.Paired, first int) {
	b := p.flow.NewBatch()
	for i, e := range events {
		b.Add(flow.Data, e.Key, e.Time, value{e.Right, first + i})
		if b.Tags, b.Sides = append(b.Tags, first+i), append(b.Sides, flow.Left); e.Right {
			b.Sides[i] = flow.Right
		}
	}
	p.flow.Step(b)
}

// pull takes at most so many stretches of results.
func (p *player) pull(most int) {
	for ; most > 0; most-- {
		ready := p.flow.Next(true)
		if ready == nil {
			return
		}
		ready.Drain(func(r result) {
			require.GreaterOrEqual(p, r.End, p.closed, "a row comes after the watermark that should have brought it")
			p.rows = append(p.rows, r)
		}, func(w eventtime.Time) { p.closed = max(p.closed, w.Add(-p.cfg.Lateness)) })
	}
}

const all = 1 << 30

func (p *player) save(layer codec.Layer) {
	var saved bytes.Buffer
	if layer != codec.Delta || p.layers == nil {
		layer, p.layers = codec.Base, nil
	}
	require.NoError(p, p.flow.Save(&saved, layer))
	p.layers = slices.Insert(p.layers, 0, saved.Bytes())
}

// restart follows a save. It adopts the state if the number of shards changes.
func (p *player) restart(shards int) {
	from := codec.Layers{Reader: bytes.NewReader(p.layers[0])}
	for _, layer := range p.layers[1:] {
		from.Older = append(from.Older, io.Reader(bytes.NewReader(layer)))
	}
	before := p.shards
	p.shards, p.layers = shards, nil
	if p.start(); shards == before {
		require.NoError(p, p.flow.Load(from))
		return
	}
	_, err := p.flow.Adopt(from, before)
	require.NoError(p, err)
}

func randomJoin(random *rand.Rand) (p player, events []model.Paired) {
	span := func() time.Duration { return time.Duration(random.IntN(3) * random.IntN(1+random.IntN(200))) }
	c := pairs.Config{Before: span(), AsOf: random.IntN(3) == 0, LoneLeft: random.IntN(3) > 0, Lateness: span() / 4}
	switch choice := random.IntN(6); {
	case c.AsOf && choice < 2:
		c.Before = eventtime.Forever
	case c.AsOf:
	case choice == 0:
		c.After = -c.Before / time.Duration(1+random.IntN(3))
	case choice == 1:
		c.After, c.Before = c.Before, -c.Before/time.Duration(1+random.IntN(3))
	default:
		c.After = span()
	}
	c.LoneRight = c.LoneLeft && !c.AsOf && random.IntN(2) == 0
	keys, coarse, rights, now := []int{1, 3, 30}[random.IntN(3)], []int{1, 1, 60}[random.IntN(3)], 1+random.IntN(9), -100
	for range random.IntN(600) {
		now += random.IntN(3) + random.IntN(100)/99*random.IntN(300)
		t := (now - random.IntN(2)*random.IntN(40)) / coarse * coarse
		events = append(events, model.Paired{Right: random.IntN(10) < rights, Key: random.IntN(keys), Time: eventtime.Time(t)})
	}
	return player{cfg: c, delays: [2]time.Duration{span() / 4, span() / 4}, shards: 1}, events
}

// expected returns the rows, in no order, and the events that are dropped.
func (p *player) expected(events []model.Paired) (rows []model.Pair, dropped []int) {
	watermarks, taken := [2]eventtime.Time{eventtime.MinTime, eventtime.MinTime}, slices.Clone(events)
	for i, e := range events {
		if e.Time.Add(p.cfg.Lateness) < min(watermarks[0], watermarks[1]) {
			dropped, taken[i].Key = append(dropped, i), -1
		}
		side := 0
		if e.Right {
			side = 1
		}
		watermarks[side] = max(watermarks[side], e.Time.Add(-p.delays[side]))
	}
	c := p.cfg
	rows = model.Join{Before: c.Before, After: c.After, AsOf: c.AsOf, LoneLeft: c.LoneLeft, LoneRight: c.LoneRight}.Rows(taken)
	return slices.DeleteFunc(rows, func(r model.Pair) bool { return r.Key < 0 }), dropped
}

func sorted(rows []model.Pair) []model.Pair {
	return slices.SortedFunc(slices.Values(rows), func(a, b model.Pair) int { return cmp.Or(a.Left-b.Left, a.Right-b.Right) })
}

func TestJoinsAgreeWithTheModelWhateverTheBatchesShardsAndRestarts(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			calm, events := randomJoin(random)
			calm.T = t
			troubled := calm
			require.NoError(t, calm.cfg.Check())
			calm.start()
			for i := range events {
				calm.step(events[i:i+1], i)
				calm.pull(all)
			}
			toCome, err := calm.flow.Peek(nil)
			require.NoError(t, err)
			given := len(calm.rows)
			calm.flow.Do(flow.Advance, eventtime.MaxTime)
			calm.pull(all)
			calm.check(events)
			require.Len(t, toCome, len(calm.rows)-given)
			for i, r := range toCome {
				r.Kind = slicer.Complete
				require.Equal(t, calm.rows[given+i], r, "a peek shows what the flush gives")
			}

			troubled.playTroubled(random, events)
			require.Equal(t, calm.missed, troubled.missed)
			require.Equal(t, calm.flow.Stats(), troubled.flow.Stats())
			require.True(t, slices.Equal(calm.rows, troubled.rows), "the rows and their order are the same")
		})
	}
}

func (p *player) check(events []model.Paired) {
	want, dropped := p.expected(events)
	var got []model.Pair
	identities := map[[3]int64]bool{}
	for _, r := range p.rows {
		got, identities[[3]int64{int64(r.Key), int64(r.End), r.Seq}] = append(got, model.Pair{Key: r.Key, Left: r.Value.Left, Right: r.Value.Right, Start: r.Start, End: r.End}), true
	}
	require.True(p, slices.Equal(sorted(want), sorted(got)), "%d rows, and the model has %d", len(got), len(want))
	require.Equal(p, dropped, p.missed)
	require.Len(p, identities, len(got))
	require.True(p, slices.IsSortedFunc(p.rows, func(a, b result) int { return cmp.Compare(a.End, b.End) }))
	stats := p.flow.Stats()
	require.Equal(p, [3]int{len(events), 0, 0}, [3]int{int(stats.Total()), stats.Keys, stats.Slices})
}

func (p *player) playTroubled(random *rand.Rand, events []model.Paired) {
	p.shards = 1 + random.IntN(3)
	p.start()
	trouble := func() {
		p.pull([]int{0, 1, 2, all}[random.IntN(4)])
		switch p.save(min(codec.Layer(random.IntN(6)), codec.Delta)); {
		case random.IntN(3) > 0:
		case p.flow.Pending():
			p.restart(p.shards)
		default:
			p.restart(1 + random.IntN(3))
		}
	}
	for from := 0; from < len(events); trouble() {
		n := min(1+random.IntN(1+random.IntN(150)), len(events)-from)
		p.step(events[from:from+n], from)
		from += n
	}
	p.flow.Do(flow.Advance, eventtime.MaxTime)
	for range 5 {
		trouble()
	}
	p.pull(all)
}

// alternating returns events of both sides, one a nanosecond.
func alternating(n int, keyOf func(i int) int) (events []model.Paired) {
	for i := range n {
		events = append(events, model.Paired{Right: i%2 == 0, Key: keyOf(i), Time: eventtime.Time(i)})
	}
	return events
}

func TestStateFollowsTheWatermarkWhileKeysComeAndGo(t *testing.T) {
	for _, cfg := range []pairs.Config{{Before: 5, After: 5}, {Before: 5, AsOf: true}} {
		p, events := player{T: t, cfg: cfg, delays: [2]time.Duration{3, 3}}, alternating(100_000, func(i int) int { return i / 2 })
		p.start()
		for from := 0; from < len(events); from += 500 {
			p.step(events[from:from+500], from)
			p.pull(all)
			require.Less(t, p.flow.Stats().Slices, 12)
		}
		p.flow.Do(flow.Advance, eventtime.MaxTime)
		p.pull(all)
		require.Len(t, p.rows, len(events)/2)
		for i, r := range p.rows {
			require.Equal(t, result{Key: i, Start: eventtime.Time(2*i + 1), End: eventtime.Time(2*i + 1), Value: row{2*i + 1, 2 * i}}, r)
		}
	}
}

func TestAPeakOfHeldEventsEndsInOrder(t *testing.T) {
	p, events := player{T: t, cfg: pairs.Config{Before: 1}, delays: [2]time.Duration{1 << 20, 1 << 20}}, alternating(80_000, func(i int) int { return i / 2 % 7 })
	p.start()
	p.step(events, 0)
	for _, w := range []eventtime.Time{79_000, eventtime.MaxTime} {
		p.flow.Do(flow.Advance, w)
		p.pull(all)
	}
	require.Len(t, p.rows, len(events)/2)
	for i, r := range p.rows {
		require.Equal(t, row{2*i + 1, 2 * i}, r.Value)
	}
}

func TestAnAsOfJoinKeepsOneRightEventAKeyAndADeltaOnlyTheNewOnes(t *testing.T) {
	p, events := player{T: t, cfg: pairs.Config{Before: eventtime.Forever, AsOf: true}, shards: 1}, alternating(20_010, func(i int) int { return i / 2 % 1000 })
	p.start()
	p.step(events[:20_000], 0)
	p.pull(all)
	require.InDelta(t, 1000, p.flow.Stats().Slices, 2)
	p.save(codec.Base)
	p.step(events[20_000:], 20_000)
	p.pull(all)
	p.save(codec.Delta)
	require.Less(t, 10*len(p.layers[0]), len(p.layers[1]))
}

func TestLimitsDoNotDependOnTheBatches(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		single, events := randomJoin(random)
		single.T, single.cfg.Limits = t, slicer.Limits{Keys: 1 + random.IntN(20), Slices: 1 + random.IntN(60)}
		whole := single
		single.start()
		whole.start()
		for i := range events {
			single.step(events[i:i+1], i)
			single.pull(all)
			stats := single.flow.Stats()
			require.True(t, stats.Keys <= single.cfg.Limits.Keys && stats.Slices <= single.cfg.Limits.Slices)
		}
		whole.step(events, 0)
		whole.pull(all)
		require.Equal(t, single.missed, whole.missed)
		require.True(t, slices.Equal(single.rows, whole.rows))
	}
}
