package aggregate_test

import (
	"errors"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
	"github.com/tidemark/tidemark/windowtypes"
)

// oneWindow has a window of a million, cut into slices of three.
var oneWindow = slicer.Config{Windows: []windowtypes.Definition{windowtypes.Tumbling(1e6), windowtypes.Tumbling(3)}}

func filled[V, R any](t *testing.T, fn aggregate.Function[V, R], values ...V) *slicer.Operator[int, V, R] {
	op, err := slicer.New[int](fn, oneWindow)
	require.NoError(t, err)
	for i, v := range values {
		_, err := op.Add(0, eventtime.Time(i), v)
		require.NoError(t, err)
	}
	return op
}

func flushed[V, R any](op *slicer.Operator[int, V, R]) (whole slicer.Result[int, R]) {
	op.Flush(func(r slicer.Result[int, R]) { whole = r })
	return whole
}

func of[V, R any](t *testing.T, fn aggregate.Function[V, R], values ...V) R {
	r := flushed(filled(t, fn, values...))
	require.NoError(t, r.Err)
	return r.Value
}

func TestResultsOfNoValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	want := map[string][]float64{
		"int min": {math.MaxInt64}, "int max": {math.MinInt64}, "float min": {inf}, "float max": {-inf}, "bit and": {-1},
		"weighted mean": {nan}, "collect": {}, "union func": {}, "top func": {},
	}
	for _, kind := range []string{"int ", "float "} {
		for _, name := range []string{"mean", "variance", "stddev", "variance_pop", "stddev_pop", "median", "tdigest", "gk"} {
			want[kind+name] = []float64{nan}
		}
		want[kind+"quantiles"], want[kind+"union"], want[kind+"top3"] = []float64{nan, nan, nan, nan}, []float64{}, []float64{}
	}
	text := func(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }
	for _, e := range catalogue() {
		expected, special := want[e.name]
		if !special {
			expected = []float64{0}
		}
		got := of(t, aggregate.Where(func(event) bool { return false }, e.fn), event{1, 1, 1})
		assert.Equal(t, each(expected, text), each(got, text), e.name)
	}
}

func TestIntegersNeverWrap(t *testing.T) {
	const highest, lowest = math.MaxInt64, math.MinInt64
	assert.Equal(t, int64(highest-2), of(t, aggregate.Sum[int64](), highest, highest, highest, lowest, lowest))
	assert.Equal(t, float64(highest), of(t, aggregate.Mean[int64](), highest, highest, highest, highest))
	assert.Equal(t, float64(lowest), of(t, aggregate.Mean[int64](), lowest, lowest, lowest, lowest))
	assert.Equal(t, -0.5, of(t, aggregate.Mean[int64](), lowest, highest))
	assert.Equal(t, float64(math.MaxUint64), of(t, aggregate.Mean[uint64](), math.MaxUint64, math.MaxUint64))
	assert.Equal(t, 0.0, of(t, aggregate.Median[int8](), -127, 127))
	assert.Equal(t, 127.5*127.5, of(t, aggregate.VariancePop[int8](), 127, -128))
	assert.Equal(t, 0x1p126, of(t, aggregate.VariancePop[int64](), lowest, highest))
	assert.Equal(t, uint8(255), of(t, aggregate.Range[uint8](), 255, 0))
	assert.Equal(t, int8(127), of(t, aggregate.Range[int8](), -128, -1))

	for _, fn := range []aggregate.Function[int8, int8]{aggregate.Range[int8](), aggregate.Sum[int8]()} {
		r := flushed(filled(t, fn, -1, 127, 2))
		assert.ErrorIs(t, r.Err, aggregate.ErrOverflow, fn.String())
		assert.Equal(t, int8(127), r.Value)
	}
}

func TestVarianceOfLargeCloseValues(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]float64, 2000)
	total, squares, n := new(big.Rat), new(big.Rat), big.NewRat(int64(len(values)), 1)
	for i := range values {
		values[i] = 1e9 + random.Float64()/1000
		v := new(big.Rat).SetFloat64(values[i])
		total.Add(total, v)
		squares.Add(squares, v.Mul(v, v))
	}
	total.Quo(total.Mul(total, total), n)
	want, _ := squares.Quo(squares.Sub(squares, total), n).Float64()
	assert.InEpsilon(t, want, of(t, aggregate.VariancePop[float64](), values...), 1e-13)
	assert.InEpsilon(t, 2.5, of(t, aggregate.Variance[int64](), 1<<62+1, 1<<62+2, 1<<62+3, 1<<62+4, 1<<62+5), 1e-15)
}

func TestQuantilesAtTheLimits(t *testing.T) {
	assert.Equal(t, 0.0, of(t, aggregate.Median[float64](), -math.MaxFloat64, math.MaxFloat64))
	values := make([]float64, 101)
	for i := 8; i < len(values); i++ {
		values[i] = 1e300
	}
	assert.Equal(t, 0.0, of(t, aggregate.Quantile[float64](0.07), values...), "0.07 × 100 is a little above 7")
}

func TestTheSignOfZeroDoesNotShowTheOrder(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	for _, fn := range []aggregate.Function[float64, []float64]{aggregate.Union[float64](), aggregate.TopK[float64](2), aggregate.Quantiles[float64](0)} {
		assert.Equal(t, []uint64{0}, each(of(t, fn, minusZero, 0, minusZero), math.Float64bits), fn.String())
	}
}

func refusal[V, R any](fn aggregate.Function[V, R]) error {
	_, err := slicer.New[int](fn, oneWindow)
	return err
}

func TestUnusableFunctionsAreNamed(t *testing.T) {
	type spec = aggregate.Spec[int, int, int]
	add, count := func(a, b int) int { return a + b }, aggregate.Count[int]()
	for _, c := range []struct {
		cause string
		err   error
	}{
		{"zero Function", refusal(aggregate.Over(itself[int], aggregate.Function[int, int]{}))},
		{"no fields", refusal(aggregate.All[int, int]())},
		{"zero Field", refusal(aggregate.All(aggregate.Field[int, int]{}))},
		{"quantile 99 is not between 0 and 1", refusal(aggregate.All(aggregate.Into(aggregate.Quantile[int](99), func(*int, float64) {})))},
		{"quantile NaN", refusal(aggregate.Quantiles[int](0.5, math.NaN()))},
		{"at least one quantile", refusal(aggregate.Quantiles[int]())},
		{"k is 0", refusal(aggregate.TopK[int](0))},
		{"needs Add and Result", refusal(aggregate.Define(spec{Add: add}))},
		{"needs Merge", refusal(aggregate.Define(spec{Add: add, Result: itself[int], Properties: aggregate.Properties{Associative: true}}))},
		{"needs Remove", refusal(aggregate.Define(spec{Add: add, Result: itself[int], Properties: aggregate.Properties{Invertible: true}}))},
		{"Marshal and Unmarshal", refusal(aggregate.Define(spec{Add: add, Result: itself[int], Marshal: func(int) ([]byte, error) { return nil, nil }}))},
		{"nil func", refusal(aggregate.Over[int](nil, count))},
		{"nil func", refusal(aggregate.Where(nil, count))},
		{"nil func", refusal(aggregate.Map[int, int64, int](count, nil))},
		{"nil func", refusal(aggregate.All(aggregate.Into[int, int64, int](count, nil)))},
		{"nil func", refusal(aggregate.ArgMax[event, int](nil, idOf))},
		{"nil func", refusal(aggregate.WeightedMean[event, int](nil, idOf))},
		{"nil func", refusal(aggregate.MinFunc[int](nil))},
		{"nil func", refusal(aggregate.UnionFunc[int](nil))},
		{"nil func", refusal(aggregate.TopKFunc[int](1, nil))},
	} {
		assert.ErrorIs(t, c.err, slicer.ErrConfig)
		assert.ErrorContains(t, c.err, c.cause)
	}
}

func TestAnAccumulatorWithPointersNeedsACodec(t *testing.T) {
	spec := aggregate.Spec[int64, *float64, float64]{
		Name:       "boxed sum",
		Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		New:        func() *float64 { return new(float64) },
		Add:        func(sum *float64, v int64) *float64 { *sum += float64(v); return sum },
		Merge:      func(into, from *float64) *float64 { *into += *from; return into },
		Result:     func(sum *float64) float64 { return *sum },
	}
	require.ErrorIs(t, filled(t, aggregate.Define(spec), 1).Snapshot(io.Discard), snapshot.ErrNoCodec)

	spec.Marshal = func(sum *float64) ([]byte, error) { return strconv.AppendFloat(nil, *sum, 'g', -1, 64), nil }
	spec.Unmarshal = func(data []byte) (*float64, error) {
		sum, err := strconv.ParseFloat(string(data), 64)
		return &sum, err
	}
	restored := filled(t, aggregate.Define(spec))
	require.NoError(t, restored.Restore(save(t, filled(t, aggregate.Define(spec), 1, 2, 3, 4))))
	assert.Equal(t, 10.0, flushed(restored).Value)

	full := errors.New("full")
	spec.Marshal = func(*float64) ([]byte, error) { return nil, full }
	assert.ErrorIs(t, filled(t, aggregate.Define(spec), 1).Snapshot(io.Discard), full)
}

func TestASnapshotOfOtherSettingsIsRefused(t *testing.T) {
	saved := save(t, filled(t, aggregate.Quantile[int](0.9), 1))
	assert.ErrorIs(t, filled(t, aggregate.Quantile[int](0.99)).Restore(saved), snapshot.ErrOtherJob)
}

func TestTheMeanOfHugeFloatsIsFinite(t *testing.T) {
	op, err := slicer.New[int](aggregate.Mean[float64](), slicer.Config{Windows: []windowtypes.Definition{windowtypes.Sliding(4, 2)}})
	require.NoError(t, err)
	for at, v := range []float64{0x1p1023, 0x1p1023, 0, 0} {
		_, err := op.Add(0, eventtime.Time(at), v)
		require.NoError(t, err)
	}
	var means []float64
	op.Flush(func(r slicer.Result[int, float64]) { means = append(means, r.Value) })
	assert.Equal(t, []float64{0x1p1023, 0x1p1022, 0}, means)
}
