package expression

import (
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// untested marks a dictionary entry that no row has used yet.
const untested truth = 4

// onlyColumn returns the name of the column that a node reads, if it reads exactly one. A column of
// times does not qualify, because how a time is parsed can depend on earlier rows.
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

// remembered caches a test of one column, so that it runs once for each entry of the column's
// dictionary instead of once for each row.
func (c *compiler) remembered(test test, entries func() cell.Entries) test {
	var dictionary *cell.Dictionary
	var known []truth // indexed by 1 + the entry; index 0 is for null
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
		// Cache nothing from a block with a bad cell, whose error must be reported for every row
		// that has it.
		learns := !c.Troubled()
		for _, row := range fresh {
			if out[row] = found[row]; learns {
				known[1+block.OfRow[row]] = found[row]
			}
		}
		return out
	}
}

// lookUp fills out from the cache, and reports whether every row was found there.
func lookUp(out *truths, rows []Row, entries *[MostRows]int32, known []truth) bool {
	var all truth
	for _, row := range rows {
		t := known[1+entries[row]]
		out[row], all = t, all|t
	}
	return all&untested == 0
}
