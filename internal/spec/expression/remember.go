package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// untested marks an entry of a dictionary that no row has had yet.
const untested truth = 4

// onlyColumn returns the name of the column that decides a node, if there is just one.
// A column of times does not count, since the reading of a time may depend on the rows before it.
func (c *compiler) onlyColumn(node ast.Node) (name string, ok bool) {
	other := ast.Find(node, func(inner ast.Node) bool {
		u := c.uses[inner]
		if u != nil && !ok {
			name, ok = u.name, true
		}
		return u != nil && (u.name != name || c.typeOf(inner) == Time)
	})
	return name, ok && other == nil
}

// remembered runs a test of one column once for each entry of that column's dictionary, and not for each row.
func (c *compiler) remembered(test test, entries func() cell.Entries) test {
	var dictionary *cell.Dictionary
	var known []truth // of null, and then of each entry
	out, room := new(truths), new([MostRows]Row)
	return func(rows []Row) *truths {
		block := entries()
		if block.Dictionary == nil {
			return test(rows)
		}
		if block.Dictionary != dictionary {
			dictionary, known = block.Dictionary, slices.Repeat([]truth{untested}, 1+block.Dictionary.Len)
		}
		if lookUp(out, rows, block.OfRow, known) {
			return out
		}
		fresh := pick(room, rows, out, untested, true)
		found := test(fresh)
		// A cell that cannot be read has to be reported for each of its rows.
		learns := !c.Troubled()
		for _, row := range fresh {
			if out[row] = found[row]; learns {
				known[1+block.OfRow[row]] = found[row]
			}
		}
		return out
	}
}

// lookUp reports whether all the rows' entries have been tested.
func lookUp(out *truths, rows []Row, entries *[MostRows]int32, known []truth) bool {
	var all truth
	for _, row := range rows {
		t := known[1+entries[row]]
		out[row], all = t, all|t
	}
	return all&untested == 0
}
