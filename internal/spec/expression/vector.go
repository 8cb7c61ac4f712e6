package expression

import (
	"errors"
	"slices"
	"strings"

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
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			sign := map[string]int{"-": -1, "+": 1}[n.Operator]
			return c.arithmetic(&ast.BinaryNode{Operator: "*", Left: n.Node, Right: &ast.IntegerNode{Value: sign}}, n)
		}
		return not(c.truth(n.Node))
	case *ast.ConditionalNode:
		return choice(c.truth(n.Cond), c.values(n.Exp1), c.values(n.Exp2))
	case *ast.BinaryNode:
		if values := c.binary(n); values != nil {
			return values
		}
	}
	return c.onMachine(node)
}

// binary returns nil for what only the machine can do.
func (c *compiler) binary(n *ast.BinaryNode) Values {
	switch op := n.Operator; {
	case op == "??":
		return fallback(c.values(n.Left), c.values(n.Right))
	case slices.Contains(connectives, op):
		return logic(c.truth(n.Left), c.truth(n.Right), op == "or" || op == "||")
	case testsNil(n) && isNil(n.Left):
		return missing(c.values(n.Right), op == "==")
	case testsNil(n):
		return missing(c.values(n.Left), op == "==")
	case relations[op] != 0:
		return c.comparison(n)
	case slices.Contains(arithmetics, op):
		return c.arithmetic(n, n)
	case op == "in":
		return c.membership(n)
	case textTests[op] != nil:
		return c.textTest(n)
	}
	return nil
}

// testsNil reports whether a node is SQL's IS NULL or IS NOT NULL.
func testsNil(n *ast.BinaryNode) bool {
	return (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right))
}

func repeat(value cell.Cell) Values {
	all := new(Vector)
	for i := range all {
		all[i] = value
	}
	return func([]Row) *Vector { return all }
}

// pick selects the rows whose truth is a number, 1 or 0, or else all the others. It has no branch that depends on them.
func pick(into *[MostRows]Row, rows []Row, truths *Vector, number int64, has bool) []Row {
	n := 0
	for _, row := range rows {
		t := &truths[row]
		differences, step := uint64(t.Kind^cell.Int)|uint64(t.Int()^number), 0
		if differences == 0 == has {
			step = 1
		}
		into[Row(n)] = row
		n += step
	}
	return into[:n]
}

// truth compiles a node into 1, 0 or null.
func (c *compiler) truth(node ast.Node) Values {
	values := c.values(node)
	switch n := node.(type) {
	case *ast.BinaryNode:
		if n.Operator != "??" && n.Operator != ".." && !slices.Contains(arithmetics, n.Operator) {
			return values
		}
	case *ast.UnaryNode:
		if n.Operator != "-" && n.Operator != "+" {
			return values
		}
	}
	out := new(Vector)
	return func(rows []Row) *Vector {
		in := values(rows)
		for _, row := range rows {
			var err error
			if out[row], err = truthOf(in[row]); err != nil {
				c.Fail(row, c.errorAt(node, node.String()+": "+err.Error()))
			}
		}
		return out
	}
}

func not(truths Values) Values {
	out := new(Vector)
	return func(rows []Row) *Vector {
		in := truths(rows)
		for _, row := range rows {
			if out[row] = in[row]; in[row].Kind == cell.Int {
				out[row] = cell.OfInt(in[row].Int() ^ 1)
			}
		}
		return out
	}
}

func missing(values Values, wanted bool) Values {
	out := new(Vector)
	return func(rows []Row) *Vector {
		in := values(rows)
		for _, row := range rows {
			out[row] = ofBool(in[row].Kind == cell.Null == wanted)
		}
		return out
	}
}

func copyRows(to, from *Vector, rows []Row) {
	for _, row := range rows {
		to[row] = from[row]
	}
}

// logic has SQL's three values. It computes the right side only for the rows that the left does not decide.
func logic(left, right Values, isOr bool) Values {
	out, room, deciding := new(Vector), new([MostRows]Row), ofBool(isOr).Int()
	return func(rows []Row) *Vector {
		copyRows(out, left(rows), rows)
		undecided := pick(room, rows, out, deciding, false)
		second := right(undecided)
		for _, row := range undecided {
			if b := &second[row]; out[row].Kind != cell.Null || b.Kind != cell.Null && b.Int() == deciding {
				out[row] = *b
			}
		}
		return out
	}
}

func choice(truths, then, otherwise Values) Values {
	out, room := new(Vector), new([2][MostRows]Row)
	return func(rows []Row) *Vector {
		in := truths(rows)
		yes, no := pick(&room[0], rows, in, 1, true), pick(&room[1], rows, in, 1, false)
		copyRows(out, then(yes), yes)
		copyRows(out, otherwise(no), no)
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

func (c *compiler) comparison(n *ast.BinaryNode) Values {
	left, right, out, wanted := c.values(n.Left), c.values(n.Right), new(Vector), relations[n.Operator]
	equates := n.Operator == "==" || n.Operator == "!="
	return func(rows []Row) *Vector {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			switch x, y := &a[row], &b[row]; {
			case x.Kind == y.Kind && (x.Kind == cell.Int || x.Kind == cell.Instant):
				place := 1 + ofBool(x.Int() > y.Int()).Int() - ofBool(x.Int() < y.Int()).Int()
				out[row] = cell.OfInt(int64(wanted >> (place & 3) & 1))
			case x.Kind == cell.Text && y.Kind == cell.Text && equates:
				out[row] = ofBool(x.Text() == y.Text() == (wanted == equal))
			case x.Kind == cell.Null || y.Kind == cell.Null:
				out[row] = cell.Cell{}
			default:
				var err error
				if out[row], err = compare(wanted, *x, *y); err != nil {
					c.failAt(n, n, row, *x, *y, err)
				}
			}
		}
		return out
	}
}

// arithmetic compiles n. Its errors are placed at another node.
func (c *compiler) arithmetic(n *ast.BinaryNode, at ast.Node) Values {
	left, right, out := c.values(n.Left), c.values(n.Right), new(Vector)
	operator, doubled, exact := n.Operator[0], len(n.Operator) > 1, exactKind(n.Operator, cell.Int, cell.Int) == cell.Int
	return func(rows []Row) *Vector {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			x, y := &a[row], &b[row]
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

var textTests = map[string]func(text, part string) bool{"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix}

func (c *compiler) textTest(n *ast.BinaryNode) Values {
	left, right, out, test := c.values(n.Left), c.values(n.Right), new(Vector), textTests[n.Operator]
	return func(rows []Row) *Vector {
		a, b := left(rows), right(rows)
		for _, row := range rows {
			x, y := &a[row], &b[row]
			if out[row] = (cell.Cell{}); x.Kind == cell.Text && y.Kind == cell.Text {
				out[row] = ofBool(test(x.Text(), y.Text()))
			} else if x.Kind != cell.Null && y.Kind != cell.Null {
				c.failAt(n, n, row, *x, *y, errMismatch)
			}
		}
		return out
	}
}

// membership returns nil unless the list or the range is made of constants.
func (c *compiler) membership(n *ast.BinaryNode) Values {
	has := c.constantSet(n.Right)
	if has == nil {
		return nil
	}
	left, out := c.values(n.Left), new(Vector)
	return func(rows []Row) *Vector {
		in := left(rows)
		for _, row := range rows {
			if out[row] = in[row]; in[row].Kind != cell.Null {
				out[row] = ofBool(has(canonical(in[row])))
			}
		}
		return out
	}
}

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
