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
	// end is the event that says that this input has ended, and noted that it was passed on.
	end   E
	noted bool

	read  []E
	next  int
	ended bool
	// believed says that the pipeline has no doubt about the time of the next event.
	believed bool
}

// HalfOf returns the half whose events are those of in, converted.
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

// ready reports whether it is known what comes next of this input.
func (h *Half[E]) ready() bool { return !h.empty() || h.noted }

func (h *Half[E]) err() error {
	if !h.ended {
		return nil
	}
	return h.source.Err()
}

// Order is what a reader of two inputs needs of its pipeline.
type Order[E any] struct {
	Time func(E) eventtime.Time
	// Doubts reports whether a side would not believe a time at once, after the events that were added.
	Doubts func(flow.Side, eventtime.Time) bool
}

// bothReader merges two inputs by time, as far as their events are there.
type bothReader[E any] struct {
	ctx    context.Context
	halves [2]*Half[E]
	order  Order[E]
	// inStep waits for an event of each input before it takes the earlier.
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
		// An input that ends because ctx did is cut short, not complete.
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

// moveEarlier moves an event to the batch, unless none is there. One with a time that may be wrong goes
// first, since it does not move the watermark, and to wait for that time would be to read the whole other side.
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

// Wait waits for each input that has nothing, on a goroutine of its own.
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
