// Package expression evaluates expressions in the expr-lang language over blocks of rows. A missing
// value behaves like SQL's NULL. docs/expressions.md describes the language for users.
//
// Compile first infers the type as which to read each column (types.go). Comparisons, arithmetic,
// logic and "in" are then vectorised: each runs over the selected rows of a whole column
// (vector.go, truth.go). Everything else, such as function calls, runs row by row on expr's virtual
// machine (machine.go). Both paths share the operators in scalar.go.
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

// MostRows is the maximum number of rows in a block.
const MostRows = 256

// Vector has a value for each row of a block.
type Vector [MostRows]cell.Cell

// Values computes the values of the given rows, which must be in ascending order. The result is
// valid until the next call.
type Values func(rows []Row) *Vector

// Scope is what an expression is compiled against.
type Scope struct {
	// TypeOf returns Number or Time if the rest of the job reads the column as that type, and Open
	// otherwise. It may be nil.
	TypeOf func(name string) Type
	// Column is called for each reference to a column, in source order. It returns a function that
	// reads the column as the given type.
	Column func(name string, as Type) Values
	// Fail reports a row that cannot be computed. Its value is then missing.
	Fail func(Row, error)
	// Entries, which may be nil, returns a function that gives a column's dictionary for the
	// current block. If it is set, Troubled must report whether any cell of that block has so far
	// been invalid or ambiguous.
	Entries  func(name string) func() cell.Entries
	Troubled func() bool
	// Zone is the time zone for a time's hour, day and so on. ReadTime parses a time.
	Zone     *time.Location
	ReadTime func(text string) (eventtime.Time, error)
}

// Expression is a compiled expression. It is not safe for concurrent use.
type Expression struct {
	// Values evaluates the expression, and gives true and false as 1 and 0. It is nil for a
	// condition: use Filter.
	Values Values
	Type   Type
	test   test
	kept   [MostRows]Row
}

// compiler compiles the syntax tree of one expression.
type compiler struct {
	Scope
	source file.Source
	uses   map[ast.Node]*use
	// remembering is true while compiling a part of a test whose results are already cached by
	// remembered.
	remembering bool
	err         error
}

// Compile compiles an expression.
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

// Filter returns the rows for which a condition is true. The result is valid until the next call.
func (e *Expression) Filter(rows []Row) []Row { return pick(&e.kept, rows, e.test(rows), yes, true) }

// explain rewrites an error from expr, which spans several lines to point at the position, as a
// single line.
func (c *compiler) explain(err error) error {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("%q, at character %d: %s", c.source, placed.From+1, plainly(placed.Message))
	}
	return fmt.Errorf("%q: %w", c.source, err)
}

// plainly replaces expr's messages about Go types, which mean nothing to a user of the command.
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

// refuse records a compile error, unless there is one already.
func (c *compiler) refuse(node ast.Node, message string) {
	if c.err == nil {
		c.err = c.errorAt(node, message)
	}
}

// visitor is called for each node, after its children.
type visitor func(*ast.Node)

func (v visitor) Visit(node *ast.Node) { v(node) }
