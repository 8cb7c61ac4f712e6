package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Type is the type of a value, or the type as which a column is read.
type Type uint8

// The types. True and false are the numbers 1 and 0.
const (
	// Open means that the type is not known at compile time. A cell is then a number only if it can
	// be nothing else, so 007 is text.
	Open Type = iota
	Number
	// NumberOrText is for a column that is only compared with numbers. A cell that cannot be parsed
	// as a number is text.
	NumberOrText
	// Text reads a column as it is written, so that 1.50 keeps its zero.
	Text
	Time
	Duration
)

var typeNames = [...]string{Number: "a number", NumberOrText: "a number", Text: "text", Time: "a time", Duration: "a duration"}

func (t Type) isNumeric() bool { return t == Number || t == NumberOrText || t == Duration }

var (
	orderings     = []string{"<", "<=", ">", ">="}
	arithmetics   = []string{"+", "-", "*", "/", "%", "**", "^"}
	connectives   = []string{"and", "&&", "or", "||"}
	textOperators = []string{"contains", "startsWith", "endsWith", "matches"}

	// signatures has the type of a function's first argument, and of its result.
	signatures = map[string][2]Type{"date": {Text, Time}, "duration": {Text, Duration}}
)

func init() {
	for names, signature := range map[string][2]Type{
		"string trim trimPrefix trimSuffix upper lower replace repeat": {Text, Text},
		"len indexOf lastIndexOf hasPrefix hasSuffix":                  {Text, Number},
		"split splitAfter fromJSON":                                    {Text, Open},
		"abs ceil floor round min max int float":                       {Number, Number},
	} {
		for name := range strings.FieldsSeq(names) {
			signatures[name] = signature
		}
	}
}

func (c *compiler) typeOf(node ast.Node) Type {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.typeOfColumn(c.uses[n])
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return Number
	case *ast.StringNode:
		return Text
	case *ast.ConstantNode: // only times become constants
		return Time
	case *ast.UnaryNode:
		if c.typeOf(n.Node) == Duration && n.Operator == "-" {
			return Duration
		}
		return Number
	case *ast.BinaryNode:
		return resultOf(n.Operator, c.typeOf(n.Left), c.typeOf(n.Right))
	case *ast.ConditionalNode:
		return resultOf("??", c.typeOf(n.Exp1), c.typeOf(n.Exp2))
	case *ast.BuiltinNode:
		return signatures[n.Name][1]
	}
	return Open
}

func (c *compiler) typeOfColumn(u *use) Type {
	if u == nil {
		return Open
	}
	if c.TypeOf != nil {
		if known := c.TypeOf(u.name); u.as == Open || u.as == NumberOrText && known == Number {
			return known
		}
	}
	return u.as
}

func resultOf(operator string, left, right Type) Type {
	either := func(t Type) bool { return left == t || right == t }
	switch sums := operator == "+" || operator == "-"; {
	case operator == "??" && (left == right || left.isNumeric() && right.isNumeric()):
		return max(left, right)
	case operator == "+" && either(Text):
		return Text
	case operator == "??", operator == "..", slices.Contains(arithmetics, operator) && either(Open) && !sums && either(Duration):
		return Open
	case sums && left == Time && right == Time:
		return Duration
	case sums && either(Time) && either(Duration):
		return Time
	case sums && left == Duration && right == Duration, operator == "*" && either(Duration) && left != right:
		return Duration
	case sums && either(Open):
		return Open
	}
	return Number
}

// inferTypes sets the types of the columns that are a node's operands, from what the node does with
// them.
func (c *compiler) inferTypes(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.BinaryNode:
		c.inferOperands(n)
	case *ast.ConditionalNode:
		c.wantTruth(&n.Cond)
		c.alike(&n.Exp1, &n.Exp2)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			c.want(Number, &n.Node)
		} else {
			c.wantTruth(&n.Node)
		}
	case *ast.SliceNode:
		c.want(Text, &n.Node)
	case *ast.BuiltinNode:
		c.inferArguments(node, n)
	}
}

func (c *compiler) inferArguments(node *ast.Node, call *ast.BuiltinNode) {
	switch takes := signatures[call.Name][0]; {
	case len(call.Arguments) == 0:
	case call.Name == "date" && len(call.Arguments) == 1 && c.uses[call.Arguments[0]] != nil:
		*node = call.Arguments[0]
		c.uses[*node].as = Time
	case takes == Number:
		for i := range call.Arguments {
			if c.want(Number, &call.Arguments[i]); c.typeOf(call.Arguments[i]) == Duration { // dividing by 1 converts it to seconds
				ast.Patch(&call.Arguments[i], &ast.BinaryNode{Operator: "/", Left: call.Arguments[i], Right: &ast.IntegerNode{Value: 1}})
			}
		}
	case takes == Text:
		c.want(Text, &call.Arguments[0])
	}
}

func (c *compiler) inferOperands(n *ast.BinaryNode) {
	switch op := n.Operator; {
	case op == "??":
		c.alike(&n.Left, &n.Right)
	case slices.Contains(connectives, op):
		c.wantTruth(&n.Left)
		c.wantTruth(&n.Right)
	case slices.Contains(textOperators, op):
		c.want(Text, &n.Left, &n.Right)
	case slices.Contains(arithmetics, op), op == "..":
		c.inferArithmetic(n)
	case op != "in":
		c.inferComparison(n, &n.Left, &n.Right)
	default:
		if list, ok := n.Right.(*ast.ArrayNode); ok {
			for i := range list.Nodes {
				c.inferComparison(n, &n.Left, &list.Nodes[i])
			}
			isNumber := func(item ast.Node) bool { return c.typeOf(item) == Number }
			if u := c.uses[n.Left]; u != nil && slices.ContainsFunc(list.Nodes, isNumber) {
				u.as = NumberOrText // even if other items are text
			}
		} else if isRange(n.Right) {
			c.want(NumberOrText, &n.Left)
		}
	}
}

func isRange(node ast.Node) bool {
	n, ok := node.(*ast.BinaryNode)
	return ok && n.Operator == ".."
}

func (c *compiler) inferArithmetic(n *ast.BinaryNode) {
	left, right := c.typeOf(n.Left), c.typeOf(n.Right)
	switch sums := n.Operator == "+" || n.Operator == "-"; {
	case n.Operator == "+" && (left == Text || right == Text):
		c.want(Text, &n.Left, &n.Right)
		c.checkAlike(n, n.Left, n.Right)
		return
	case sums && (left == Duration || right == Duration):
		return
	case n.Operator == "-" && (left == Time || right == Time) && c.canBeTime(n.Left) && c.canBeTime(n.Right):
		c.want(Time, &n.Left, &n.Right)
		return
	}
	c.want(Number, &n.Left, &n.Right)
	for _, operand := range []ast.Node{n.Left, n.Right} {
		switch c.typeOf(operand) {
		case Text:
			c.refuse(n, fmt.Sprintf("%s is text, and %s needs a number; use float(%[1]s)", operand, n.Operator))
		case Time:
			c.refuse(n, fmt.Sprintf(`%s is a time; subtract another from it, or add a duration, such as duration("1h")`, operand))
		default:
		}
	}
}

func (c *compiler) inferComparison(n *ast.BinaryNode, a, b *ast.Node) {
	left, right, orders := c.typeOf(*a), c.typeOf(*b), slices.Contains(orderings, n.Operator)
	switch hasTime := left == Time || right == Time; {
	case isNil(*a) || isNil(*b):
	case (hasTime || orders && (c.isDate(*a) || c.isDate(*b))) && c.canBeTime(*a) && c.canBeTime(*b):
		c.want(Time, a, b)
	case hasTime && orders && (isLiteralText(*a) || isLiteralText(*b)):
		c.refuse(n, fmt.Sprintf(`%s and %s are not both times; write one as "2024-05-13" or "2024-05-13T10:00:00Z"`, *a, *b))
	case left == Text || right == Text:
		c.want(Text, a, b)
	case orders && (left.isNumeric() || right.isNumeric()):
		c.want(Number, a, b)
	case orders || left.isNumeric() || right.isNumeric():
		c.want(NumberOrText, a, b)
	}
	if n.Operator != "in" { // a list may mix types
		c.checkAlike(n, *a, *b)
	}
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func isLiteralText(node ast.Node) bool {
	_, ok := node.(*ast.StringNode)
	return ok
}

// isDate reports whether a node is a string literal that parses as a time and is not just a number.
func (c *compiler) isDate(node ast.Node) bool {
	literal, ok := node.(*ast.StringNode)
	return ok && strings.Trim(literal.Value, "0123456789.") != "" && c.canBeTime(node)
}

func (c *compiler) canBeTime(node ast.Node) bool {
	if literal, ok := node.(*ast.StringNode); ok {
		_, err := c.ReadTime(literal.Value)
		return err == nil
	}
	return c.typeOf(node) == Time || c.typeOf(node) == Open
}

// alike gives two alternatives, as in a ?? b, the same type.
func (c *compiler) alike(a, b *ast.Node) {
	switch left, right := c.typeOf(*a), c.typeOf(*b); {
	case (left == Time || right == Time) && c.canBeTime(*a) && c.canBeTime(*b):
		c.want(Time, a, b)
	case left == Text || right == Text:
		c.want(Text, a, b)
	case left == Number || right == Number:
		c.want(NumberOrText, a, b)
	}
}

func (c *compiler) checkAlike(at, a, b ast.Node) {
	left, right := c.typeOf(a), c.typeOf(b)
	if left != Open && right != Open && left != right && (!left.isNumeric() || !right.isNumeric()) {
		c.refuse(at, mismatch(a, typeNames[left], b, typeNames[right]))
	}
}

func mismatch(a ast.Node, aIs string, b ast.Node, bIs string) string {
	return fmt.Sprintf("%s is %s, and %s is %s; convert one with float(x), string(x) or date(x)", a, aIs, b, bIs)
}

func (c *compiler) wantTruth(node *ast.Node) {
	c.want(NumberOrText, node)
	if t := c.typeOf(*node); t == Text || t == Time {
		c.refuse(*node, fmt.Sprintf("%s is %s, and not true or false; compare it with something", *node, typeNames[t]))
	}
}

// want sets the type of each node that is a column or a literal. It also descends into the
// alternatives of ?: and ??.
func (c *compiler) want(t Type, nodes ...*ast.Node) {
	for _, node := range nodes {
		switch n := (*node).(type) {
		case *ast.IdentifierNode:
			if u := c.uses[n]; u != nil && u.as != Time && (t != NumberOrText || u.as == Open) {
				u.as = t
			}
		case *ast.StringNode:
			if at, err := c.ReadTime(n.Value); t == Time && err == nil {
				ast.Patch(node, &ast.ConstantNode{Value: at.Time().In(c.Zone)})
			}
		case *ast.ConditionalNode:
			c.want(t, &n.Exp1, &n.Exp2)
		case *ast.BinaryNode:
			if n.Operator == "??" {
				c.want(t, &n.Left, &n.Right)
			}
		}
	}
}
