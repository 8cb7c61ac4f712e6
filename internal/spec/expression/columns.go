package expression

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// visitor is called for each node, after its children.
type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }

// What takes only text reads a column as it is written, so that 1.50 keeps its zero.
var (
	textOperators = []string{"contains", "startsWith", "endsWith", "matches"}
	textFunctions = []string{
		"string", "len", "trim", "trimPrefix", "trimSuffix", "upper", "lower", "split", "splitAfter",
		"replace", "repeat", "indexOf", "lastIndexOf", "hasPrefix", "hasSuffix", "date",
	}
)

// columns finds the columns in an expression. Until bind, each is a constant that holds a *cell.Column.
type columns struct {
	declared map[string]bool // by let
	err      error
}

func (c *columns) declare(node *ast.Node) {
	if let, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		c.declared[let.Name] = true
	}
}

func (c *columns) find(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !c.declared[n.Value] && n.Value != "$env" {
			ast.Patch(node, &ast.ConstantNode{Value: &cell.Column{Name: n.Value}})
		}
	case *ast.MemberNode:
		c.findPath(node, n)
	case *ast.CallNode:
		if callee := columnAt(n.Callee); callee != nil {
			c.fail(n, "there is no function "+callee.Name)
		}
	case *ast.BinaryNode:
		comparing := n.Operator == "==" || n.Operator == "!=" || n.Operator == "in"
		if slices.Contains(textOperators, n.Operator) || comparing && (isText(n.Left) || isText(n.Right)) {
			readAsWritten(n.Left)
			readAsWritten(n.Right)
		}
	case *ast.SliceNode:
		readAsWritten(n.Node)
	case *ast.BuiltinNode:
		if slices.Contains(textFunctions, n.Name) && len(n.Arguments) > 0 {
			readAsWritten(n.Arguments[0])
		}
	}
}

// findPath reads a.b, a[0] and $env["a b"] as the names of columns.
func (c *columns) findPath(node *ast.Node, member *ast.MemberNode) {
	prefix := ""
	if parent := columnAt(member.Node); parent != nil {
		prefix = parent.Name + "."
	} else if root, ok := member.Node.(*ast.IdentifierNode); !ok || root.Value != "$env" {
		return
	}
	switch step := member.Property.(type) {
	case *ast.StringNode:
		ast.Patch(node, &ast.ConstantNode{Value: &cell.Column{Name: prefix + step.Value}})
	case *ast.IntegerNode:
		ast.Patch(node, &ast.ConstantNode{Value: &cell.Column{Name: prefix + strconv.Itoa(step.Value)}})
	default:
		c.fail(member, "the name of a column cannot be computed")
	}
}

// bind puts a variable in the place of each column.
func (c *columns) bind(variable func(cell.Column) string) visitor {
	return func(node *ast.Node) {
		if column := columnAt(*node); column != nil {
			ast.Patch(node, &ast.IdentifierNode{Value: variable(*column)})
		} else if name, ok := (*node).(*ast.IdentifierNode); ok && name.Value == "$env" {
			c.fail(name, `$env needs a column, as in $env["unit price"]`)
		}
	}
}

func (c *columns) fail(at ast.Node, message string) {
	if c.err == nil {
		c.err = &file.Error{Location: at.Location(), Message: message}
	}
}

func columnAt(node ast.Node) (column *cell.Column) {
	if constant, ok := node.(*ast.ConstantNode); ok {
		column, _ = constant.Value.(*cell.Column)
	}
	return column
}

func readAsWritten(node ast.Node) {
	if column := columnAt(node); column != nil {
		column.Type = cell.Written
	}
}

func isText(node ast.Node) bool {
	if list, ok := node.(*ast.ArrayNode); ok {
		return !slices.ContainsFunc(list.Nodes, func(item ast.Node) bool { return !isText(item) })
	}
	_, ok := node.(*ast.StringNode)
	return ok
}
