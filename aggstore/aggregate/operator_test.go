package aggregate_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/testkit/model"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

type (
	operator = slicer.Operator[int, event, []float64]
	row      = slicer.Result[int, []float64]
)

// step is some events of one key, and then an advance.
type step struct {
	key       int
	times     []eventtime.Time
	events    []event
	watermark eventtime.Time
}

// script returns events with ties in time, gaps, and delays that make some late and drop a few.
func script(seed uint64, steps, perStep int, draw func(*rand.Rand) float64) []step {
	random, now, id := rand.New(rand.NewPCG(seed, 0)), eventtime.Time(-50), int64(0)
	script := make([]step, steps)
	for i := range script {
		if now += eventtime.Time(random.IntN(4)); random.IntN(20) == 0 {
			now += 25
		}
		s := step{key: random.IntN(2), watermark: now - 3}
		for range 1 + random.IntN(perStep) {
			id++
			s.times = append(s.times, now-eventtime.Time(random.IntN(1+random.IntN(30))))
			s.events = append(s.events, event{random.Int64N(13) - 4, draw(random), id})
		}
		script[i] = s
	}
	script[steps-1].watermark = eventtime.MaxTime
	return script
}

// awkward draws quarters, which add up exactly, and now and then a value that must leave no trace.
func awkward(random *rand.Rand) float64 {
	if random.IntN(60) == 0 {
		return []float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}[random.IntN(4)]
	}
	return float64(random.IntN(40)-20) / 4
}

var everyKind = slicer.Config{Lateness: 15, Windows: []windowtypes.Definition{
	windowtypes.Tumbling(10), windowtypes.Sliding(40, 3), windowtypes.Session(4), windowtypes.Session(9), windowtypes.Count(7, 2), windowtypes.Count(12, 5),
}}

// manySlices has windows of hundreds of slices, whose results come from partials of partials.
var manySlices = slicer.Config{Lateness: 60, Windows: []windowtypes.Definition{
	windowtypes.Tumbling(1), windowtypes.Sliding(700, 13), windowtypes.Sliding(150, 7), windowtypes.Session(28), windowtypes.Count(300, 1),
}}

func start(t *testing.T, e entry, cfg slicer.Config) *operator {
	op, err := slicer.New[int](e.fn, cfg)
	require.NoError(t, err)
	return op
}

func (s step) play(t *testing.T, op *operator, batch bool) (rows []row) {
	for i := 0; !batch && i < len(s.events); i++ {
		_, err := op.Add(s.key, s.times[i], s.events[i])
		require.NoError(t, err)
	}
	if batch {
		_, err := op.AddBatch(s.key, s.times, s.events)
		require.NoError(t, err)
	}
	op.Advance(s.watermark, func(r row) { rows = append(rows, r) })
	return rows
}

func (s step) predict(m *model.Model[int, event, []float64]) []row {
	for i, e := range s.events {
		m.Add(s.key, s.times[i], e)
	}
	return m.Advance(s.watermark)
}

func save[V, R any](t *testing.T, op *slicer.Operator[int, V, R]) *bytes.Buffer {
	var saved bytes.Buffer
	require.NoError(t, op.Snapshot(&saved))
	return &saved
}

func requireRows(t *testing.T, want, got []row, tolerance float64) {
	t.Helper()
	order := func(a, b row) int {
		return cmp.Or(a.Key-b.Key, a.Index-b.Index, cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), int(a.Kind)-int(b.Kind))
	}
	slices.SortFunc(want, order)
	slices.SortFunc(got, order)
	near := func(a, b float64) bool { return cmp.Compare(a, b) == 0 || math.Abs(a-b) <= tolerance }
	require.Len(t, got, len(want))
	for i, w := range want {
		if g := got[i]; order(w, g) != 0 || g.Err != nil || !slices.EqualFunc(w.Value, g.Value, near) {
			t.Fatalf("want %+v\n got %+v", w, g)
		}
	}
}

func TestEveryFunctionAgreesWithTheModel(t *testing.T) {
	for n, e := range append(catalogue(), together("all", catalogue())) {
		t.Run(e.name, func(t *testing.T) {
			for seed := range uint64(2) {
				agree(t, e, everyKind, script(2*uint64(n)+seed, 120, 4, awkward))
			}
		})
	}
}

func TestViewsAndPartialsOverManySlices(t *testing.T) {
	agree(t, together("several", slices.DeleteFunc(catalogue(), func(e entry) bool {
		return !slices.Contains([]string{"int median", "int distinct", "int variance", "int argmax", "first", "last"}, e.name)
	})), manySlices, script(1, 700, 4, awkward))
}

// agree plays the steps, singly and in batches, with a restore now and then.
func agree(t *testing.T, e entry, cfg slicer.Config, steps []step) {
	op, m := start(t, e, cfg), model.New[int](e.naive, cfg)
	var want, got [][]row
	for i, s := range steps {
		want, got = append(want, s.predict(m)), append(got, s.play(t, op, i%2 == 0))
		if i%37 == 36 {
			saved := save(t, op)
			op = start(t, e, cfg)
			require.NoError(t, op.Restore(saved))
		}
	}
	for i := range want { // only now, in case a later event changed an emitted value
		requireRows(t, want[i], got[i], 1e-9)
	}
}

// summarising has sketches that are no longer exact after a few values.
func summarising() entry {
	return together("summarising", []entry{
		scalar("tdigest", floatOf, sketch.Quantile[float64](sketch.TDigest{Compression: 20}, 0.4), nil),
		scalar("gk", floatOf, sketch.Quantile[float64](sketch.GreenwaldKhanna{RankError: 0.1}, 0.4), nil),
		scalar("hyperloglog", floatOf, sketch.Distinct[float64](sketch.HyperLogLog{Precision: 10}), nil),
		scalar("hyperloglog of text", func(e event) string { return fmt.Sprint(e.id % 300) }, sketch.Distinct[string](sketch.HyperLogLog{Precision: 10}), nil),
	})
}

func TestARestoreChangesNoBitOfAResult(t *testing.T) {
	rounding := together("rounding", []entry{
		scalar("sum", floatOf, aggregate.Sum[float64](), nil),
		scalar("mean", floatOf, aggregate.Mean[float64](), nil),
		scalar("variance", floatOf, aggregate.Variance[float64](), nil),
	})
	for _, run := range []struct {
		entry          entry
		cfg            slicer.Config
		steps, perStep int
	}{{rounding, everyKind, 300, 4}, {rounding, manySlices, 900, 4}, {summarising(), everyKind, 100, 60}} {
		unbroken, op := start(t, run.entry, run.cfg), start(t, run.entry, run.cfg)
		for i, s := range script(1, run.steps, run.perStep, (*rand.Rand).NormFloat64) {
			requireRows(t, s.play(t, unbroken, false), s.play(t, op, true), 0)
			if i%7 == 0 {
				saved := save(t, op)
				op = start(t, run.entry, run.cfg)
				require.NoError(t, op.Restore(saved))
			}
		}
	}
}
