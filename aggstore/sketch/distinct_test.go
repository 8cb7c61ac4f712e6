package sketch

import (
	"bytes"
	"errors"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"testing"

	"github.com/axiomhq/hyperloglog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/internal/base/codec"
	"github.com/tidemark/tidemark/internal/base/column"
)

func withinThreePercent[V comparable](t *testing.T, value func(i int) V) {
	for _, n := range []int{1, 1024, 1025, 3000, 20_000, 60_000, 150_000} {
		values := generate(n+n/2, func(i int) V { return value(i % n) })
		for _, got := range merged(t, sliced(Distinct[V](HyperLogLog{}), values, 1000), 1000) {
			if assert.InEpsilon(t, n, got, 0.03, "%T", value); n <= 1024 {
				assert.EqualValues(t, n, got)
			}
		}
	}
}

func TestWithinThreePercentAfterMerging1000Slices(t *testing.T) {
	type visit struct {
		user  uint16
		page  [2]int8
		known bool
	}
	withinThreePercent(t, func(i int) int { return i << 20 })
	withinThreePercent(t, func(i int) float64 { return float64(i) / 10 })
	withinThreePercent(t, strconv.Itoa)
	withinThreePercent(t, func(i int) visit {
		return visit{uint16(i / 200), [2]int8{int8(i / 20 % 10), int8(i / 2 % 10)}, i%2 == 0}
	})
	withinThreePercent(t, func(i int) netip.Addr { return netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)}) })
}

func TestEveryPrecisionIsWithinFourStandardErrors(t *testing.T) {
	for precision := 10; precision <= 18; precision++ {
		for _, n := range []int{1<<precision/16 + 1, 1 << precision, 3 << precision} {
			got := result(t, bare(Distinct[int](HyperLogLog{Precision: precision}), generate(n, func(i int) int { return i })), 0)
			assert.InEpsilon(t, n, got, 4*1.04/math.Sqrt(float64(int(1)<<precision)), "precision %d, %d values", precision, n)
		}
	}
}

func TestTheCountDependsOnlyOnTheSet(t *testing.T) {
	fn, values := Distinct[int](HyperLogLog{}), generate(5000, func(i int) int { return i })
	want := result(t, bare(fn, values), 0)
	slices.Reverse(values)
	assert.Equal(t, []int64{want, want}, merged(t, sliced(fn, append(values, values...), 7), 7))
}

// Earlier releases kept the registers in that library, and their snapshots must merge with new values.
func TestRegistersAreThoseOfTheLibrary(t *testing.T) {
	hash, err := hasherFor[int]()
	require.NoError(t, err)
	for _, n := range []int{1025, 5000, 40_000, 300_000} {
		values := generate(n, func(i int) int { return i })
		theirs, err := hyperloglog.NewSketch(14, false)
		require.NoError(t, err)
		for _, v := range values {
			h, _ := hash(v)
			theirs.InsertHash(h)
		}
		want, err := theirs.MarshalBinary()
		require.NoError(t, err)
		ours := bare(Distinct[int](HyperLogLog{}), values)
		assert.True(t, bytes.HasSuffix(encoded(t, ours, 0), want), n)
		assert.InEpsilon(t, theirs.Estimate(), result(t, ours, 0), 0.002, n)
	}
}

func TestSetsThatShareRegistersStayApart(t *testing.T) {
	fn, values := Distinct[int](HyperLogLog{}), generate(9000, func(i int) int { return i })
	c := sliced(fn, values[:3000], 1)
	c.Fold(1, []column.Slot{0})
	for i := range 3000 {
		c.Add(0, 0, values[3000+i])
		c.Add(1, 0, values[6000+i])
	}
	assert.Equal(t, encoded(t, bare(fn, values[:6000]), 0), encoded(t, c, 0))
	assert.Equal(t, encoded(t, bare(fn, slices.Delete(values, 3000, 6000)), 0), encoded(t, c, 1))
}

func TestEqualFloatsAreOneValue(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), math.NaN(), math.Float64frombits(math.MaxUint64 - 1)}
	assert.EqualValues(t, 2, result(t, bare(Distinct[float64](HyperLogLog{}), values), 0))
}

type unwritable struct{ Pointer *int }

var errUnwritable = errors.New("cannot be written")

func (unwritable) MarshalBinary() ([]byte, error) { return nil, errUnwritable }
func (*unwritable) UnmarshalBinary([]byte) error  { return nil }

func TestAValueWithoutAHashIsReported(t *testing.T) {
	c := sliced(Distinct[unwritable](HyperLogLog{}), []unwritable{{}}, 1)
	c.Fold(1, []column.Slot{0})
	_, err := c.Result(1)
	require.ErrorIs(t, err, errUnwritable)
	var e codec.Encoder
	c.Encode(&e, 0)
	_, err = e.Finish()
	require.ErrorIs(t, err, errUnwritable)
}
