package job

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/slicer"
	"github.com/tidemark/tidemark/snapshot"
)

func parse(t *testing.T, aggregates string) *Job {
	t.Helper()
	j, err := Parse(Spec{Windows: []string{"1s"}, Aggregates: []string{aggregates}, Value: "v"})
	require.NoError(t, err)
	return j
}

type operator = slicer.Operator[string, Cells, Values]

func newOperator(j *Job) (*operator, error) { return slicer.New[string](j.Function, j.Config) }

// reduce returns the aggregates of one window, in which every column holds cells.
func reduce(t *testing.T, aggregates string, cells ...cell.Cell) (values Values) {
	t.Helper()
	j := parse(t, aggregates)
	op, err := newOperator(j)
	require.NoError(t, err)
	for _, c := range cells {
		_, err := op.Add("", 0, slices.Repeat(Cells{c}, len(j.Columns)))
		require.NoError(t, err)
	}
	op.Flush(func(r Result) { values = r.Value })
	return values
}

func TestNamesAreEchoedAndColumnsShared(t *testing.T) {
	j := parse(t, `count, SUM,mean(v),max(Price (USD)),min(a,b),argmax("a,b", v),first("x)"),last(5" disk),count(*)`)
	assert.Equal(t, []string{"count", "SUM", "mean(v)", "max(Price (USD))", "min(a,b)", `argmax("a,b", v)`, `first("x)")`, `last(5" disk)`, "count(*)"}, j.Aggregates)
	assert.Equal(t, []cell.Column{
		{Name: "v", Type: cell.Number}, {Name: "Price (USD)", Type: cell.Number}, {Name: "a,b", Type: cell.Number},
		{Name: "v"}, {Name: "x)"}, {Name: `5" disk`},
	}, j.Columns)
}

func TestBadAggregatesAreNamed(t *testing.T) {
	for list, want := range map[string]string{
		"avg(x)":           "there are count, sum",
		"xp99(x)":          "none of that name",
		"sum":              "write sum(COL), or give --value",
		"p99":              "write p99(COL)",
		"count,":           "a name is missing",
		"count,count":      "given twice",
		"sum(x":            "not closed",
		"sum)":             "not opened",
		`sum("x)`:          "quote is not closed",
		"sum(x) count":     "is a comma missing",
		"argmax(x)":        "two columns",
		"argmin(x,)":       "two columns",
		"p101(x)":          "from 0 to 100",
		"ewma(x)":          "a half-life",
		"ewma(x,soon)":     "soon",
		"ewma(x,0s)":       "must be positive",
		"histogram(x)":     "needs a bound",
		"histogram(x,a)":   `"a" is not a number`,
		"histogram(x,2,1)": "above the one before",
		"weighted_mean(x)": "as in weighted_mean(price,volume)",
		"top0(x)":          "from 1 to",
		"top99999999999":   "from 1 to",
	} {
		_, err := Parse(Spec{Windows: []string{"1s"}, Aggregates: []string{list}})
		assert.ErrorContains(t, err, want, list)
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	for want, spec := range map[string]Spec{
		"want left or right": {Closed: "both"}, "want previous, linear or a number": {Fill: "NaN"}, `until "a ==", at character`: {Until: "a =="},
	} {
		spec.Windows = []string{"1s"}
		_, err := Parse(spec)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryListedAggregateWorksOnNoValues(t *testing.T) {
	list := strings.NewReplacer("NN", "99", "topK", "top3").Replace(catalogueText)
	for i, v := range reduce(t, list, cell.Cell{}) {
		switch name := parse(t, list).Aggregates[i]; name {
		case "count":
			assert.Equal(t, intValue(1), v)
		case "distinct", "approx_distinct", "increase":
			assert.True(t, intValue(0).Near(v, 0), name)
		default:
			assert.True(t, v.IsNull(), name)
		}
	}
}

func TestSketchesAreClose(t *testing.T) {
	var cells []cell.Cell
	for i := range 10_000 {
		cells = append(cells, cell.OfInt(int64(i*7919%10_000)), cell.OfFloat(float64(i)))
	}
	values := reduce(t, "tdigest_p50,gk_p90,tdigest_p99,approx_distinct", cells...)
	for i, want := range []float64{5000, 9000, 9900, 10_000} {
		got, _ := values[i].Number()
		assert.InEpsilon(t, want, got, 0.03)
	}
}

func TestIntegersAndFloatsCompareExactly(t *testing.T) {
	odd, even, top := cell.OfInt(1<<53+1), cell.OfFloat(1<<53), cell.OfFloat(0x1p63)
	assert.Equal(t, Values{cellValue(even), cellValue(odd), intValue(1), intValue(2)}, reduce(t, "min,max,range,distinct", even, odd))
	assert.Equal(t, Values{intValue(math.MaxInt64), cellValue(top)}, reduce(t, "min,max", top, cell.OfInt(math.MaxInt64)))
}

func TestNaNIsAValueAndNotANull(t *testing.T) {
	one, nan := cell.OfInt(1), cell.OfFloat(math.NaN())
	for _, v := range reduce(t, "sum,mean,min,max,range,variance,median,argmin(v,v),argmax(v,v)", one, nan, one) {
		assert.True(t, isNaN(v.Cell), "%v", v)
	}
	assert.Equal(t, Values{intValue(2)}, reduce(t, "distinct", nan, one, cell.OfFloat(-math.NaN())))
}

func TestFloatSumsGatherNoNoise(t *testing.T) {
	dime, inf := cell.OfFloat(0.1), cell.OfFloat(math.Inf(1))
	assert.Equal(t, Values{floatValue(101)}, reduce(t, "sum", append(slices.Repeat(Cells{dime}, 1000), cell.OfInt(1))...))
	assert.Equal(t, Values{cellValue(dime)}, reduce(t, "sum", cell.OfFloat(1e17), dime, cell.OfFloat(-1e17)))
	assert.Equal(t, Values{cellValue(inf)}, reduce(t, "sum", dime, inf, dime))
}

func TestNear(t *testing.T) {
	inf := floatValue(math.Inf(1))
	assert.True(t, intValue(1).Near(floatValue(1), 0))
	assert.True(t, inf.Near(inf, 0))
	assert.True(t, floatValue(1e9).Near(floatValue(1e9+0.5), 1e-9))
	assert.False(t, floatValue(1e9).Near(floatValue(1e9+2), 1e-9))
	assert.False(t, intValue(1<<53).Near(intValue(1<<53+1), 0))
	assert.False(t, inf.Near(intValue(1), 1e-9))
	assert.False(t, Value{}.Near(intValue(0), 1e-9))
	assert.False(t, Value{}.Near(listValue(Cells{}), 0))
	assert.False(t, listValue(Cells{cell.OfInt(1)}).Near(listValue(Cells{cell.OfInt(2)}), 0))
}

func TestASnapshotOfAnotherColumnIsRefused(t *testing.T) {
	fares, err := newOperator(parse(t, "sum(fare)"))
	require.NoError(t, err)
	tips, err := newOperator(parse(t, "sum(tip)"))
	require.NoError(t, err)
	var saved bytes.Buffer
	require.NoError(t, fares.Snapshot(&saved))
	assert.ErrorIs(t, tips.Restore(&saved), snapshot.ErrOtherJob)
}

func FuzzParse(f *testing.F) {
	f.Add(`count,p99.9,argmax("a,b",c),top3(x (y))`)
	f.Fuzz(func(t *testing.T, list string) {
		j, err := Parse(Spec{Windows: []string{"1s"}, Aggregates: []string{list}, Value: "v"})
		if err != nil {
			return
		}
		op, err := newOperator(j)
		require.NoError(t, err)
		_, err = op.Add("", 0, make(Cells, len(j.Columns)))
		require.NoError(t, err)
		op.Flush(func(r Result) { require.Len(t, r.Value, len(j.Aggregates)) })
	})
}

func TestLargeNumbersKeepTheirDigitsAcrossASnapshot(t *testing.T) {
	const top = math.MaxUint64
	for _, c := range []struct {
		aggregates, want string
		cells            []cell.Cell
	}{
		{"sum,min,max,range,variance,bit_or,bit_and", "[36893488147419103228 18446744073709551613 18446744073709551615 2 2 18446744073709551615 18446744073709551613]", []cell.Cell{cell.OfUint(top), cell.OfUint(top - 2)}},
		{"increase,argmax(v,v),histogram(v,18446744073709551614)", "[2 18446744073709551615 [1,1]]", []cell.Cell{cell.OfUint(top - 2), cell.OfUint(top)}},
		{"sum,min,max,range", "[18446744073709551614 -1 18446744073709551615 18446744073709551616]", []cell.Cell{cell.OfInt(-1), cell.OfUint(top)}},
		{"max,min", "[18446744073709552000 18446744073709551615]", []cell.Cell{cell.OfUint(top), cell.OfFloat(0x1p64)}},
		{"variance,stddev_pop", "[2 1]", []cell.Cell{cell.OfInt(-1715612400000000001), cell.OfInt(-1715612400000000003)}},
		{"mean,sum", "[1.5e+308 Infinity]", []cell.Cell{cell.OfFloat(1.5e308), cell.OfFloat(1.5e308)}},
		{"weighted_mean(v,v)", "[1.5e+308]", []cell.Cell{cell.OfFloat(1.5e308), cell.OfFloat(1.5e308)}},
		{"weighted_mean(v,v)", "[5e-324]", []cell.Cell{cell.OfFloat(5e-324), cell.OfFloat(5e-324)}},
		{"ewma(v,1000h)", "[8.98846567431158e+307]", slices.Repeat([]cell.Cell{cell.OfFloat(0x1p1023)}, 3)},
		{"stddev_pop,variance_pop", "[1e+200 Infinity]", []cell.Cell{cell.OfFloat(1e200), cell.OfFloat(-1e200)}},
		{"sum", "[1e+308]", []cell.Cell{cell.OfFloat(1e308), cell.OfFloat(1e308), cell.OfFloat(-1e308)}},
	} {
		j := parse(t, c.aggregates)
		op, err := newOperator(j)
		require.NoError(t, err)
		for i, value := range c.cells {
			_, err := op.Add("", eventtime.Time(i), slices.Repeat([]cell.Cell{value}, len(j.Columns)))
			require.NoError(t, err)
			op = reopened(t, j, op)
		}
		var got Values
		op.Flush(func(r Result) { got = r.Value })
		assert.Equal(t, c.want, fmt.Sprint(got), c.aggregates)
	}
}

func TestAnAggregateCanBeNamed(t *testing.T) {
	assert.Equal(t, []string{"n", "a, b", "sum(x as y)", "again"}, parse(t, `count AS n,max(v) as "a, b",sum(x as y),count as again`).Aggregates)
	for list, want := range map[string]string{"count as n,sum as n": "twice", "count as start": "already"} {
		_, err := Parse(Spec{Windows: []string{"1s"}, Aggregates: []string{list}, Value: "v"})
		assert.ErrorContains(t, err, want)
	}
}

// The file is from when a weighted mean was two float sums. It has 10 with a weight of 1, and 2.5 with 4.
func TestAStoredWeightedMeanOpens(t *testing.T) {
	saved, err := os.ReadFile("testdata/weighted-mean.snapshot")
	require.NoError(t, err)
	op, err := newOperator(parse(t, "weighted_mean(v,w),count"))
	require.NoError(t, err)
	require.NoError(t, op.Restore(bytes.NewReader(saved)))
	_, err = op.Add("", 2, Cells{cell.OfInt(8), cell.OfInt(5)})
	require.NoError(t, err)
	var got Values
	op.Flush(func(r Result) { got = r.Value })
	assert.Equal(t, Values{floatValue(6), intValue(3)}, got)
}

func TestHavingNamesTheAggregateThatIsMissing(t *testing.T) {
	_, err := parse(t, "count").ParseHaving("sum(qty) > 1")
	require.ErrorContains(t, err, "sum(qty) does not name one of the aggregates of --agg: count")
}
