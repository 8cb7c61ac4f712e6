package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tidemark/tidemark/eventtime"
	"github.com/tidemark/tidemark/internal/flow"
)

// Half is one of the two inputs of a join.
type Half[E any] struct {
	source interface {
		Wait(done <-chan struct{}, ticks <-chan time.Time)
		Err() error
	}
	take, close func()
	// end is the event that announces the end of this input. noted is set once it has been passed
	// on.
	end   E
	noted bool

	read  []E
	next  int
	ended bool
	// believed is set once the pipeline has said that the next event is not far ahead.
	believed bool
}

// HalfOf wraps a reader as one input of a join. It converts each event, and adds end after the
// last.
func HalfOf[A, E any](in Reader[A], convert func(A) E, end E) *Half[E] {
	h := &Half[E]{source: in, end: end}
	add := func(events []A) {
		for _, e := range events {
			h.read = append(h.read, convert(e))
		}
	}
	h.take = func() {
		h.read, h.next = h.read[:0], 0
		_, h.ended = in.Take(add)
	}
	h.close = func() {
		in.Close(add)
		h.ended = true
	}
	return h
}

func (h *Half[E]) first() E      { return h.read[h.next] }
func (h *Half[E]) empty() bool   { return h.next == len(h.read) }
func (h *Half[E]) starved() bool { return h.empty() && !h.ended }
func (h *Half[E]) spent() bool   { return h.empty() && h.ended }

// ready reports whether this input has a next event, or is known to have ended.
func (h *Half[E]) ready() bool { return !h.empty() || h.noted }

func (h *Half[E]) err() error {
	if !h.ended {
		return nil
	}
	return h.source.Err()
}

// Order is what a bothReader needs from its pipeline to merge two inputs by time.
type Order[E any] struct {
	Time func(E) eventtime.Time
	// Doubts reports whether a time would be far ahead on a side, given the events added so far.
	Doubts func(flow.Side, eventtime.Time) bool
}

// bothReader merges the available events of two inputs by time.
type bothReader[E any] struct {
	ctx    context.Context
	halves [2]*Half[E]
	order  Order[E]
	// inStep makes it wait until both inputs have an event, so that the order does not depend on
	// timing.
	inStep bool
	batch  []E
}

// ReadBoth reads two inputs until both have ended, or one fails.
func ReadBoth[E any](ctx context.Context, left, right *Half[E], order Order[E], inStep bool) Reader[E] {
	return &bothReader[E]{ctx: ctx, halves: [2]*Half[E]{left, right}, order: order, inStep: inStep}
}

func (r *bothReader[E]) Take(add func([]E)) (n int, ended bool) {
	left, right := r.halves[0], r.halves[1]
	for _, h := range r.halves {
		if h.starved() {
			h.take()
		}
		// An input that ended because ctx did is incomplete, so its end is not announced.
		if h.spent() && (r.ctx.Err() != nil || h.err() != nil) {
			return 0, true
		}
	}
	if left.spent() && right.spent() {
		return 0, true
	}
	r.batch = r.batch[:0]
	for _, h := range r.halves {
		if h.spent() && !h.noted {
			r.batch, h.noted = append(r.batch, h.end), true
		}
	}
	for (!r.inStep || left.ready() && right.ready()) && r.moveEarlier(add) {
		n++
	}
	add(r.batch)
	return n, false
}

// moveEarlier moves the earlier of the two next events to the batch, and reports whether there was
// one. As an exception, a far-ahead event goes first. It cannot move the watermark, and waiting for
// its time could mean reading all of the other input.
func (r *bothReader[E]) moveEarlier(add func([]E)) bool {
	const worthAsking = 10 * time.Minute
	side := flow.Left
	if r.halves[side].empty() {
		side = flow.Right
	} else if !r.halves[flow.Right].empty() {
		times := [2]eventtime.Time{r.order.Time(r.halves[0].first()), r.order.Time(r.halves[1].first())}
		if times[flow.Right] < times[flow.Left] {
			side = flow.Right
		}
		if later := r.halves[1-side]; !later.believed && times[1-side].Sub(times[side]) > worthAsking {
			add(r.batch)
			if r.batch, later.believed = r.batch[:0], !r.order.Doubts(1-side, times[1-side]); !later.believed {
				side = 1 - side
			}
		}
	}
	from := r.halves[side]
	if from.empty() {
		return false
	}
	r.batch, from.believed = append(r.batch, from.first()), false
	from.next++
	return true
}

// Wait waits on each empty input in a separate goroutine, until either has an event.
func (r *bothReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	if !r.halves[0].starved() && !r.halves[1].starved() {
		return
	}
	ctx, wake := context.WithCancel(context.Background())
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer wake()
	for _, h := range r.halves {
		if h.starved() {
			waiting.Go(func() {
				h.source.Wait(ctx.Done(), nil)
				wake()
			})
		}
	}
	select {
	case <-ctx.Done():
	case <-done:
	case <-ticks:
	}
}

func (r *bothReader[E]) Close(add func([]E)) int {
	r.halves[0].close()
	r.halves[1].close()
	if r.batch = r.batch[:0]; add == nil {
		return 0
	}
	n := 0
	for r.moveEarlier(add) {
		n++
	}
	add(r.batch)
	return n
}

func (r *bothReader[E]) Err() error {
	return errors.Join(r.halves[0].err(), r.halves[1].err())
}
