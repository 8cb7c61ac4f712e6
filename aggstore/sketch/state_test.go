package sketch

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/snapshot"
)

// coarse are sketches that start to summarise after a few values.
var coarse = []aggregate.Function[float64, float64]{
	Quantile[float64](TDigest{Compression: 20}, 0.3),
	Quantile[float64](GreenwaldKhanna{RankError: 0.05}, 0.3),
	aggregate.Map(Distinct[float64](HyperLogLog{Precision: 10}), func(n int64) float64 { return float64(n) }),
}

func encoded(t testing.TB, c column.Accumulators, slot column.Slot) []byte {
	var e codec.Encoder
	c.Encode(&e, slot)
	data, err := e.Finish()
	require.NoError(t, err)
	return data
}

func TestSavingReadingAndMergingChangeNothing(t *testing.T) {
	for _, fn := range coarse {
		random, calm, busy := rand.New(rand.NewPCG(1, 1)), sliced(fn, nil, 1), sliced(fn, nil, 1)
		for i := range 1500 {
			v := 1e9 + random.NormFloat64()
			if i%500 == 499 {
				v = math.Inf(i%1000 - 700)
			}
			calm.Add(0, 0, v)
			busy.Add(0, 0, v)

			d := codec.NewDecoder(encoded(t, busy, 0))
			busy.Clear(0, 1)
			busy.Decode(d, 0)
			require.NoError(t, d.Finish())
			busy.Fold(1, []column.Slot{0, 0})
			busy.Add(1, 0, -1)
			result(t, busy, 0)
		}
		assert.Equal(t, encoded(t, calm, 0), encoded(t, busy, 0), fn.String())
	}
}

func TestASingleValueIsCheap(t *testing.T) {
	const slots = 10_000
	for _, fn := range coarse {
		c := sliced(fn, nil, slots)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for slot := range column.Slot(slots) {
			c.Add(slot, 0, 1)
		}
		runtime.ReadMemStats(&after)
		assert.LessOrEqual(t, (after.TotalAlloc-before.TotalAlloc)/slots, uint64(100), fn.String())
		assert.Less(t, len(encoded(t, c, 0)), 16)
	}
}

// FuzzDecode checks that any bytes are refused, or give a sketch that works.
func FuzzDecode(f *testing.F) {
	for i, fn := range coarse {
		for _, n := range []int{0, 3, 210} {
			data := encoded(f, sliced(fn, generate(n, func(i int) float64 { return float64(i * i % 1009) }), 1), 0)
			f.Add(uint8(i), data)
			f.Add(uint8(i), data[:len(data)/2])
			f.Add(uint8(i+1), data)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		c, d := sliced(coarse[int(which)%len(coarse)], nil, 1), codec.NewDecoder(data)
		c.Decode(d, 0)
		if err := d.Finish(); err != nil {
			require.ErrorIs(t, err, snapshot.ErrCorrupt)
			return
		}
		for i := range 200 {
			c.Add(0, 0, float64(i))
		}
		c.Fold(1, []column.Slot{0, 0, 0})
		result(t, c, 1)
	})
}
