package expression

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
)

// filters are the functions whose predicate must give true or false.
var filters = []string{"all", "none", "any", "one", "filter", "count", "find", "findIndex", "findLast", "findLastIndex"}

// nulls rewrites a tree so that expr's virtual machine gives the same results as the vectorised
// code: an operation on nil gives nil, logic is three-valued as in SQL, and the operators are those
// of scalar.go.
type nulls struct{ variables int }

func (r *nulls) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.UnaryNode:
		switch n.Operator {
		case "-":
			ast.Patch(node, operation("*", n.Node, &ast.IntegerNode{Value: -1}))
		case "+":
			*node = n.Node
		default:
			n.Node = call(truthName, n.Node)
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
	case *ast.CallNode:
		if method, ok := n.Callee.(*ast.MemberNode); ok {
			r.guard(node, &method.Node)
		}
	case *ast.BuiltinNode:
		r.builtin(node, n)
	}
}

func (r *nulls) builtin(node *ast.Node, n *ast.BuiltinNode) {
	if n.Name == "date" && len(n.Arguments) == 1 {
		ast.Patch(node, call(dateName, n.Arguments[0]))
		return
	}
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

func (r *nulls) binary(node *ast.Node, n *ast.BinaryNode) {
	switch op := n.Operator; {
	case op == "??" || testsNil(n):
	case slices.Contains(connectives, op):
		r.logic(node, n, op == "or" || op == "||")
	case relations[op] != 0 || slices.Contains(arithmetics, op):
		ast.Patch(node, operation(op, n.Left, n.Right))
	default:
		r.guard(node, &n.Left, &n.Right)
	}
}

// logic rewrites "or" (deciding is true) or "and" (false). The result is deciding if either side
// is. The right side is evaluated only if the left does not decide.
func (r *nulls) logic(node *ast.Node, n *ast.BinaryNode, deciding bool) {
	left, right := r.variable(), r.variable()
	decided := func(side *ast.IdentifierNode, otherwise ast.Node) ast.Node {
		return choose(same(side, &ast.BoolNode{Value: deciding}), side, otherwise)
	}
	rest := let(right, call(truthName, n.Right), decided(right, choose(same(left, &ast.NilNode{}), left, right)))
	ast.Patch(node, let(left, call(truthName, n.Left), decided(left, rest)))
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
		ast.Patch(node, let(name, source, choose(same(name, &ast.NilNode{}), name, *node)))
	}
}

func (r *nulls) variable() *ast.IdentifierNode {
	r.variables++
	return &ast.IdentifierNode{Value: "operand " + strconv.Itoa(r.variables)}
}

func holds(n ast.Node) ast.Node { return same(call(truthName, n), &ast.BoolNode{Value: true}) }

func call(name string, arguments ...ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
	n.SetLocation(arguments[0].Location())
	return n
}

func operation(operator string, a, b ast.Node) ast.Node {
	return call(operateName, &ast.StringNode{Value: operator}, a, b)
}

func same(a, b ast.Node) ast.Node { return &ast.BinaryNode{Operator: "==", Left: a, Right: b} }

func choose(when, then, otherwise ast.Node) ast.Node {
	return &ast.ConditionalNode{Cond: when, Exp1: then, Exp2: otherwise}
}

func let(name *ast.IdentifierNode, source, body ast.Node) ast.Node {
	return &ast.VariableDeclaratorNode{Name: name.Value, Value: source, Expr: body}
}
