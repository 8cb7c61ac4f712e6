package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/optimizer"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/patcher"
	"github.com/expr-lang/expr/vm"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// value is what expr computes with: nil, a bool, a number, a string and so on.
type value = any

// These names contain a space, so no expression can call the functions directly.
const truthName, operateName, dateName = "as truth", "with operator", "as time"

func (c *compiler) config() *conf.Config {
	config := conf.CreateNew()
	for _, option := range []expr.Option{
		expr.Env(map[string]value{}), expr.AllowUndefinedVariables(),
		expr.DisableBuiltin("now"), // results never depend on timing
		expr.Function(truthName, c.callTruth), expr.Function(operateName, c.callOperator), expr.Function(dateName, c.callDate),
	} {
		option(config)
	}
	delete(config.Builtins, "now")
	return config
}

// constant returns the value of a node that reads no column.
func (c *compiler) constant(node ast.Node) (_ cell.Cell, ok bool) {
	if !c.isConstant(node) {
		return cell.Cell{}, false
	}
	program := c.program(node, nil)
	if program == nil {
		return cell.Cell{}, true
	}
	result, err := vm.Run(program, map[string]value{})
	if err != nil && c.err == nil {
		c.err = c.explain(err)
	}
	return cellOf(result), true
}

func (c *compiler) isConstant(node ast.Node) bool {
	return ast.Find(node, func(inner ast.Node) bool { return c.uses[inner] != nil }) == nil
}

// onMachine compiles a node for expr's virtual machine. The result first reads each column for all
// rows, and then runs the program row by row.
func (c *compiler) onMachine(node ast.Node) Values {
	var inputs []Values
	var names []string
	program := c.program(node, func(u *use) string {
		inputs, names = append(inputs, u.values), append(names, "column "+strconv.Itoa(len(inputs)))
		return names[len(names)-1]
	})
	var machine vm.VM
	out, columns, variables := new(Vector), make([]*Vector, len(inputs)), map[string]value{}
	return func(rows []Row) *Vector {
		for i, input := range inputs {
			columns[i] = input(rows)
		}
		for _, row := range rows {
			for i, name := range names {
				variables[name] = c.valueOf(columns[i][row])
			}
			result, err := machine.Run(program, variables)
			if out[row] = cellOf(result); err != nil {
				c.Fail(row, c.explain(err))
			}
		}
		return out
	}
}

// program compiles a copy of a node, with a variable for each column. It returns nil after an error.
func (c *compiler) program(node ast.Node, variable func(*use) string) *vm.Program {
	tree, config := &parser.Tree{Node: c.copyOf(node, variable), Source: c.source}, c.config()
	ast.Walk(&tree.Node, new(nulls))
	ast.Walk(&tree.Node, patcher.WithTimezone{Location: c.Zone})
	var program *vm.Program
	_, err := checker.Check(tree, config)
	if err == nil {
		err = optimizer.Optimize(&tree.Node, config)
	}
	if err == nil {
		program, err = exprcompiler.Compile(tree, config)
	}
	if err != nil && c.err == nil {
		c.err = c.explain(err)
	}
	return program
}

// copyOf copies a tree, because expr modifies the tree that it compiles, and error messages quote
// the original.
func (c *compiler) copyOf(node ast.Node, variable func(*use) string) ast.Node {
	if u := c.uses[node]; u != nil {
		ast.Patch(&node, &ast.IdentifierNode{Value: variable(u)})
		return node
	}
	copied := reflect.New(reflect.TypeOf(node).Elem())
	copied.Elem().Set(reflect.ValueOf(node).Elem())
	for i := range copied.Elem().NumField() {
		field := copied.Elem().Field(i)
		if !field.CanSet() {
			continue
		}
		switch child := field.Addr().Interface().(type) {
		case *ast.Node:
			if *child != nil {
				*child = c.copyOf(*child, variable)
			}
		case *[]ast.Node:
			originals := *child
			*child = nil
			for _, original := range originals {
				*child = append(*child, c.copyOf(original, variable))
			}
		}
	}
	return copied.Interface().(ast.Node)
}

func (c *compiler) valueOf(from cell.Cell) value {
	switch from.Kind {
	case cell.Int:
		return int(from.Int())
	case cell.Uint:
		return from.Uint()
	case cell.Float:
		return from.Float()
	case cell.Text:
		return from.Text()
	case cell.Instant:
		return eventtime.Time(from.Int()).Time().In(c.Zone)
	case cell.Duration:
		return time.Duration(from.Int())
	default:
		return nil
	}
}

// cellOf converts a value from expr to a cell. A list or a map becomes its JSON text.
func cellOf(from value) cell.Cell {
	switch v := from.(type) {
	case nil:
		return cell.Cell{}
	case bool:
		return ofBool(v)
	case string:
		return cell.OfText(v)
	case float64:
		return cell.OfFloat(v)
	case time.Duration:
		return cell.OfDuration(v)
	case time.Time:
		return cell.OfInstant(eventtime.FromTime(v))
	}
	if n := reflect.ValueOf(from); n.CanInt() {
		return cell.OfInt(n.Int())
	} else if n.CanUint() {
		return cell.OfUint(n.Uint())
	}
	text, err := json.Marshal(from)
	if err != nil { // as for NaN
		text = fmt.Append(nil, from)
	}
	return cell.OfText(string(text))
}

// boolOf returns true, false or nil.
func boolOf(truth cell.Cell) value {
	if truth.Kind == cell.Null {
		return nil
	}
	return truth.Int() != 0
}

func (c *compiler) callTruth(args ...value) (value, error) {
	truth, err := truthOf(cellOf(args[0]))
	return boolOf(truth), err
}

func (c *compiler) callOperator(args ...value) (value, error) {
	operator, _ := args[0].(string)
	a, b := cellOf(args[1]), cellOf(args[2])
	result, err := operate(operator, a, b)
	if errors.Is(err, errMismatch) {
		err = fmt.Errorf("%s cannot take %s and %s; convert one with float(x), string(x) or date(x)", operator, describe(a), describe(b))
	}
	if relations[operator] != 0 {
		return boolOf(result), err
	}
	return c.valueOf(result), err
}

func (c *compiler) callDate(args ...value) (value, error) {
	from := cellOf(args[0])
	text := from.Text()
	switch from.Kind {
	case cell.Null, cell.Instant:
		return args[0], nil
	case cell.Int:
		text = strconv.FormatInt(from.Int(), 10)
	case cell.Float:
		text = strconv.FormatFloat(from.Float(), 'f', -1, 64)
	default:
	}
	at, err := c.ReadTime(text)
	if err != nil {
		return nil, fmt.Errorf("%.40q: %w", text, err)
	}
	return c.valueOf(cell.OfInstant(at)), nil
}
