package live

import (
	"time"
)

// batchSize is the most events that a reader hands over at once.
const batchSize = 4096

// Reader is a pipeline's input.
type Reader[E any] interface {
	// Take returns the events that are ready, and whether the input ends with
	// them. They are valid until the next call.
	Take() (events []E, ended bool)
	// Wait returns when there may be something to take, or on done or a tick.
	// All that the pipeline has taken has had its effects by then.
	Wait(done <-chan struct{}, ticks <-chan time.Time)
	// Close returns what was read from the source, but not taken. It may be
	// called twice.
	Close() []E
	// Err returns what cut the input short, once it has ended or is closed.
	// If that was a panic on another goroutine, it passes on the relay.Panic.
	Err() error
}

type chanReader[E any] struct {
	source <-chan E
	events []E
	taken  bool // events are those of the last Take, not of a Wait
}

// ReadChan reads a channel, on the pipeline's own goroutine.
func ReadChan[E any](source <-chan E) Reader[E] { return &chanReader[E]{source: source} }

func (r *chanReader[E]) untaken() []E {
	if r.taken {
		r.events, r.taken = r.events[:0], false
	}
	return r.events
}

func (r *chanReader[E]) Take() (events []E, ended bool) {
	r.events = r.untaken()
	r.taken = true
	for len(r.events) < batchSize {
		select {
		case e, ok := <-r.source:
			if !ok {
				return r.events, true
			}
			r.events = append(r.events, e)
		default:
			return r.events, false
		}
	}
	return r.events, false
}

func (r *chanReader[E]) Wait(done <-chan struct{}, ticks <-chan time.Time) {
	select {
	case e, ok := <-r.source:
		if ok {
			r.events = append(r.untaken(), e)
		}
	case <-done:
	case <-ticks:
	}
}

func (r *chanReader[E]) Close() []E { return r.untaken() }
func (r *chanReader[E]) Err() error { return nil }
