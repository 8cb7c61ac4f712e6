package stage_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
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

func changelog(t *testing.T, random *rand.Rand) (stage.Rows, []advance) {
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

// chain is a roll-up, a top of that, and a roll-up of the top.
type chain struct {
	stages [3]stage.Stage[int, float64]
	in     stage.Sink[int, float64]
}

func newChain(t *testing.T, in stage.Rows, first, last []windowtypes.Definition, out stage.Sink[int, float64]) *chain {
	c := new(chain)
	out.Halt = c.halt
	forward := func(i int) stage.Sink[int, float64] {
		return stage.Sink[int, float64]{Emit: func(r row) { c.stages[i].Take(r) }, Advanced: func(w eventtime.Time) { c.stages[i].Advance(w) }, Halt: c.halt}
	}
	var err error
	c.stages[0], err = stage.NewRollup(in, func(key int) int { return key % 4 }, aggregate.Sum[float64](), first, forward(1))
	require.NoError(t, err)
	c.stages[1], err = stage.NewTop(c.stages[0].Rows(), 3, func(a, b row) int { return cmp.Compare(a.Value, b.Value) }, forward(2))
	require.NoError(t, err)
	c.stages[2], err = stage.NewRollup(c.stages[1].Rows(), func(key int) int { return key % 2 }, aggregate.Mean[float64](), last, out)
	require.NoError(t, err)
	c.in = stage.Into(c.stages[0], c.halt)
	return c
}

func (c *chain) halt() {
	for _, s := range c.stages {
		s.Halt()
	}
}

func (c *chain) behind() bool { return c.stages[0].Behind() || c.stages[2].Behind() }

// inherit takes on the state of another chain, and catches up.
func (c *chain) inherit(t *testing.T, old *chain) {
	for i, s := range c.stages {
		var saved bytes.Buffer
		require.NoError(t, old.stages[i].Save(&saved))
		require.NoError(t, s.Load(&saved))
		_, err := s.Reindex([]int{0})
		require.NoError(t, err)
	}
	c.stages[2].CatchUp()
	c.stages[0].CatchUp()
}

func TestHaltsRestartsAndUnheardAdvancesChangeNoBit(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		in, advances := changelog(t, random)
		first := []windowtypes.Definition{pick(random, windowtypes.Tumbling(7*time.Second), windowtypes.Sliding(20*time.Second, time.Second))}
		last := []windowtypes.Definition{windowtypes.Sliding(9*time.Second, 2*time.Second), pick(random, windowtypes.Session(8*time.Second), windowtypes.Count(5, 2))}

		var want, got []row
		c := newChain(t, in, first, last, stage.Sink[int, float64]{Emit: func(r row) { want = append(want, r) }})
		for _, a := range advances {
			for _, r := range a.rows {
				c.in.Emit(r)
			}
			c.in.Advanced(a.to)
		}
		require.NotEmpty(t, want)

		halting := stage.Sink[int, float64]{Emit: func(r row) {
			if got = append(got, r); random.IntN(12) == 0 {
				c.halt()
			}
		}}
		restart := func() {
			old := c
			c = newChain(t, in, first, last, halting)
			c.inherit(t, old)
		}
		c = newChain(t, in, first, last, halting)
		for i, a := range advances {
			for _, r := range a.rows {
				if r.Kind != slicer.Complete && i > 0 {
					c.in.Reached(advances[i-1].to)
				}
				if c.in.Emit(r); random.IntN(15) == 0 {
					restart()
				}
			}
			if len(a.rows) > 0 {
				c.in.Advanced(a.to)
			}
		}
		for c.in.Reached(eventtime.MaxTime); c.behind(); {
			restart()
		}
		require.Equal(t, want, got, "seed %d", seed)
	}
}
