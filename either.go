package tidemark

import (
	"context"
	"fmt"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
	"github.com/tidemark/tidemark/internal/live"
)

// Either is an event of one of the two streams of a join.
type Either[A, B any] struct {
	left  A         `tidemark:"1"`
	right B         `tidemark:"2"`
	side  flow.Side `tidemark:"3"`
	// ends says that this is no event, but the end of that stream.
	ends bool
}

// Left returns an event of a join's left stream, as in Left[Order, Payment](order).
func Left[A, B any](event A) Either[A, B] { return Either[A, B]{left: event} }

// Right returns an event of a join's right stream, as in Right[Order, Payment](payment).
func Right[A, B any](event B) Either[A, B] { return Either[A, B]{right: event, side: flow.Right} }

// Left returns the event, if it is of the left stream.
func (e Either[A, B]) Left() (A, bool) { return e.left, e.side == flow.Left }

// Right returns the event, if it is of the right stream.
func (e Either[A, B]) Right() (B, bool) { return e.right, e.side == flow.Right }

// String names the stream, and prints the event.
func (e Either[A, B]) String() string {
	if e.side == flow.Left {
		return fmt.Sprintf("left %+v", e.left)
	}
	return fmt.Sprintf("right %+v", e.right)
}

// either returns the function that calls left or right. One that is nil gives none, and two give nil.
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

// FromBoth reads the two streams of a join. Once one has ended, the watermark stops waiting for it.
//
// Two iterators are read in step: the next event is the earlier of their next ones. So the
// results do not depend on timing, and neither runs ahead to fill the memory, but one that blocks holds up
// both. An event far ahead of its stream is read at once. If either input is a channel, each event is taken as it comes.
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

// believesAll is for an input that is itself one of two.
func believesAll(flow.Side, eventtime.Time) bool { return false }

// TakenBySide is [Pipeline.Taken] for each stream of a join, and so the positions from which to go on.
func TakenBySide[A, B any, K comparable, R any](p *Pipeline[Either[A, B], K, R]) (left, right int64) {
	return p.inner().TakenBySide()
}

// rowsOf stores the positions of the n events of a side. It has no branch, since the sides come in any order.
func rowsOf[A, B any](side flow.Side, events []Either[A, B], rows []uint8) (n int) {
	for i := range events {
		rows[n] = uint8(i)
		n += int(1 ^ side ^ events[i].side)
	}
	return n
}
