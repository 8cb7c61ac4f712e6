package job

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/expression"
)

// Having reports whether a row with some values is wanted. It is safe for concurrent use.
type Having func(Values) (bool, error)

// quotedOrCall finds what may be an aggregate as --agg has it, and the strings in which to leave that alone.
var quotedOrCall = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\b[A-Za-z][\w.]*\([^()]*\)`)

// ParseHaving returns the condition that text states. It names the aggregates as --by does.
func (j *Job) ParseHaving(text string) (Having, error) {
	callOf := map[string]string{} // by its argument, each call that is not an aggregate of the job
	named := quotedOrCall.ReplaceAllStringFunc(text, func(found string) string {
		if j.find(found) < 0 {
			if _, argument, isCall := strings.Cut(found, "("); isCall {
				callOf[strings.TrimSuffix(argument, ")")] = found
			}
			return found
		}
		return "$env[" + strconv.Quote(found) + "]"
	})
	var operands []havingOperand
	var unknown error
	holds, err := expression.NewPredicate(named, j.scope, func(name string, as expression.Type) int {
		operand := havingOperand{j.find(name), as == expression.Text || as == expression.Time}
		if operand.position < 0 {
			unknown = fmt.Errorf("%q: %s does not name one of the aggregates of --agg: %s", text, cmp.Or(callOf[name], name), strings.Join(j.Aggregates, ", "))
		}
		operands = append(operands, operand)
		return len(operands) - 1
	})
	if err := cmp.Or(unknown, err); err != nil {
		return nil, fmt.Errorf("--having %w", err)
	}
	return func(values Values) (bool, error) {
		row := make([]cell.Cell, len(operands))
		for i, operand := range operands {
			row[i] = operand.of(values)
		}
		wanted, err := holds.Holds(row)
		if err != nil {
			err = fmt.Errorf("--having %w", err)
		}
		return wanted, err
	}, nil
}

type havingOperand struct {
	position int
	asText   bool
}

// of gives a list as its JSON.
func (o havingOperand) of(values Values) cell.Cell {
	v := values[o.position]
	switch f, isNumber := v.Number(); {
	case v.List != nil, isNumber && o.asText:
		return cell.OfText(string(AppendValue(nil, v)))
	case v.Wide:
		return cell.OfFloat(f)
	}
	return v.Cell
}
