package expression

import (
	"errors"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// values compiles a node.
func (c *compiler) values(node ast.Node) Values {
	if u := c.uses[node]; u != nil {
		return u.values
	}
	if value, ok := c.constant(node); ok {
		return repeat(value)
	}
	if c.isCondition(node) {
		return c.test(node).values()
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		sign := map[string]int{"-": -1, "+": 1}[n.Operator]
		return c.arithmetic(&ast.BinaryNode{Operator: "*", Left: n.Node, Right: &ast.IntegerNode{Value: sign}}, n)
	case *ast.ConditionalNode:
		return choice(c.test(n.Cond), c.values(n.Exp1), c.values(n.Exp2))
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return fallback(c.values(n.Left), c.values(n.Right))
		} else if slices.Contains(arithmetics, n.Operator) {
			return c.arithmetic(n, n)
		}
	}
	return c.onMachine(node)
}

func repeat(value cell.Cell) Values {
	all := new(Vector)
	for i := range all {
		all[i] = value
	}
	return func([]Row) *Vector { return all }
}

// rowMask returns a mask for row numbers, which is 0 for a constant. A loop then reads only the
// constant's first cell, which leaves more of the cache for the columns.
func (c *compiler) rowMask(node ast.Node) Row {
	if c.isConstant(node) {
		return 0
	}
	return MostRows - 1
}

func copyRows(to, from *Vector, rows []Row) {
	for _, row := range rows {
		to[row] = from[row]
	}
}

func choice(test test, then, otherwise Values) Values {
	out, room := new(Vector), new([2][MostRows]Row)
	return func(rows []Row) *Vector {
		in := test(rows)
		holding, others := pick(&room[0], rows, in, yes, true), pick(&room[1], rows, in, yes, false)
		copyRows(out, then(holding), holding)
		copyRows(out, otherwise(others), others)
		return out
	}
}

func fallback(first, second Values) Values {
	out, room := new(Vector), make([]Row, 0, MostRows)
	return func(rows []Row) *Vector {
		in, lacking := first(rows), room
		for _, row := range rows {
			if out[row] = in[row]; in[row].Kind == cell.Null {
				lacking = append(lacking, row)
			}
		}
		copyRows(out, second(lacking), lacking)
		return out
	}
}

// arithmetic compiles n. Errors are reported at the position of at.
func (c *compiler) arithmetic(n *ast.BinaryNode, at ast.Node) Values {
	left, right, out, rightMask := c.values(n.Left), c.values(n.Right), new(Vector), c.rowMask(n.Right)
	operator, doubled, exact := n.Operator[0], len(n.Operator) > 1, exactKind(n.Operator, cell.Int, cell.Int) == cell.Int
	return func(rows []Row) *Vector {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			x, y := &a[row], &b[row&rightMask]
			if x.Kind == cell.Int && y.Kind == cell.Int && exact {
				if whole, fits := wrapping(operator, x.Int(), y.Int()); fits {
					out[row] = cell.OfInt(whole)
					continue
				}
			} else if x.Kind-cell.Int <= 1 && y.Kind-cell.Int <= 1 { // each is an Int or a Float
				out[row] = cell.OfFloat(roughly(operator, doubled, x.Float(), y.Float()))
				continue
			}
			var err error
			if out[row], err = operate(n.Operator, *x, *y); err != nil {
				c.failAt(n, at, row, *x, *y, err)
			}
		}
		return out
	}
}

func (c *compiler) failAt(n *ast.BinaryNode, at ast.Node, row Row, a, b cell.Cell, err error) {
	message := err.Error()
	if errors.Is(err, errMismatch) {
		message = mismatch(n.Left, describe(a), n.Right, describe(b))
	}
	c.Fail(row, c.errorAt(at, message))
}
