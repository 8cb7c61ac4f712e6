package job

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

var (
	quantileName = regexp.MustCompile(`^(\w*p)(\d+(?:\.\d+)?)$`)
	topName      = regexp.MustCompile(`^top(\d+)(_counts)?$`)
)

type recipe = column.Recipe[Cells, Values]

// builder gathers aggregates into one function, and the columns that they read.
type builder struct {
	defaultColumn string
	size          int // of Values

	names     []string // of the aggregates so far
	columns   []cell.Column
	fields    []aggregate.Field[Cells, Values]
	quantiles []quantileGroup
}

// quantileGroup lets the quantiles of one column share one copy of its values.
type quantileGroup struct {
	method string
	column int
	qs     []float64
	places []int // in Values
}

func (b *builder) add(c call) error {
	if err := b.addNamed(c); err != nil {
		return fmt.Errorf("aggregate %q: %w", c.text, err)
	}
	b.names = append(b.names, c.text)
	return nil
}

func (b *builder) addNamed(c call) error {
	if c.name == "count" && (c.arguments == "" || c.arguments == "*") {
		place, size := len(b.names), b.size
		b.fields = append(b.fields, aggregate.Into(aggregate.Count[Cells](), func(values *Values, n int64) {
			set(values, size, place, intValue(n))
		}))
		return nil
	}
	if e, found := catalogue[c.name]; found {
		return b.addEntry(c, e)
	}
	if e, found := ofTwoColumns[c.name]; found {
		return b.addOfTwo(c, e)
	}
	if build, found := withSettings[c.name]; found {
		return b.addWithSettings(c, build)
	}
	if c.name == "median" {
		return b.addQuantile(c, "p", "50")
	}
	if match := quantileName.FindStringSubmatch(c.name); match != nil && quantileMethods[match[1]] != nil {
		return b.addQuantile(c, match[1], match[2])
	}
	if match := topName.FindStringSubmatch(c.name); match != nil {
		k, err := strconv.ParseInt(match[1], 10, 32)
		if err != nil || k == 0 {
			return errors.New("the K of topK must be from 1 to 2147483647")
		}
		if match[2] != "" {
			return b.addEntry(c, topCounts(int(k)))
		}
		return b.addEntry(c, top(int(k)))
	}
	return errors.New("there is none of that name; there are " + catalogueText)
}

func (b *builder) addEntry(c call, e entry) error {
	index, err := b.onlyColumn(c, e.reads)
	if err != nil {
		return err
	}
	b.columns[index].Compared = b.columns[index].Compared || e.compares
	fn := e.build(index)
	b.addField(fn)
	return column.Ref[Cells, Value](fn).Recipe().Err
}

func (b *builder) addOfTwo(c call, e twoColumns) error {
	names, err := split(c.arguments)
	if err != nil || len(names) != 2 || slices.Contains(names, "") {
		return fmt.Errorf("it takes two columns, as in %s(%s)", c.name, e.example)
	}
	b.addField(e.build(b.column(unquote(names[0]), cell.Number), b.column(unquote(names[1]), e.second)))
	return nil
}

func (b *builder) addWithSettings(c call, build func(settings []string) (entry, error)) error {
	arguments, err := split(c.arguments)
	if err != nil {
		return err
	}
	e, err := build(arguments[1:])
	if err != nil {
		return err
	}
	c.arguments = arguments[0]
	return b.addEntry(c, e)
}

func (b *builder) addQuantile(c call, method, percent string) error {
	q, err := strconv.ParseFloat(percent+"e-2", 64) // one rounding, where dividing makes two
	if err != nil || q > 1 {
		return errors.New("a percentile is from 0 to 100, as in p99 or p99.9")
	}
	index, err := b.onlyColumn(c, cell.Number)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(b.quantiles, func(g quantileGroup) bool { return g.method == method && g.column == index })
	if i < 0 {
		i, b.quantiles = len(b.quantiles), append(b.quantiles, quantileGroup{method: method, column: index})
	}
	g := &b.quantiles[i]
	g.qs, g.places = append(g.qs, q), append(g.places, len(b.names))
	return nil
}

func (b *builder) addField(fn function) {
	place, size := len(b.names), b.size
	b.fields = append(b.fields, aggregate.Into(fn, func(values *Values, v Value) { set(values, size, place, v) }))
}

func set(values *Values, size, place int, v Value) {
	if *values == nil {
		*values = make(Values, size)
	}
	(*values)[place] = v
}

func (b *builder) onlyColumn(c call, reads cell.Type) (int, error) {
	name := cmp.Or(unquote(c.arguments), b.defaultColumn)
	if name == "" {
		return 0, fmt.Errorf("it needs a column: write %s(COL), or give --value COL", c.name)
	}
	return b.column(name, reads), nil
}

func (b *builder) column(name string, reads cell.Type) int {
	return b.place(cell.Column{Name: name, Type: reads})
}

func (b *builder) place(wanted cell.Column) int {
	i := slices.IndexFunc(b.columns, func(c cell.Column) bool { return c.Name == wanted.Name && c.Type == wanted.Type })
	if i < 0 {
		i, b.columns = len(b.columns), append(b.columns, wanted)
	}
	b.columns[i].Computed = b.columns[i].Computed || wanted.Computed
	return i
}

func (b *builder) recipe() recipe {
	fields, size := b.fields, b.size
	for _, g := range b.quantiles {
		fn := over(g.column, cell.Cell.Float, zeroBelow(1, quantileMethods[g.method](g.qs...)))
		fields = append(fields, aggregate.Into(fn, func(values *Values, results []float64) {
			for i, place := range g.places {
				var v Value
				if results != nil {
					v = floatValue(results[i])
				}
				set(values, size, place, v)
			}
		}))
	}
	// A snapshot tells jobs apart by this name.
	r := column.Ref[Cells, Values](aggregate.All(fields...)).Recipe()
	r.Name = strings.Join(b.names, ",") + " of"
	for _, c := range b.columns {
		r.Name += " " + strconv.Quote(c.Name)
	}
	return r
}
