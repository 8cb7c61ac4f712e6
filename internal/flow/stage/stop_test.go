package stage_test

import (
	"bytes"
	"cmp"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow/changelog"
	"github.com/tidemark/tidemark/internal/flow/stage"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/windowtypes"
)

type row = slicer.Result[int, float64]

// advance is one of the first stage.
type advance struct {
	rows []row
	to   eventtime.Time
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func firstStage(t *testing.T, random *rand.Rand) (stage.Rows, []advance) {
	fn := aggregate.Sum[float64]()
	cfg := slicer.Config{
		Windows:  []windowtypes.Definition{pick(random, windowtypes.Tumbling(3*time.Second), windowtypes.Session(2*time.Second))},
		Lateness: pick(random, 0, 5*time.Second, 20*time.Second),
	}
	op, err := slicer.New[int](fn, cfg)
	require.NoError(t, err)
	advances := make([]advance, 400)
	for i := range advances {
		a := &advances[i]
		_, err := op.Add(random.IntN(40), eventtime.Unix(int64(i/5-random.IntN(4)/3*random.IntN(15))), random.NormFloat64()*1e3)
		require.NoError(t, err)
		if a.to = eventtime.Unix(int64(i / 5)); i == len(advances)-1 {
			a.to = eventtime.MaxTime
		}
		op.Advance(a.to, func(r row) { a.rows = append(a.rows, r) })
	}
	return stage.RowsOf(cfg, column.Ref[float64, float64](fn)), advances
}

// recording is a source that gives one row or advance at a time. Its position outlives a restart.
type recording struct {
	changelog.Source[int, float64]
	steps []*changelog.Ready[int, float64]
}

// record leaves out the advances without rows, if asked to, unless a later row revises one before them.
func record(in stage.Rows, advances []advance, sparingly bool) *recording {
	r := new(recording)
	step := func() *changelog.Ready[int, float64] {
		r.steps = append(r.steps, &changelog.Ready[int, float64]{Windows: in.Windows})
		return r.steps[len(r.steps)-1]
	}
	for i, a := range advances {
		for _, row := range a.rows {
			if sparingly && row.Kind != slicer.Complete && i > 0 {
				step().Reach(advances[i-1].to, 0)
			}
			step().Add(row)
		}
		if len(a.rows) > 0 || !sparingly || a.to == eventtime.MaxTime {
			step().End(a.to)
		}
	}
	return r
}

func (r *recording) Next(bool) (next *changelog.Ready[int, float64]) {
	if len(r.steps) > 0 {
		next, r.steps = r.steps[0], r.steps[1:]
	}
	return next
}

func (r *recording) Save(io.Writer, codec.Layer) error { return nil }
func (r *recording) Load(codec.Layers) error           { return nil }

// newChain returns a filter, a roll-up, a top of that, and a roll-up of the top.
func newChain(t *testing.T, source changelog.Source[int, float64], rows stage.Rows, first, last []windowtypes.Definition) changelog.Source[int, float64] {
	for _, next := range []stage.New[int, int, float64, float64]{
		stage.Having[int]("having", func(value float64) (bool, error) { return value > -1500, nil }),
		stage.Rollup(func(key int) int { return key % 4 }, aggregate.Sum[float64](), first),
		stage.Top(3, func(a, b row) int { return cmp.Compare(a.Value, b.Value) }),
		stage.Rollup(func(key int) int { return key % 2 }, aggregate.Mean[float64](), last),
	} {
		chain, err := stage.Then(source, rows, next)
		require.NoError(t, err)
		rows, err = stage.RowsAfter(rows, next)
		require.NoError(t, err)
		source = chain
	}
	return source
}

func TestRestartsAndUnheardAdvancesChangeNoBit(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		in, advances := firstStage(t, random)
		first := []windowtypes.Definition{pick(random, windowtypes.Tumbling(7*time.Second), windowtypes.Sliding(20*time.Second, time.Second))}
		step := 2 * time.Second
		if seed%10 == 0 { // so that one advance has more results than a stage gives at once
			step = 5 * time.Millisecond
		}
		last := []windowtypes.Definition{windowtypes.Sliding(9*time.Second, step), pick(random, windowtypes.Session(8*time.Second), windowtypes.Count(5, 2))}

		run := func(troubled bool) (rows []row) {
			source := record(in, advances, troubled)
			c := newChain(t, source, in, first, last)
			var layers []io.Reader // newest first
			for ready := c.Next(true); ready != nil; ready = c.Next(true) {
				if ready.Drain(func(r row) { rows = append(rows, r) }, nil); troubled && random.IntN(3) == 0 {
					saved, layer := new(bytes.Buffer), codec.Delta
					if layers == nil {
						layer = codec.Base
					}
					require.NoError(t, c.Save(saved, layer))
					if layers = slices.Insert(layers, 0, io.Reader(saved)); random.IntN(5) == 0 {
						c = newChain(t, source, in, first, last)
						require.NoError(t, c.Load(codec.Layers{Reader: saved, Older: layers[1:]}))
						layers = nil
					}
				}
			}
			return rows
		}
		want := run(false)
		require.NotEmpty(t, want)
		require.True(t, slices.Equal(want, run(true)), "seed %d", seed)
	}
}
