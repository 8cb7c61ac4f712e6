package expression

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
)

// No user can type these names.
const truthName, numberName, exactName = "as truth", "as number", "without overflow"

var (
	comparisons = []string{"==", "!=", "<", "<=", ">", ">=", "in", "contains", "startsWith", "endsWith", "matches"}
	// filters are the functions whose predicate must give true or false.
	filters = []string{"all", "none", "any", "one", "filter", "count", "find", "findIndex", "findLast", "findLastIndex"}
)

// nulls rewrites an expression so that an operation on nil gives nil, logic has
// SQL's three values, and true and false count as 1 and 0.
type nulls struct {
	variables int
	logical   map[ast.Node]bool // what gives true, false or nil
}

func newNulls() *nulls { return &nulls{logical: map[ast.Node]bool{}} }

func (r *nulls) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BoolNode:
		r.logical[n] = true
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = call(truthName, n.Node)
			r.guard(node, &n.Node)
			r.logical[*node] = true
		} else {
			r.count(&n.Node)
			r.guard(node, &n.Node)
		}
	case *ast.BinaryNode:
		r.binary(node, n)
	case *ast.ConditionalNode:
		n.Cond = holds(n.Cond)
	case *ast.SliceNode:
		r.guard(node, &n.Node, &n.From, &n.To)
	case *ast.MemberNode:
		if !n.Method && !n.Optional {
			r.guard(node, &n.Node, &n.Property)
		}
	case *ast.BuiltinNode:
		var operands []*ast.Node
		for i, argument := range n.Arguments {
			if predicate, ok := argument.(*ast.PredicateNode); !ok {
				operands = append(operands, &n.Arguments[i])
			} else if slices.Contains(filters, n.Name) {
				predicate.Node = holds(predicate.Node)
			}
		}
		r.guard(node, operands...)
	}
}

func (r *nulls) binary(node *ast.Node, n *ast.BinaryNode) {
	_, leftIsNil := n.Left.(*ast.NilNode)
	_, rightIsNil := n.Right.(*ast.NilNode)
	switch op := n.Operator; {
	case op == "??":
		return
	case op == "and" || op == "&&" || op == "or" || op == "||":
		r.logic(node, n, op == "or" || op == "||")
	case (op == "==" || op == "!=") && (leftIsNil || rightIsNil): // SQL's IS NULL
	case op == "+" || op == "-" || op == "*":
		r.count(&n.Left, &n.Right)
		exact := &ast.CallNode{Callee: &ast.IdentifierNode{Value: exactName}, Arguments: []ast.Node{&ast.StringNode{Value: op}, n.Left, n.Right}}
		ast.Patch(node, exact)
		r.guard(node, &exact.Arguments[1], &exact.Arguments[2])
		return
	default:
		r.count(&n.Left, &n.Right)
		if r.guard(node, &n.Left, &n.Right); !slices.Contains(comparisons, op) {
			return
		}
	}
	r.logical[*node] = true
}

// logic gives the deciding value if either side has it, and reads the right only if the left has not.
func (r *nulls) logic(node *ast.Node, n *ast.BinaryNode, deciding bool) {
	left, right := r.variable(), r.variable()
	decided := func(side *ast.IdentifierNode, otherwise ast.Node) ast.Node {
		return choose(equal(side, &ast.BoolNode{Value: deciding}), side, otherwise)
	}
	rest := let(right, call(truthName, n.Right), decided(right, choose(equal(left, &ast.NilNode{}), left, right)))
	ast.Patch(node, let(left, call(truthName, n.Left), decided(left, rest)))
}

// count makes numbers of the operands, if one of them is true or false.
func (r *nulls) count(operands ...*ast.Node) {
	if slices.ContainsFunc(operands, func(operand *ast.Node) bool { return r.logical[*operand] }) {
		for _, operand := range operands {
			*operand = call(numberName, *operand)
		}
	}
}

// guard makes node nil when one of its operands is.
func (r *nulls) guard(node *ast.Node, operands ...*ast.Node) {
	for _, operand := range slices.Backward(operands) {
		switch (*operand).(type) {
		case nil, *ast.IntegerNode, *ast.FloatNode, *ast.StringNode, *ast.ArrayNode:
			continue
		}
		name, source := r.variable(), *operand
		*operand = name
		ast.Patch(node, let(name, source, choose(equal(name, &ast.NilNode{}), name, *node)))
	}
}

func (r *nulls) variable() *ast.IdentifierNode {
	r.variables++
	return &ast.IdentifierNode{Value: "operand " + strconv.Itoa(r.variables)}
}

func holds(n ast.Node) ast.Node { return equal(call(truthName, n), &ast.BoolNode{Value: true}) }

func call(name string, argument ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: []ast.Node{argument}}
	n.SetLocation(argument.Location())
	return n
}

func equal(a, b ast.Node) ast.Node { return &ast.BinaryNode{Operator: "==", Left: a, Right: b} }

func choose(when, then, otherwise ast.Node) ast.Node {
	return &ast.ConditionalNode{Cond: when, Exp1: then, Exp2: otherwise}
}

func let(name *ast.IdentifierNode, source, body ast.Node) ast.Node {
	return &ast.VariableDeclaratorNode{Name: name.Value, Value: source, Expr: body}
}
