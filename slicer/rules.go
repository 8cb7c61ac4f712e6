package slicer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
)

// These settings read an event's value, so they go with the function, which has
// its type. They apply to the whole job, also from inside aggregate.All.

// Until returns fn, for a job whose sessions also end at a closing event, such as a logout.
// That belongs to its session, with all else of that instant, and the session ends 1 ns later.
// Events are held until their order is settled, and each session is emitted once.
func Until[V, R any](closes func(V) bool, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	return ruled(fn, "until", column.Rules{Closes: true}, closes != nil, func(v V, into *column.Note) error {
		into.Closes = closes(v)
		return nil
	})
}

// GapFrom returns fn, for a job in which each event has a gap of its own. A session
// then reaches to the greatest time plus gap of its events. A gap of 0 stands for the
// definition's, and a negative one rejects the event. Sessions are emitted as for [Until].
func GapFrom[V, R any](gapOf func(V) time.Duration, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	return ruled(fn, "gaps", column.Rules{Gaps: true}, gapOf != nil, func(v V, into *column.Note) error {
		if into.Gap = gapOf(v); into.Gap < 0 {
			return fmt.Errorf("the event's gap of %v is negative", into.Gap)
		}
		return nil
	})
}

// Dedupe returns fn, for a job that counts only the first arrival of each key and id.
// That is remembered for as long as any window could still take an event at its time,
// and a repeat until then is a [Duplicate]. An event whose id is empty is never one.
func Dedupe[V, R any](idOf func(V) string, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	return ruled(fn, "dedupe", column.Rules{IDs: true}, idOf != nil, func(v V, into *column.Note) error {
		into.ID = idOf(v)
		return nil
	})
}

func ruled[V, R any](fn aggregate.Function[V, R], name string, rule column.Rules, given bool, describe func(V, *column.Note) error) aggregate.Function[V, R] {
	r := column.Ref[V, R](fn).Recipe().With(rule, describe)
	if r.Name = name + "(" + r.Name + ")"; !given {
		r.Err = cmp.Or(r.Err, errors.New("it was given a nil func"))
	}
	return aggregate.Function[V, R](column.Wrap(r))
}
