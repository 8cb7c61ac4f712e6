// Package expression evaluates expr-lang's language over the cells of a row,
// with a missing value acting as SQL's NULL.
package expression

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// value is what expr computes with: nil, a bool, a number, a string and so on.
type value = any

// Condition is a compiled expression that holds for some rows. It is safe for concurrent use.
type Condition struct {
	text     string
	program  *vm.Program
	inputs   []input
	machines sync.Pool
}

// input gives a variable of the program the cell at index.
type input struct {
	variable string
	index    int
}

type machine struct {
	vm.VM
	variables map[string]value
}

// Compile returns the condition that text states. It calls place for each
// column that it reads, to learn where a row has that.
func Compile(text string, place func(cell.Column) int) (*Condition, error) {
	if strings.TrimSpace(text) == "" {
		return nil, errors.New("the expression is empty")
	}
	c := &Condition{text: text, machines: sync.Pool{New: func() value { return &machine{variables: map[string]value{}} }}}
	found := &columns{declared: map[string]bool{}}
	program, err := expr.Compile(text,
		expr.Env(map[string]value{}), expr.AllowUndefinedVariables(),
		expr.DisableBuiltin("now"), // results never depend on timing
		expr.Function(truthName, func(args ...value) (value, error) { return truth(args[0]) }),
		expr.Function(numberName, func(args ...value) (value, error) { return number(args[0]), nil }),
		expr.Patch(visitor(found.declare)), expr.Patch(visitor(found.find)),
		expr.Patch(found.bind(func(column cell.Column) string {
			index := place(column)
			c.inputs = append(c.inputs, input{"column " + strconv.Itoa(index), index})
			return c.inputs[len(c.inputs)-1].variable
		})),
		expr.Patch(newNulls()),
	)
	if found.err != nil {
		err = found.err
	}
	if c.program = program; err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

// Holds reports whether c is true of a row. What is missing is not.
func (c *Condition) Holds(row []cell.Cell) (bool, error) {
	m, _ := c.machines.Get().(*machine)
	defer c.machines.Put(m)
	for _, in := range c.inputs {
		m.variables[in.variable] = valueOf(row[in.index])
	}
	result, err := m.Run(c.program, m.variables)
	if err == nil {
		result, err = truth(result)
	}
	if err != nil {
		return false, c.explain(err)
	}
	holds, _ := result.(bool)
	return holds, nil
}

// explain puts expr's error, which draws its place under the text, on one line.
func (c *Condition) explain(err error) error {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return fmt.Errorf("%q, at character %d: %s", c.text, placed.From+1, placed.Message)
	}
	return fmt.Errorf("%q: %w", c.text, err)
}

func valueOf(c cell.Cell) value {
	switch c.Kind {
	case cell.Int:
		if n := c.Int(); int64(int(n)) != n {
			return n
		}
		return int(c.Int())
	case cell.Float:
		return c.Float()
	case cell.Text:
		return c.Text()
	}
	return nil
}

// number turns true and false, also as a file writes them, into 1 and 0.
func number(v value) value {
	text, _ := v.(string)
	switch is, isBool := v.(bool); {
	case is, strings.EqualFold(text, "true"):
		return 1
	case isBool, strings.EqualFold(text, "false"):
		return 0
	}
	return v
}

// truth returns true, false or nil.
func truth(v value) (value, error) {
	switch n := number(v).(type) {
	case nil:
		return n, nil
	case int:
		return n != 0, nil
	case int64:
		return n != 0, nil
	case float64:
		return n != 0, nil
	}
	return nil, fmt.Errorf("%.40q is neither true nor false", fmt.Sprint(v))
}
