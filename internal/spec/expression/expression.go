// Package expression evaluates expr-lang's language over blocks of rows, with a missing value acting as SQL's NULL.
//
// Compile first works out as what type each column is read (types.go). Comparisons, arithmetic, logic and "in"
// then run a column at a time, over a selection of the rows (vector.go, truth.go). Whatever else the language has, such as
// its functions, goes to expr's own machine, a row at a time (machine.go). Both use the operators of scalar.go.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// Row is the number of a row in its block.
type Row = uint8

// MostRows is the most that a block has.
const MostRows = 256

// Vector has a value for each row of a block.
type Vector [MostRows]cell.Cell

// Values computes those of some rows, which are in order. They hold until its next call.
type Values func(rows []Row) *Vector

// Scope is what an expression is compiled against.
type Scope struct {
	// TypeOf returns Number or Time if the rest of the job reads a column so, and otherwise Open. It may be nil.
	TypeOf func(name string) Type
	// Column is called for each use of a column, in the order of the text, and returns what reads it as a type.
	Column func(name string, as Type) Values
	// Fail reports a row that cannot be computed. Its value is then missing.
	Fail func(Row, error)
	// Entries returns what gives a column's dictionary in the present block. It may be nil. Otherwise
	// Troubled reports whether any cell of that block has failed or is in doubt so far.
	Entries  func(name string) func() cell.Entries
	Troubled func() bool
	// Zone is the one in which a time has its hour and day, and ReadTime reads one from text.
	Zone     *time.Location
	ReadTime func(text string) (eventtime.Time, error)
}

// Expression is compiled. It is for one goroutine.
type Expression struct {
	// Values gives true and false as 1 and 0. A condition has Filter in its place.
	Values Values
	Type   Type
	test   test
	kept   [MostRows]Row
}

// compiler turns the nodes of one text into Values.
type compiler struct {
	Scope
	source file.Source
	uses   map[ast.Node]*use
	// remembering says that the node at hand is part of a test that is remembered.
	remembering bool
	err         error
}

// Compile returns the expression that text states.
func Compile(text string, scope Scope) (*Expression, error) { return compile(text, scope, false) }

// CompileCondition is Compile for an expression that must be true or false.
func CompileCondition(text string, scope Scope) (*Expression, error) {
	return compile(text, scope, true)
}

func compile(text string, scope Scope, isCondition bool) (*Expression, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	c := &compiler{Scope: scope, source: file.NewSource(text), uses: map[ast.Node]*use{}}
	tree, err := parser.ParseWithConfig(text, c.config())
	if err != nil {
		return nil, c.explain(err)
	}
	root := &tree.Node
	c.findColumns(root)
	if ast.Walk(root, visitor(c.inferTypes)); isCondition {
		c.wantTruth(root)
	}
	if c.err != nil {
		return nil, c.err
	}
	ast.Walk(root, visitor(c.bind))
	e := &Expression{Type: c.typeOf(*root)}
	if isCondition {
		e.test = c.test(*root)
	} else {
		e.Values = c.values(*root)
	}
	return e, c.err
}

// Filter returns those of some rows for which a condition holds. They are valid until its next call.
func (e *Expression) Filter(rows []Row) []Row { return pick(&e.kept, rows, e.test(rows), yes, true) }

// explain puts expr's error, which draws its place under the text, on one line.
func (c *compiler) explain(err error) error {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("%q, at character %d: %s", c.source, placed.From+1, plainly(placed.Message))
	}
	return fmt.Errorf("%q: %w", c.source, err)
}

// plainly replaces the messages in which expr speaks of Go's types.
func plainly(message string) string {
	for _, jargon := range []string{"invalid operation", "interface conversion", "reflect"} {
		if strings.HasPrefix(message, jargon) {
			return "a value here is of the wrong type; convert it with float(x), string(x) or date(x)"
		}
	}
	return message
}

func (c *compiler) errorAt(node ast.Node, message string) error {
	return c.explain(&file.Error{Location: node.Location(), Message: message})
}

// refuse keeps the first error of the compilation.
func (c *compiler) refuse(node ast.Node, message string) {
	if c.err == nil {
		c.err = c.errorAt(node, message)
	}
}

// visitor is called for each node, after its children.
type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }
