package slicer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tidemark/tidemark/aggstore/aggregate"
	"github.com/tidemark/tidemark/internal/base/column"
)

// The settings in this file read an event's value. Config does not know the value's type, so they wrap the
// aggregate function instead. They apply to the whole job, even from inside aggregate.All.

// Until wraps fn so that the job's sessions also end at a closing event, such as a logout: one for which closes
// returns true. The closing event belongs to its session, as do all other events with the same timestamp, and the
// session ends 1 ns later.
//
// A session's bounds then depend on the order of its events. So events are buffered until the lateness has passed,
// and each session is emitted once. The job must have a session definition.
func Until[V, R any](closes func(V) bool, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	return ruled(fn, "until", column.Rules{Closes: true}, closes != nil, func(v V, into *column.Note) error {
		into.Closes = closes(v)
		return nil
	})
}

// GapFrom wraps fn so that each event sets its own session gap, which gapOf returns. A session then ends at the
// greatest timestamp plus gap among its events. A gap of 0 means the definition's gap, and a negative gap rejects
// the event.
//
// As with [Until], events are buffered and each session is emitted once.
func GapFrom[V, R any](gapOf func(V) time.Duration, fn aggregate.Function[V, R]) aggregate.Function[V, R] {
	return ruled(fn, "gaps", column.Rules{Gaps: true}, gapOf != nil, func(v V, into *column.Note) error {
		if into.Gap = gapOf(v); into.Gap < 0 {
			return fmt.Errorf("the event's gap of %v is negative", into.Gap)
		}
		return nil
	})
}

// Dedupe wraps fn so that the job counts only the first event to arrive with a given key and id. idOf returns an
// event's id. A repeat has the outcome [Duplicate], but an event with an empty id never does.
//
// An id is remembered for as long as any window could still take an event with the first event's timestamp.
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
