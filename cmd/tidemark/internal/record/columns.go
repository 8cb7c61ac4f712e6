package record

import (
	"cmp"
	"slices"

	"github.com/tidemark/tidemark/cmd/tidemark/internal/record/scan"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

func (c *converter) addColumns(o *Options) error {
	mark, err := choose("--decimal", o.Decimal, marks, "point or comma")
	newColumn := func(column cell.Column, field int) *valueColumn {
		return newValueColumn(column, field, mark, o.Null, c.fieldWarner(field))
	}
	for i, column := range o.Columns {
		c.values = append(c.values, newColumn(column, len(c.times)+c.keys+i))
	}
	err = cmp.Or(err, c.compile(o, func(column cell.Column) *valueColumn { return newColumn(column, len(c.names)-1) }))
	all := c.columns()
	numeric := slices.DeleteFunc(slices.Clone(all), func(v *valueColumn) bool { return !v.typ.IsNumeric() })
	for _, v := range all {
		v.numeric = numeric
		v.alsoNumeric = slices.ContainsFunc(all, func(n *valueColumn) bool {
			return (n.typ.IsNumeric() || n.computed) && c.names[n.field] == c.names[v.field]
		})
		if !v.typ.IsNumeric() && c.cellTexts == nil {
			c.cellTexts = new(interner)
		}
	}
	return err
}

// columns returns those that the job and the formulas read.
func (c *converter) columns() []*valueColumn { return slices.Concat(c.values, c.inputs) }

// wants says which fields need no text.
func (c *converter) wants() []scan.Want {
	wants := make([]scan.Want, len(c.names))
	for field := range c.times {
		wants[field] = scan.WantTime
	}
	for _, v := range c.columns() {
		if v.plainIsNumber && v.typ != cell.Integer {
			wants[v.field] = scan.WantNumber
		}
	}
	return wants
}

// setSeparator tells the columns of values how the input is written. One that goes on keeps its decimal marks.
func (c *converter) setSeparator(separator byte, goesOn bool) {
	for _, v := range c.columns() {
		if !goesOn && !v.markGiven && separator != v.separator {
			v.mark = 0
		}
		v.setSeparator(separator)
	}
}

// forgetFormats precedes another input, which may have another kind of times. The order of dates and the year carry on.
func (c *converter) forgetFormats() {
	for _, p := range c.times {
		p.ForgetUnit()
	}
}
