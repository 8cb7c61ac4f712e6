package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tidemark/tidemark/eventtime"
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

// bothReader merges two inputs by time, as far as their events are there.
type bothReader[E any] struct {
	ctx    context.Context
	halves [2]*Half[E]
	timeOf func(E) eventtime.Time
	// inStep waits for an event of each input before it takes the earlier.
	inStep bool
	batch  []E
}

// ReadBoth reads two inputs until both have ended, or one fails.
func ReadBoth[E any](ctx context.Context, left, right *Half[E], timeOf func(E) eventtime.Time, inStep bool) Reader[E] {
	return &bothReader[E]{ctx: ctx, halves: [2]*Half[E]{left, right}, timeOf: timeOf, inStep: inStep}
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
	for (!r.inStep || left.ready() && right.ready()) && r.moveEarlier() {
		n++
	}
	add(r.batch)
	return n, false
}

// moveEarlier moves an event to the batch, unless none is there.
func (r *bothReader[E]) moveEarlier() bool {
	from, other := r.halves[0], r.halves[1]
	if from.empty() || !other.empty() && r.timeOf(other.read[other.next]) < r.timeOf(from.read[from.next]) {
		from = other
	}
	if from.empty() {
		return false
	}
	r.batch = append(r.batch, from.read[from.next])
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
	for more := true; more; {
		more = r.moveEarlier()
	}
	add(r.batch)
	return len(r.batch)
}

func (r *bothReader[E]) Err() error {
	return errors.Join(r.halves[0].err(), r.halves[1].err())
}
