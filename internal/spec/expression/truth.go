package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// truth is a value of SQL's three-valued logic. It takes one byte where a cell takes 32, which
// keeps a block in the processor's cache.
type truth uint8

const (
	no truth = iota
	yes
	unknown
)

type truths [MostRows]truth

// test is Values for a condition.
type test func(rows []Row) *truths

func truthIf(is bool) (t truth) {
	if is {
		t = yes
	}
	return t
}

// truthIn converts a cell that is 1, 0 or null.
func truthIn(c cell.Cell) truth {
	if c.Kind == cell.Null {
		return unknown
	}
	return truth(c.Int())
}

func (t test) values() Values {
	out, cells := new(Vector), [...]cell.Cell{no: cell.OfInt(0), yes: cell.OfInt(1), unknown: {}}
	return func(rows []Row) *Vector {
		in := t(rows)
		for _, row := range rows {
			out[row] = cells[in[row]]
		}
		return out
	}
}

// pick returns the rows whose truth is t if has is true, and the other rows otherwise. It does not
// branch on the data.
func pick(into *[MostRows]Row, rows []Row, in *truths, t truth, has bool) []Row {
	n := 0
	for _, row := range rows {
		into[Row(n)] = row
		n += int(truthIf(in[row] == t == has))
	}
	return into[:n]
}

// test compiles a node as a condition.
func (c *compiler) test(node ast.Node) test {
	name, ok := c.onlyColumn(node)
	if !ok || c.Entries == nil || c.remembering {
		return c.testOfRows(node)
	}
	c.remembering = true
	defer func() { c.remembering = false }()
	return c.remembered(c.testOfRows(node), c.Entries(name))
}

func (c *compiler) testOfRows(node ast.Node) test {
	if !c.isCondition(node) {
		return c.truthsOf(node, c.values(node))
	}
	if n, ok := node.(*ast.UnaryNode); ok {
		return not(c.test(n.Node))
	}
	n, _ := node.(*ast.BinaryNode)
	switch op := n.Operator; {
	case slices.Contains(connectives, op):
		return logic(c.test(n.Left), c.test(n.Right), truthIf(op == "or" || op == "||"))
	case testsNil(n) && isNil(n.Left):
		return missing(c.values(n.Right), op == "==")
	case testsNil(n):
		return missing(c.values(n.Left), op == "==")
	case relations[op] != 0:
		return c.comparison(n)
	case textTests[op] != nil:
		return c.textTest(n)
	case op == "in":
		if has := c.constantSet(n.Right); has != nil {
			return membership(c.values(n.Left), has)
		}
	}
	return c.truthsOf(node, c.onMachine(node))
}

// isCondition reports whether a node is a boolean operator that reads at least one column.
func (c *compiler) isCondition(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.BinaryNode:
		return n.Operator != "??" && n.Operator != ".." && !slices.Contains(arithmetics, n.Operator) && !c.isConstant(n)
	case *ast.UnaryNode:
		return n.Operator != "-" && n.Operator != "+" && !c.isConstant(n)
	}
	return false
}

func (c *compiler) truthsOf(node ast.Node, values Values) test {
	out := new(truths)
	return func(rows []Row) *truths {
		in := values(rows)
		for _, row := range rows {
			value, err := truthOf(in[row])
			if out[row] = truthIn(value); err != nil {
				c.Fail(row, c.errorAt(node, node.String()+": "+err.Error()))
			}
		}
		return out
	}
}

// testsNil reports whether a node is SQL's IS NULL or IS NOT NULL.
func testsNil(n *ast.BinaryNode) bool {
	return (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right))
}

func not(test test) test {
	out, opposites := new(truths), [...]truth{no: yes, yes: no, unknown: unknown}
	return func(rows []Row) *truths {
		in := test(rows)
		for _, row := range rows {
			out[row] = opposites[in[row]]
		}
		return out
	}
}

func missing(values Values, wanted bool) test {
	out := new(truths)
	return func(rows []Row) *truths {
		in := values(rows)
		for _, row := range rows {
			out[row] = truthIf(in[row].Kind == cell.Null == wanted)
		}
		return out
	}
}

// logic is "or" if yes is deciding, and otherwise "and". It tests the right side only for the rows
// that the left does not decide.
func logic(left, right test, deciding truth) test {
	out, room := new(truths), new([MostRows]Row)
	return func(rows []Row) *truths {
		*out = *left(rows)
		undecided := pick(room, rows, out, deciding, false)
		second := right(undecided)
		for _, row := range undecided {
			if b := second[row]; out[row] != unknown || b == deciding {
				out[row] = b
			}
		}
		return out
	}
}

func (c *compiler) comparison(n *ast.BinaryNode) test {
	left, right, out, wanted := c.values(n.Left), c.values(n.Right), new(truths), relations[n.Operator]
	equates, rightMask := n.Operator == "==" || n.Operator == "!=", c.rowMask(n.Right)
	return func(rows []Row) *truths {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			switch x, y := &a[row], &b[row&rightMask]; {
			case x.Kind == y.Kind && (x.Kind == cell.Int || x.Kind == cell.Instant):
				place := 1 + truthIf(x.Int() > y.Int()) - truthIf(x.Int() < y.Int())
				out[row] = truth(wanted >> (place & 3) & 1)
			case x.Kind == cell.Text && y.Kind == cell.Text && equates:
				out[row] = truthIf(x.Text() == y.Text() == (wanted == equal))
			case x.Kind == cell.Null || y.Kind == cell.Null:
				out[row] = unknown
			default:
				holds, err := compare(wanted, *x, *y)
				if out[row] = truthIn(holds); err != nil {
					c.failAt(n, n, row, *x, *y, err)
				}
			}
		}
		return out
	}
}

var textTests = map[string]func(text, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}

func (c *compiler) textTest(n *ast.BinaryNode) test {
	left, right, out, holds := c.values(n.Left), c.values(n.Right), new(truths), textTests[n.Operator]
	return func(rows []Row) *truths {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			x, y := &a[row], &b[row]
			if out[row] = unknown; x.Kind == cell.Text && y.Kind == cell.Text {
				out[row] = truthIf(holds(x.Text(), y.Text()))
			} else if x.Kind != cell.Null && y.Kind != cell.Null {
				c.failAt(n, n, row, *x, *y, errMismatch)
			}
		}
		return out
	}
}

func membership(values Values, has func(cell.Cell) bool) test {
	out := new(truths)
	return func(rows []Row) *truths {
		in := values(rows)
		for _, row := range rows {
			if out[row] = unknown; in[row].Kind != cell.Null {
				out[row] = truthIf(has(canonical(in[row])))
			}
		}
		return out
	}
}

// constantSet returns nil unless a list or a range is made of constants.
func (c *compiler) constantSet(node ast.Node) func(cell.Cell) bool {
	if span, ok := node.(*ast.BinaryNode); ok && isRange(node) {
		first, _ := c.constant(span.Left)
		last, _ := c.constant(span.Right)
		if first.Kind != cell.Int || last.Kind != cell.Int {
			return nil
		}
		return func(x cell.Cell) bool {
			f, isNumber := floatOf(x)
			return isNumber && first.Float() <= f && f <= last.Float()
		}
	}
	list, ok := node.(*ast.ArrayNode)
	if !ok {
		return nil
	}
	set := map[cell.Cell]bool{}
	for _, item := range list.Nodes {
		value, ok := c.constant(item)
		if !ok {
			return nil
		}
		set[canonical(value)] = true
	}
	return func(x cell.Cell) bool { return set[x] }
}
