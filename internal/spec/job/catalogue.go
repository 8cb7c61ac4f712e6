package job

import (
	"errors"
	"fmt"
	"math"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/number"
)

type function = aggregate.Function[Cells, Value]

// entry is an aggregate of one column, made for that column's index in Cells.
type entry struct {
	reads cell.Type
	build func(index int) function
	// compares says that it tells which values are the same.
	compares bool
}

var catalogue = map[string]entry{
	"count":           overCells(aggregate.Map(aggregate.Count[cell.Cell](), intValue)),
	"sum":             ofTotal("sum", (*total).sum),
	"mean":            ofTotal("mean", (*total).mean),
	"min":             ofExtreme("min", -1),
	"max":             ofExtreme("max", 1),
	"range":           ofRange(),
	"variance":        ofSpread(1, false),
	"stddev":          ofSpread(1, true),
	"variance_pop":    ofSpread(0, false),
	"stddev_pop":      ofSpread(0, true),
	"first":           overCells(aggregate.Map(aggregate.First[cell.Cell](), cellValue)),
	"last":            overCells(aggregate.Map(aggregate.Last[cell.Cell](), cellValue)),
	"collect":         overCells(aggregate.Map(aggregate.Collect[cell.Cell](), listValue)),
	"distinct":        overSet(aggregate.Map(aggregate.Distinct[cell.Cell](), intValue)),
	"approx_distinct": overSet(aggregate.Map(sketch.Distinct[cell.Cell](sketch.HyperLogLog{}), intValue)),
	"union":           overSet(aggregate.Map(aggregate.UnionFunc(compareCells), listValue)),
	"bit_or":          overBits(aggregate.BitOr[int64]()),
	"bit_and":         overBits(aggregate.BitAnd[int64]()),

	"increase":           ofCounter("increase", increase),
	"rate":               ofCounter("rate", rate),
	"integral":           ofLevel("integral", column.Area.Integral),
	"time_weighted_mean": ofLevel("time_weighted_mean", column.Area.Mean),
}

type quantiles func(qs ...float64) aggregate.Function[float64, []float64]

// quantileMethods are found by what stands before the percentage in a name.
var quantileMethods = map[string]quantiles{
	"p":         aggregate.Quantiles[float64],
	"tdigest_p": sketched(sketch.TDigest{}),
	"gk_p":      sketched(sketch.GreenwaldKhanna{}),
}

func sketched(method sketch.Method) quantiles {
	return func(qs ...float64) aggregate.Function[float64, []float64] {
		return sketch.Quantiles[float64](method, qs...)
	}
}

// twoColumns is an aggregate of a column of numbers and a second one.
type twoColumns struct {
	second  cell.Type
	example string
	build   func(first, second int) function
}

var ofTwoColumns = map[string]twoColumns{
	"argmin":        {cell.Any, "fare,zone", func(score, label int) function { return pick(score, label, lower) }},
	"argmax":        {cell.Any, "fare,zone", func(score, label int) function { return pick(score, label, higher) }},
	"weighted_mean": {cell.Number, "price,volume", weightedMean},
}

// withSettings are the aggregates of a column and the constants that follow it.
var withSettings = map[string]func(settings []string) (entry, error){"ewma": ewma, "histogram": histogram}

const catalogueText = "count, sum, min, max, range, mean, variance, stddev, variance_pop, stddev_pop, first, last, collect, " +
	"argmin(x,label), argmax(x,label), median, pNN, tdigest_pNN, gk_pNN, distinct, approx_distinct, union, bit_or, bit_and, topK, " +
	"topK_counts, weighted_mean(x,w), increase, rate, integral, time_weighted_mean, ewma(x,30s), histogram(x,10,100)"

// over applies fn to one column, and skips its nulls.
func over[V, R any](index int, convert func(cell.Cell) V, fn aggregate.Function[V, R]) aggregate.Function[Cells, R] {
	get := func(cells Cells) (V, bool) { return convert(cells[index]), cells[index].Kind != cell.Null }
	return wrap(column.Over(get, column.Ref[V, R](fn).Recipe()))
}

func wrap[V, R any](r column.Recipe[V, R]) aggregate.Function[V, R] {
	return aggregate.Function[V, R](column.Wrap(r))
}

func entryOf[V any](reads cell.Type, convert func(cell.Cell) V, fn aggregate.Function[V, Value]) entry {
	return entry{reads: reads, build: func(index int) function { return over(index, convert, fn) }}
}

func overCells(fn aggregate.Function[cell.Cell, Value]) entry {
	return entryOf(cell.Any, func(c cell.Cell) cell.Cell { return c }, fn)
}

func overSet(fn aggregate.Function[cell.Cell, Value]) entry {
	e := entryOf(cell.Any, canonical, fn)
	e.compares = true
	return e
}

func overFloats(least int64, fn aggregate.Function[float64, float64]) entry {
	return entryOf(cell.Number, cell.Cell.Float, zeroBelow(least, aggregate.Map(fn, floatValue)))
}

// zeroBelow gives the zero R, in place of fn's result, for fewer values than least.
func zeroBelow[V, R any](least int64, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	type counted struct {
		count  int64
		result R
	}
	both := aggregate.All(
		aggregate.Into(aggregate.Count[V](), func(c *counted, count int64) { c.count = count }),
		aggregate.Into(fn, func(c *counted, result R) { c.result = result }),
	)
	return aggregate.Map(both, func(c counted) (zero R) {
		if c.count < least {
			return zero
		}
		return c.result
	})
}

func top(k int) entry {
	return overSet(aggregate.Map(aggregate.TopKFunc(k, compareCells), listValue))
}

func topCounts(k int) entry {
	return overSet(aggregate.Map(aggregate.TopKCountsFunc(k, compareCells), func(top []aggregate.Counted[cell.Cell]) (v Value) {
		for _, c := range top {
			v = Value{List: append(v.List, c.Value, cell.OfInt(c.Count)), Paired: true}
		}
		return v
	}))
}

func ewma(settings []string) (entry, error) {
	if len(settings) != 1 {
		return entry{}, errors.New("it takes a column and a half-life, as in ewma(load,30s)")
	}
	halfLife, err := eventtime.ParseDuration(settings[0])
	return overFloats(1, aggregate.EWMA[float64](halfLife)), err
}

func histogram(settings []string) (entry, error) {
	bounds := make([]cell.Cell, len(settings))
	for i, text := range settings {
		var ok bool
		if bounds[i], ok = parseNumber(text); !ok {
			return entry{}, fmt.Errorf("%q is not a number; want rising bounds, as in histogram(ms,10,100)", text)
		}
	}
	fn := aggregate.Map(aggregate.HistogramFunc(higher, bounds...), func(counts []int64) (v Value) {
		v.List = make([]cell.Cell, len(counts))
		for i, n := range counts {
			v.List[i] = cell.OfInt(n)
		}
		return v
	})
	return entryOf(cell.Number, canonical, zeroBelow(1, fn)), nil
}

// parseNumber reads a finite constant.
func parseNumber(text string) (cell.Cell, bool) {
	n, ok := number.Parse([]byte(text), number.Point)
	return cell.OfNumber(n), ok && !math.IsNaN(n.Float) && !math.IsInf(n.Float, 0)
}

// weightedMean skips a row that lacks either number. It is null if the weights come to 0.
func weightedMean(value, weight int) function {
	sums := column.WideCodec((*column.Weighted).Fields)
	sums.Layout = "float64,float64" // as stored checkpoints name it
	return inPlaceEntry("weighted_mean", numeric[column.Weighted]{
		addEach: func(at []column.Weighted, slots []column.Slot, events []Cells, value int) {
			for i, slot := range slots {
				if v, w := events[i][value], events[i][weight]; v.Kind != cell.Null && w.Kind != cell.Null {
					at[slot].Add(v.Float(), w.Float())
				}
			}
		},
		merge: (*column.Weighted).Merge, codec: sums,
		result: func(a *column.Weighted) Value {
			if a.Weight.IsZero() {
				return Value{}
			}
			return floatValue(a.Mean())
		},
	}).build(value)
}

// pick returns the label of the row whose score is best. It skips a row that lacks either.
func pick(score, label int, better func(a, b cell.Cell) int) function {
	type scored struct {
		score cell.Cell `tidemark:"1"`
		label cell.Cell `tidemark:"2"`
	}
	best := aggregate.MaxFunc(func(a, b scored) int { return better(a.score, b.score) })
	complete := aggregate.Where(func(s scored) bool { return s.score.Kind != cell.Null && s.label.Kind != cell.Null }, best)
	return aggregate.Over(
		func(cells Cells) scored { return scored{cells[score], cells[label]} },
		aggregate.Map(complete, func(s scored) Value { return cellValue(s.label) }),
	)
}
