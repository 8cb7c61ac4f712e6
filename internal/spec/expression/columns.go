package expression

import (
	"strconv"

	"github.com/expr-lang/expr/ast"
)

// use is one reference to a column in an expression.
type use struct {
	name   string
	as     Type
	values Values
}

// findColumns fills c.uses.
func (c *compiler) findColumns(root *ast.Node) {
	variables := declared(root)
	ast.Walk(root, visitor(func(node *ast.Node) {
		switch n := (*node).(type) {
		case *ast.IdentifierNode:
			if !variables[n] && n.Value != "$env" {
				c.uses[n] = &use{name: n.Value}
			}
		case *ast.MemberNode:
			c.findPath(node, n)
		case *ast.CallNode:
			if callee := c.uses[n.Callee]; callee != nil {
				c.refuse(n, "there is no function "+callee.name)
			}
		}
	}))
}

// declared finds the identifiers that refer to let variables. Outside the let's body, the same name
// still refers to a column.
func declared(root *ast.Node) map[ast.Node]bool {
	variables := map[ast.Node]bool{}
	ast.Walk(root, visitor(func(node *ast.Node) {
		if let, ok := (*node).(*ast.VariableDeclaratorNode); ok {
			ast.Walk(&let.Expr, visitor(func(inner *ast.Node) {
				if name, ok := (*inner).(*ast.IdentifierNode); ok && name.Value == let.Name {
					variables[name] = true
				}
			}))
		}
	}))
	return variables
}

// findPath reads a.b, a[0] and $env["a b"] as the names of columns.
func (c *compiler) findPath(node *ast.Node, member *ast.MemberNode) {
	name := ""
	if parent := c.uses[member.Node]; parent != nil {
		name = parent.name + "."
	} else if root, ok := member.Node.(*ast.IdentifierNode); !ok || root.Value != "$env" {
		return
	}
	switch step := member.Property.(type) {
	case *ast.StringNode:
		name += step.Value
	case *ast.IntegerNode:
		name += strconv.Itoa(step.Value)
	default:
		c.refuse(member, "the name of a column cannot be computed")
	}
	ast.Patch(node, &ast.IdentifierNode{Value: name})
	c.uses[*node] = &use{name: name}
}

// bind asks the scope for the reader of each column reference.
func (c *compiler) bind(node *ast.Node) {
	if u := c.uses[*node]; u != nil {
		u.values = c.Column(u.name, c.typeOf(*node))
	} else if name, ok := (*node).(*ast.IdentifierNode); ok && name.Value == "$env" {
		c.refuse(name, `$env needs a column, as in $env["unit price"]`)
	}
}
