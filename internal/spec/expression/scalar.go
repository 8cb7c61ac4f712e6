package expression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/spec/cell"
)

// errMismatch means that an operator cannot take values of these two types.
var errMismatch = errors.New("mismatch")

// relation is a set of the ways in which two values may compare.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered // one of them is NaN
	unlike    // they have different types, such as a number and text
)

var relations = map[string]relation{
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal, "==": equal, "!=": less | greater | unordered | unlike,
}

func ofBool(is bool) cell.Cell {
	var n int64
	if is {
		n = 1
	}
	return cell.OfInt(n)
}

func relationOf(order int) relation { return 1 << (order + 1) }

func isInteger(k cell.Kind) bool { return k == cell.Int || k == cell.Uint }

// floatOf converts a number to a float, and a duration to seconds.
func floatOf(c cell.Cell) (f float64, isNumber bool) {
	if c.Kind == cell.Duration {
		return time.Duration(c.Int()).Seconds(), true
	}
	return c.Float(), isInteger(c.Kind) || c.Kind == cell.Float
}

func bigOf(c cell.Cell) *big.Int {
	if c.Kind == cell.Uint {
		return new(big.Int).SetUint64(c.Uint())
	}
	return big.NewInt(c.Int())
}

// relate compares two values that are not missing.
func relate(a, b cell.Cell) relation {
	x, aIsNumber := floatOf(a)
	y, bIsNumber := floatOf(b)
	switch {
	case a.Kind == cell.Text && b.Kind == cell.Text:
		return relationOf(strings.Compare(a.Text(), b.Text()))
	case a.Kind == b.Kind && a.Kind != cell.Float: // two Uints both have the top bit set, so they compare correctly as int64
		return relationOf(cmp.Compare(a.Int(), b.Int()))
	case !aIsNumber || !bIsNumber:
		return unlike
	case isInteger(a.Kind) && isInteger(b.Kind):
		return relationOf(bigOf(a).Cmp(bigOf(b)))
	case math.IsNaN(x) || math.IsNaN(y):
		return unordered
	}
	return relationOf(cmp.Compare(x, y))
}

// operate applies a comparison or an arithmetic operator.
func operate(operator string, a, b cell.Cell) (cell.Cell, error) {
	if a.Kind == cell.Null || b.Kind == cell.Null {
		return cell.Cell{}, nil
	}
	if wanted, compares := relations[operator]; compares {
		return compare(wanted, a, b)
	}
	return calculate(operator, a, b)
}

func compare(wanted relation, a, b cell.Cell) (cell.Cell, error) {
	found := relate(a, b)
	if orders := wanted != equal && wanted&unlike == 0; orders && found == unlike {
		return cell.Cell{}, errMismatch
	}
	return ofBool(found&wanted != 0), nil
}

func calculate(operator string, a, b cell.Cell) (cell.Cell, error) {
	x, aIsNumber := floatOf(a)
	y, bIsNumber := floatOf(b)
	switch kind := exactKind(operator, a.Kind, b.Kind); {
	case operator == "+" && a.Kind == cell.Text && b.Kind == cell.Text:
		return cell.OfText(a.Text() + b.Text()), nil
	case kind != cell.Null:
		return exactly(operator, a, b, kind)
	case !aIsNumber || !bIsNumber:
		return cell.Cell{}, errMismatch
	}
	return cell.OfFloat(roughly(operator[0], len(operator) > 1, x, y)), nil
}

func roughly(operator byte, doubled bool, x, y float64) float64 {
	switch {
	case operator == '+':
		return x + y
	case operator == '-':
		return x - y
	case operator == '*' && !doubled:
		return x * y
	case operator == '/':
		return x / y
	case operator == '%':
		return math.Mod(x, y)
	}
	return math.Pow(x, y)
}

// exactKind returns the kind of an operation's result if that is computed in integers, and Null
// otherwise.
func exactKind(operator string, a, b cell.Kind) cell.Kind {
	switch sums := operator == "+" || operator == "-"; {
	case isInteger(a) && isInteger(b) && (sums || operator == "*" || operator == "%"):
		return cell.Int
	case sums && a == cell.Instant && b == cell.Duration, operator == "+" && a == cell.Duration && b == cell.Instant:
		return cell.Instant
	case sums && a == cell.Duration && b == a, operator == "-" && a == cell.Instant && b == a,
		operator == "*" && (a == cell.Duration && isInteger(b) || isInteger(a) && b == cell.Duration):
		return cell.Duration
	}
	return cell.Null
}

// wrapping applies +, -, * or % in int64. fits is false if the result may be wrong, and must be
// computed with big integers.
func wrapping(operator byte, x, y int64) (n int64, fits bool) {
	switch operator {
	case '+':
		return x + y, x+y > x == (y > 0)
	case '-':
		return x - y, x-y < x == (y > 0)
	case '*':
		return x * y, math.Abs(float64(x)*float64(y)) < 1<<62
	}
	if y <= 0 {
		return 0, false
	}
	return x % y, true
}

func exactly(operator string, a, b cell.Cell, kind cell.Kind) (cell.Cell, error) {
	n, fits := wrapping(operator[0], a.Int(), b.Int())
	if !fits || a.Kind == cell.Uint || b.Kind == cell.Uint {
		if operator == "%" && b.Int() == 0 {
			return cell.Cell{}, errors.New("there is no remainder of a division by 0; check the divisor first, as in b != 0 ? a % b : nil")
		}
		operations := map[string]func(z, x, y *big.Int) *big.Int{"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "%": (*big.Int).Rem}
		switch wide := operations[operator](new(big.Int), bigOf(a), bigOf(b)); {
		case wide.IsInt64():
			n = wide.Int64()
		case wide.IsUint64() && kind == cell.Int:
			return cell.OfUint(wide.Uint64()), nil
		default:
			return cell.Cell{}, fmt.Errorf("%v %s %v does not fit 64 bits; use float(x) to round it", bigOf(a), operator, bigOf(b))
		}
	}
	switch kind {
	case cell.Instant:
		return cell.OfInstant(eventtime.Time(n)), nil
	case cell.Duration:
		return cell.OfDuration(time.Duration(n)), nil
	default:
		return cell.OfInt(n), nil
	}
}

// truthOf returns 1, 0 or null.
func truthOf(c cell.Cell) (cell.Cell, error) {
	switch f, isNumber := floatOf(c); {
	case c.Kind == cell.Null:
		return c, nil
	case isNumber:
		return ofBool(f != 0), nil
	case strings.EqualFold(c.Text(), "true"), strings.EqualFold(c.Text(), "false"):
		return ofBool(len(c.Text()) == len("true")), nil
	}
	return cell.Cell{}, fmt.Errorf("%s is neither true nor false", describe(c))
}

// canonical maps equal values, such as 1 and 1.0, to the same cell.
func canonical(c cell.Cell) cell.Cell {
	if c.Kind == cell.Float || c.Kind == cell.Duration {
		f, _ := floatOf(c)
		return cell.OfReal(f)
	}
	return c
}

func describe(c cell.Cell) string {
	switch f, _ := floatOf(c); c.Kind {
	case cell.Text:
		return fmt.Sprintf("the text %.40q", c.Text())
	case cell.Instant:
		return "a time"
	case cell.Duration:
		return "a duration"
	default:
		return "the number " + strconv.FormatFloat(f, 'g', -1, 64)
	}
}
