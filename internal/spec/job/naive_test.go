package job

import (
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// The naive aggregates work on a column's cells in event-time order, without
// its nulls, and in rational numbers. They share no code with the real ones.
var naive = map[string]func([]cell.Cell) Value{
	"count":    func(c []cell.Cell) Value { return intValue(int64(len(c))) },
	"distinct": func(c []cell.Cell) Value { return intValue(int64(len(naiveSet(c)))) },
	"sum":      from(1, func(c []cell.Cell) Value { return ratValue(naiveSum(c)) }),
	"mean":     from(1, func(c []cell.Cell) Value { return ratValue(naiveMean(c)) }),
	"min":      from(1, func(c []cell.Cell) Value { return cellValue(slices.MinFunc(c, naiveCompare)) }),
	"max":      from(1, func(c []cell.Cell) Value { return cellValue(slices.MaxFunc(c, naiveCompare)) }),
	"range": from(1, func(c []cell.Cell) Value {
		return ratValue(new(big.Rat).Sub(rat(slices.MaxFunc(c, naiveCompare)), rat(slices.MinFunc(c, naiveCompare))))
	}),
	"variance":     from(2, func(c []cell.Cell) Value { return floatValue(naiveVariance(c, 1)) }),
	"stddev":       from(2, func(c []cell.Cell) Value { return floatValue(math.Sqrt(naiveVariance(c, 1))) }),
	"variance_pop": from(1, func(c []cell.Cell) Value { return floatValue(naiveVariance(c, 0)) }),
	"stddev_pop":   from(1, func(c []cell.Cell) Value { return floatValue(math.Sqrt(naiveVariance(c, 0))) }),
	"first":        from(1, func(c []cell.Cell) Value { return cellValue(c[0]) }),
	"last":         from(1, func(c []cell.Cell) Value { return cellValue(c[len(c)-1]) }),
	"collect":      from(1, listValue),
	"union":        from(1, func(c []cell.Cell) Value { return listValue(naiveSet(c)) }),
	"median":       naiveQuantile(0.5),
	"p99.9":        naiveQuantile(0.999),
	"p0":           naiveQuantile(0),
	"bit_or":       naiveBits(func(a, b int64) int64 { return a | b }),
	"bit_and":      naiveBits(func(a, b int64) int64 { return a & b }),
	"top2":         from(1, func(c []cell.Cell) Value { return listValue(naiveTop(c)) }),
	"top2_counts": from(1, func(c []cell.Cell) (v Value) {
		for _, top := range naiveTop(c) {
			v.List = append(v.List, top, countOf(c, func(w cell.Cell) bool { return naiveCompare(top, w) == 0 }))
		}
		return v
	}),
	"histogram": from(1, func(c []cell.Cell) Value {
		within := func(above, upTo float64) cell.Cell {
			return countOf(c, func(w cell.Cell) bool { return w.Float() > above && w.Float() <= upTo })
		}
		return listValue(Cells{within(-9, -1), within(-1, 0.5), within(0.5, 9)})
	}),
}

func countOf(cells []cell.Cell, counts func(cell.Cell) bool) cell.Cell {
	return cell.OfInt(int64(len(cells) - len(slices.DeleteFunc(slices.Clone(cells), counts))))
}

func naiveTop(c []cell.Cell) []cell.Cell {
	times := func(v cell.Cell) int {
		return int(countOf(c, func(w cell.Cell) bool { return naiveCompare(v, w) == 0 }).Int())
	}
	set := naiveSet(c)
	slices.SortStableFunc(set, func(a, b cell.Cell) int { return times(b) - times(a) })
	return set[:min(2, len(set))]
}

func naiveWeightedMean(rows []row, value, weight string) Value {
	var products, weights float64
	for _, r := range rows {
		products, weights = products+r[value].Float()*r[weight].Float(), weights+r[weight].Float()
	}
	if weights == 0 {
		return Value{}
	}
	return floatValue(products / weights)
}

func from(least int, reduce func([]cell.Cell) Value) func([]cell.Cell) Value {
	return func(cells []cell.Cell) Value {
		if len(cells) < least {
			return Value{}
		}
		return reduce(cells)
	}
}

func rat(c cell.Cell) *big.Rat {
	if c.Kind == cell.Int {
		return new(big.Rat).SetInt64(c.Int())
	}
	return new(big.Rat).SetFloat64(c.Float())
}

func ratValue(r *big.Rat) Value {
	switch f, _ := r.Float64(); {
	case !r.IsInt():
		return floatValue(f)
	case r.Num().IsInt64():
		return intValue(r.Num().Int64())
	}
	return Value{Cell: cell.OfText(r.Num().String()), Wide: true}
}

func naiveCompare(a, b cell.Cell) int {
	switch aText, bText := a.Kind == cell.Text, b.Kind == cell.Text; {
	case aText && bText:
		return strings.Compare(a.Text(), b.Text())
	case aText:
		return 1
	case bText:
		return -1
	}
	return rat(a).Cmp(rat(b))
}

func naiveSet(cells []cell.Cell) []cell.Cell {
	sorted := slices.SortedFunc(slices.Values(cells), naiveCompare)
	return slices.CompactFunc(sorted, func(a, b cell.Cell) bool { return naiveCompare(a, b) == 0 })
}

func naiveSum(cells []cell.Cell) *big.Rat {
	sum := new(big.Rat)
	for _, c := range cells {
		sum.Add(sum, rat(c))
	}
	return sum
}

func naiveMean(cells []cell.Cell) *big.Rat {
	return new(big.Rat).Quo(naiveSum(cells), big.NewRat(int64(len(cells)), 1))
}

func naiveVariance(cells []cell.Cell, correction int) float64 {
	mean, squares := naiveMean(cells), new(big.Rat)
	for _, c := range cells {
		deviation := new(big.Rat).Sub(rat(c), mean)
		squares.Add(squares, deviation.Mul(deviation, deviation))
	}
	f, _ := squares.Float64()
	return f / float64(len(cells)-correction)
}

func naiveQuantile(q float64) func([]cell.Cell) Value {
	return from(1, func(cells []cell.Cell) Value {
		sorted := slices.SortedFunc(slices.Values(cells), naiveCompare)
		rank, share := math.Modf(q * float64(len(cells)-1))
		low, high := sorted[int(rank)].Float(), sorted[min(int(rank)+1, len(cells)-1)].Float()
		return floatValue(low + (high-low)*share)
	})
}

func naiveBits(combine func(a, b int64) int64) func([]cell.Cell) Value {
	return from(1, func(cells []cell.Cell) Value {
		bits := cells[0].Int()
		for _, c := range cells {
			bits = combine(bits, c.Int())
		}
		return intValue(bits)
	})
}
