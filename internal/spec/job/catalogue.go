package job

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/aggstore/sketch"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

type function = aggregate.Function[Cells, Value]

// entry is an aggregate of one column, made for that column's index in Cells.
type entry struct {
	reads cell.Type
	build func(index int) function
}

var catalogue = map[string]entry{
	"count":           overCells(aggregate.Map(aggregate.Count[cell.Cell](), intValue)),
	"sum":             ofTotal("sum", (*total).sum),
	"mean":            ofTotal("mean", (*total).mean),
	"min":             ofExtreme("min", -1),
	"max":             ofExtreme("max", 1),
	"range":           ofRange(),
	"variance":        overFloats(2, aggregate.Variance[float64]()),
	"stddev":          overFloats(2, aggregate.StdDev[float64]()),
	"variance_pop":    overFloats(1, aggregate.VariancePop[float64]()),
	"stddev_pop":      overFloats(1, aggregate.StdDevPop[float64]()),
	"first":           overCells(aggregate.Map(aggregate.First[cell.Cell](), cellValue)),
	"last":            overCells(aggregate.Map(aggregate.Last[cell.Cell](), cellValue)),
	"collect":         overCells(aggregate.Map(aggregate.Collect[cell.Cell](), listValue)),
	"distinct":        overSet(aggregate.Map(aggregate.Distinct[cell.Cell](), intValue)),
	"approx_distinct": overSet(aggregate.Map(sketch.Distinct[cell.Cell](sketch.HyperLogLog{}), intValue)),
	"union":           overSet(aggregate.Map(aggregate.UnionFunc(compareCells), listValue)),
	"bit_or":          overInts(aggregate.BitOr[int64]()),
	"bit_and":         overInts(aggregate.BitAnd[int64]()),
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

// pickers are the aggregates of two columns, by the order in which they rank the first.
var pickers = map[string]func(a, b cell.Cell) int{"argmin": lower, "argmax": higher}

const catalogueText = "count, sum, min, max, range, mean, variance, stddev, variance_pop, stddev_pop, first, last, collect, " +
	"argmin(x,label), argmax(x,label), median, pNN, tdigest_pNN, gk_pNN, distinct, approx_distinct, union, bit_or, bit_and, topK"

// over applies fn to one column, and skips its nulls.
func over[V, R any](index int, convert func(cell.Cell) V, fn aggregate.Function[V, R]) aggregate.Function[Cells, R] {
	get := func(cells Cells) (V, bool) { return convert(cells[index]), cells[index].Kind != cell.Null }
	return aggregate.Function[Cells, R](column.Wrap(column.Over(get, column.Ref[V, R](fn).Recipe())))
}

func entryOf[V any](reads cell.Type, convert func(cell.Cell) V, fn aggregate.Function[V, Value]) entry {
	return entry{reads, func(index int) function { return over(index, convert, fn) }}
}

func overCells(fn aggregate.Function[cell.Cell, Value]) entry {
	return entryOf(cell.Any, func(c cell.Cell) cell.Cell { return c }, fn)
}

func overSet(fn aggregate.Function[cell.Cell, Value]) entry {
	return entryOf(cell.Any, canonical, fn)
}

func overFloats(least int64, fn aggregate.Function[float64, float64]) entry {
	return entryOf(cell.Number, cell.Cell.Float, zeroBelow(least, aggregate.Map(fn, floatValue)))
}

func overInts(fn aggregate.Function[int64, int64]) entry {
	return entryOf(cell.Integer, cell.Cell.Int, zeroBelow(1, aggregate.Map(fn, intValue)))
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
