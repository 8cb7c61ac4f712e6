package expression

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/tidemark/tidemark/internal/spec/cell"
)

// Predicate is a condition on one row of cells at a time. It is safe for concurrent use.
type Predicate struct{ testers sync.Pool }

// tester evaluates a block of one row.
type tester struct {
	*Expression
	row []cell.Cell
	err error
}

var firstRow = []Row{0}

// NewPredicate compiles a condition. It calls place for each reference to a column, to get that
// column's index in a row. Rows must give times as text. scope.Column and scope.Fail are not used.
func NewPredicate(text string, scope Scope, place func(name string, as Type) int) (*Predicate, error) {
	var places []int
	newTester := func(place func(string, Type) int) (t *tester, err error) {
		t, scope := new(tester), scope
		scope.Fail = func(_ Row, err error) { t.err = cmp.Or(t.err, err) }
		scope.Column = func(name string, as Type) Values { return t.reader(name, as, place(name, as), &scope) }
		t.Expression, err = CompileCondition(text, scope)
		return t, err
	}
	_, err := newTester(func(name string, as Type) int {
		places = append(places, place(name, as))
		return places[len(places)-1]
	})
	return &Predicate{sync.Pool{New: func() value {
		used := 0
		t, _ := newTester(func(string, Type) int { used++; return places[used-1] }) // the same text compiled above
		return t
	}}}, err
}

func (t *tester) reader(name string, as Type, place int, scope *Scope) Values {
	out := new(Vector)
	return func(rows []Row) *Vector {
		if out[0] = t.row[place]; out[0].Kind != cell.Text || len(rows) == 0 {
			return out
		}
		if as == Time {
			at, err := scope.ReadTime(out[0].Text())
			if err != nil {
				scope.Fail(0, fmt.Errorf("column %q: %.40q: %w", name, out[0].Text(), err))
			}
			out[0] = cell.OfInstant(at)
		} else if as.isNumeric() {
			if truth, err := truthOf(out[0]); err == nil {
				out[0] = truth
			}
		}
		return out
	}
}

// Holds reports whether p is true for a row. A null result counts as false.
func (p *Predicate) Holds(row []cell.Cell) (bool, error) {
	t, _ := p.testers.Get().(*tester)
	defer p.testers.Put(t)
	t.row, t.err = row, nil
	holds := len(t.Filter(firstRow)) > 0
	return holds && t.err == nil, t.err
}
