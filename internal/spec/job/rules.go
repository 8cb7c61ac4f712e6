package job

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/spec/cell"
	"github.com/tidemark/tidemark/internal/spec/expression"
)

// ruled adds to r what spec says of ids, closing events and gaps.
func (b *builder) ruled(r recipe, spec Spec, scope expression.Scope) (recipe, error) {
	if spec.Dedupe != "" {
		index := b.column(spec.Dedupe, cell.Written)
		r = r.With(column.Rules{IDs: true}, func(cells Cells, into *column.Note) error {
			into.ID = cells[index].Text()
			return nil
		})
		r.Name += " dedupe " + strconv.Quote(spec.Dedupe)
	}
	if spec.Gap != "" {
		index := b.column(spec.Gap, cell.Span)
		r = r.With(column.Rules{Gaps: true}, func(cells Cells, into *column.Note) error {
			into.Gap = time.Duration(cells[index].Int())
			return nil
		})
		r.Name += " gap " + strconv.Quote(spec.Gap)
	}
	if spec.Until != "" {
		closes, err := expression.NewPredicate(spec.Until, scope, func(name string, as expression.Type) int {
			if as == expression.Text || as == expression.Time {
				return b.column(name, cell.Written)
			}
			return b.place(cell.Column{Name: name, Computed: as != expression.Open})
		})
		if err != nil {
			return r, fmt.Errorf("until %w", err)
		}
		r = r.With(column.Rules{Closes: true}, func(cells Cells, into *column.Note) (err error) {
			if into.Closes, err = closes.Holds(cells); err != nil {
				return fmt.Errorf("until %w", err)
			}
			return nil
		})
		r.Name += " until " + strconv.Quote(spec.Until)
	}
	return r, nil
}
