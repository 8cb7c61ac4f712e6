package tidemark

import (
	"context"
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/live"
)

// Either is the event type of a join. It holds an event of the left stream or of the right one.
type Either[A, B any] struct {
	left  A         `tidemark:"1"`
	right B         `tidemark:"2"`
	side  flow.Side `tidemark:"3"`
	// ends marks a value that holds no event, and announces the end of its stream.
	ends bool
}

// Left wraps an event of a join's left stream, as in Left[Order, Payment](order).
func Left[A, B any](event A) Either[A, B] { return Either[A, B]{left: event} }

// Right wraps an event of a join's right stream, as in Right[Order, Payment](payment).
func Right[A, B any](event B) Either[A, B] { return Either[A, B]{right: event, side: flow.Right} }

// Left returns the event and true if e belongs to the left stream.
func (e Either[A, B]) Left() (A, bool) { return e.left, e.side == flow.Left }

// Right returns the event and true if e belongs to the right stream.
func (e Either[A, B]) Right() (B, bool) { return e.right, e.side == flow.Right }

// String returns "left" or "right", followed by the event.
func (e Either[A, B]) String() string {
	if e.side == flow.Left {
		return fmt.Sprintf("left %+v", e.left)
	}
	return fmt.Sprintf("right %+v", e.right)
}

// either combines an accessor for each stream into one accessor. A stream whose accessor is nil
// yields none. If both are nil, so is the result.
func either[A, B, T any](left func(A) T, right func(B) T, none T) func(Either[A, B]) T {
	if left == nil && right == nil {
		return nil
	}
	return func(e Either[A, B]) T {
		switch {
		case e.side == flow.Left && left != nil:
			return left(e.left)
		case e.side == flow.Right && right != nil:
			return right(e.right)
		}
		return none
	}
}

// FromBoth combines two inputs into the input of a join. When one of them ends, the watermark stops
// waiting for it.
//
// If both are iterators, they are merged by timestamp: the pipeline always takes the earlier of
// their next events. The results then do not depend on timing, and neither stream can run ahead and
// fill the memory. In return, an iterator that blocks holds up both streams. An event whose
// timestamp is far ahead of its stream is taken at once, since its clock may be wrong.
//
// If either input is a channel, events are taken as they arrive.
func FromBoth[A, B any](left Input[A], right Input[B]) Input[Either[A, B]] {
	if left.open == nil || right.open == nil {
		return Input[Either[A, B]]{}
	}
	inStep := left.patient && right.patient
	return Input[Either[A, B]]{patient: inStep, open: func(ctx context.Context, order live.Order[Either[A, B]]) live.Reader[Either[A, B]] {
		a := left.open(ctx, live.Order[A]{Time: func(e A) eventtime.Time { return order.Time(Left[A, B](e)) }, Doubts: believesAll})
		b := right.open(ctx, live.Order[B]{Time: func(e B) eventtime.Time { return order.Time(Right[A](e)) }, Doubts: believesAll})
		return live.ReadBoth(ctx,
			live.HalfOf(a, Left[A, B], Either[A, B]{ends: true}),
			live.HalfOf(b, Right[A, B], Either[A, B]{ends: true, side: flow.Right}), order, inStep)
	}}
}

// believesAll is the Order.Doubts of the two inner inputs of FromBoth. Only the outer reader asks
// the pipeline.
func believesAll(flow.Side, eventtime.Time) bool { return false }

// TakenBySide is [Pipeline.Taken] for each stream of a join. After a restore, resume each input
// after that many events.
func TakenBySide[A, B any, K comparable, R any](p *Pipeline[Either[A, B], K, R]) (left, right int64) {
	return p.inner().TakenBySide()
}

// rowsOf writes the indexes of one side's events to rows, and returns their number. The loop has no
// branch, because the processor could not predict the sides.
func rowsOf[A, B any](side flow.Side, events []Either[A, B], rows []uint8) (n int) {
	for i := range events {
		rows[n] = uint8(i)
		n += int(1 ^ side ^ events[i].side)
	}
	return n
}
