package stage

import (
	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
	"github.com/tidemark/tidemark/internal/flow/changelog"
)

// outcome is a row's value or its error, as plain data.
type outcome[R any] struct {
	value R               `tidemark:"1"`
	fault changelog.Fault `tidemark:"2"`
}

// passingErrors returns a function that applies fn to the rows' values, and whose result has an
// error if any row has one.
func passingErrors[R, R2 any](fn aggregate.Function[R, R2]) aggregate.Function[outcome[R], outcome[R2]] {
	either := func(a, b changelog.Fault) changelog.Fault {
		if b.Text > a.Text { // so that the order does not matter
			return b
		}
		return a
	}
	anyFault := aggregate.Define(aggregate.Spec[outcome[R], changelog.Fault, changelog.Fault]{
		Name: "error", Properties: aggregate.Properties{Associative: true, Commutative: true, SizePreserving: true},
		Add:   func(acc changelog.Fault, row outcome[R]) changelog.Fault { return either(acc, row.fault) },
		Merge: either, Result: func(acc changelog.Fault) changelog.Fault { return acc },
	})
	values := column.Over(func(row outcome[R]) (R, bool) { return row.value, row.fault.Text == "" }, column.Ref[R, R2](fn).Recipe())
	return aggregate.All(
		aggregate.Into(aggregate.Function[outcome[R], R2](column.Wrap(values)), func(o *outcome[R2], value R2) { o.value = value }),
		aggregate.Into(anyFault, func(o *outcome[R2], fault changelog.Fault) { o.fault = fault }),
	)
}
